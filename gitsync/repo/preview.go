package repo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Preview gives what a task has changed so far, with the edits in its tree that are
// not committed, or ErrNoWork. Its agent may be at work: no ref, index or file is changed.
func (r *Repo) Preview(ctx context.Context, id string) (Change, error) {
	work, err := r.Work(ctx, id)
	if err != nil {
		return Change{}, err
	}
	change, err := r.ChangeOf(ctx, work)
	t := r.Existing(id)
	if err != nil || !t.whole() || !exists(t.Dir) {
		return change, err
	}
	change.To, err = t.files(ctx)
	return change, err
}

// files gives a git tree of what lies in the work tree, but for ignored and copied files.
func (t Tree) files(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "taskboard-diff-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	index := filepath.Join(dir, "index")
	// Git replaces an index and never writes into it, so a copy is whole.
	if err := copyIndex(filepath.Join(t.GitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	scratch := t.call("GIT_INDEX_FILE=" + index)
	out, err := scratch.run(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	copied := setOf(t.copied())
	paths := slices.DeleteFunc(fields(out), func(path string) bool { return copied[path] || strings.HasSuffix(path, "/") })
	if len(paths) > 0 {
		_, err := scratch.fedPaths(paths).run(ctx, "-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
		if err != nil {
			return "", err
		}
	}
	return scratch.run(ctx, "write-tree")
}

// copyIndex keeps the file's time, by which git tells the edits that it made in the same instant.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// ToLand gives what landing a commit of the task would change on the target now or, if the two conflict, what the commit changes.
func (r *Repo) ToLand(ctx context.Context, id, work string) (Change, error) {
	tip, err := r.Tip(ctx)
	if err != nil {
		return Change{}, err
	}
	// Merge would also read every changed file, for conflict markers. The change shows those as they are.
	tree, conflicts, err := r.mergeTree(ctx, id, tip, work)
	if err != nil {
		return Change{}, err
	}
	own, err := r.treeOf(ctx, tip)
	if err != nil {
		return Change{}, err
	}
	if len(conflicts) > 0 || tree == own {
		return r.ChangeOf(ctx, work)
	}
	return Change{tip, tree}, nil
}
