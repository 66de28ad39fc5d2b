package git

// Changed lists the files in which a commit differs from its first parent.
func (r *Repo) Changed(commit Hash) ([]Change, error) {
	_, parent, err := r.commitHeader(commit)
	if err != nil {
		return nil, err
	}
	return r.Diff(parent, commit)
}
