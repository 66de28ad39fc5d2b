package gitsync

import (
	"taskboard/gitsync/git"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// fileAt reads a file as a commit has it. It is nil if the commit has none.
func fileAt(repo *git.Repo, commit git.Hash, path string) ([]byte, error) {
	blob, err := repo.File(commit, path)
	if err != nil || blob.IsZero() {
		return nil, err
	}
	return repo.Blob(blob, taskfile.MaxSize)
}

// policyIn reads a commit's policy. One that is missing or cannot be read is not valid.
func (cl *Clone) policyIn(commit git.Hash) (_ config.Policy, valid bool) {
	text, err := fileAt(cl.repo, commit, config.PolicyFile)
	if err != nil || text == nil {
		return config.Policy{}, false
	}
	rules, err := rulesOf(string(text))
	return rules.Policy, err == nil && rules.PolicyFault == nil
}

// committed is one version of a task's file in history.
type committed struct {
	taskfile.File
	path     string
	data     []byte
	revision int
}

// readVersion gives the zero version for no file, and for one that is not a valid task.
func (cl *Clone) readVersion(head Head, path string, blob git.Hash) committed {
	if blob.IsZero() || !head.Policy.IsTask(path) {
		return committed{}
	}
	data, err := cl.repo.Blob(blob, taskfile.MaxSize)
	if err != nil {
		return committed{}
	}
	file, problems := taskfile.Parse(path, data, head.Context())
	if problems.Faults() != nil {
		return committed{}
	}
	return committed{file, path, data, taskfile.Revision(data)}
}

// versionIn reads a task's file in another commit, wherever that has moved it. It is zero if there is no valid one.
func (cl *Clone) versionIn(head Head, commit git.Hash, id task.ID) (taskfile.File, error) {
	t, err := cl.Read().Find(id)
	if err != nil {
		return taskfile.File{}, err
	}
	blob, err := cl.repo.File(commit, t.Path)
	if err != nil || !blob.IsZero() {
		return cl.readVersion(head, t.Path, blob).File, err
	}
	changes, err := cl.repo.Diff(head.Tip, commit)
	for _, c := range changes {
		if !c.Old.IsZero() {
			continue
		}
		moved := cl.readVersion(head, c.Path, c.New)
		if moved.ID == id {
			return moved.File, nil
		}
	}
	return taskfile.File{}, err
}
