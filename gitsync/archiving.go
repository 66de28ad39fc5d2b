package gitsync

import (
	"context"
	"strings"
	"time"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
)

// StatusChanged gives the time of the last commit that changed the `status:` line at a task's path, or zero.
func (cl *Clone) StatusChanged(ctx context.Context, v View, t task.Task) (time.Time, error) {
	var commits [][20]byte
	err := cl.inHistory(ctx, v, func(r store.Reader) (err error) {
		commits, _, err = r.CommitsOf(t, 0, 0)
		return err
	})
	if err != nil {
		return time.Time{}, err
	}
	for _, commit := range commits {
		e, parents, err := cl.repo.Entry(ctx, commit)
		if err != nil {
			return time.Time{}, err
		}
		var before string
		if len(parents) > 0 {
			// A shallow clone lacks its oldest commit's parent, and the file counts as new there.
			before, _ = cl.statusLine(parents[0], t.Path)
		}
		after, err := cl.statusLine(commit, t.Path)
		if err != nil || after != before {
			return e.At.UTC(), err
		}
	}
	return time.Time{}, nil
}

// statusLine is "" if the commit has no such file, or that no such line.
func (cl *Clone) statusLine(commit git.Hash, path string) (string, error) {
	data, err := fileAt(cl.repo, commit, path)
	for line := range strings.Lines(string(data)) {
		key, _, _ := strings.Cut(line, ":")
		if strings.EqualFold(strings.TrimRight(key, " "), "status") {
			return line, nil
		}
	}
	return "", err
}

// Uncommitted gives the paths of those of the tasks whose file a person has edited, moved or deleted in the board's folder, staged or not.
func (cl *Clone) Uncommitted(ctx context.Context, ids []task.ID) (map[string]bool, error) {
	committed := map[string]git.Hash{}
	for _, id := range ids {
		files, err := cl.Read().FilesOf(id)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			committed[f.Path] = f.Blob
		}
	}
	edits, err := cl.repo.EditsOf(ctx, committed)
	edited := map[string]bool{}
	for _, e := range edits {
		if !e.Untracked {
			edited[e.Path] = true
		}
	}
	return edited, err
}
