package git

// Parent gives a commit's first parent, which is zero for a root.
func (r *Repo) Parent(commit Hash) (Hash, error) {
	_, parent, err := r.commitHeader(commit)
	return parent, err
}
