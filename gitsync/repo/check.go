package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"taskboard/gitsync/proc"
)

// Checkout gives the tree in which tests run, with exactly the files of m and
// the copied ones. There is one such tree, so it waits until the last caller has
// released it. What setup made goes too, and NeedsSetup is true: nothing tells
// which files setup reads, and what it made for other work could make this pass.
func (r *Repo) Checkout(ctx context.Context, m Merged) (t Tree, release func(), err error) {
	if err := m.clean(); err != nil {
		return Tree{}, nil, err
	}
	commit := m.Tip
	if !m.Unchanged {
		commit, err = r.scratchCommit(ctx, m.Tree, "Check work merged with "+r.Target, m.Tip)
		if err != nil {
			return Tree{}, nil, err
		}
	}
	if err := os.MkdirAll(r.Home, 0o700); err != nil {
		return Tree{}, nil, err
	}
	lock, err := proc.AwaitLock(ctx, filepath.Join(r.Home, "check.lock"))
	if err != nil {
		return Tree{}, nil, err
	}
	t, err = r.cleanTree(ctx, commit)
	if err == nil {
		proc.Step("code.check-cleaned")
		t.Secrets, err = r.copyInto(ctx, t)
	}
	if err != nil {
		lock.Release()
		return Tree{}, nil, err
	}
	return t, lock.Release, nil
}

// cleanTree reuses the tree for tests, or makes it anew. It never holds work, so nothing in it is kept.
func (r *Repo) cleanTree(ctx context.Context, commit string) (Tree, error) {
	dir := filepath.Join(r.Home, "check")
	t := Tree{Dir: dir, GitDir: r.gitDirOf(dir)}
	if t.GitDir != "" && t.reset(ctx, commit) == nil {
		return t, nil
	}
	if ctx.Err() != nil {
		return Tree{}, context.Cause(ctx)
	}
	if t.GitDir != "" {
		if err := r.dropTree(ctx, t); err != nil {
			return Tree{}, err
		}
	}
	if err := removeFolder(t.Dir); err != nil {
		return Tree{}, err
	}
	return r.makeTree(ctx, t.Dir, "", commit)
}

// reset writes only the files that differ. It fails on a tree that a kill or a test has damaged.
func (t Tree) reset(ctx context.Context, commit string) error {
	if !t.whole() || readText(filepath.Join(t.Dir, ".git")) != "gitdir: "+t.GitDir {
		return errors.New("the tree is not whole")
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(t.GitDir, setUpFile)), os.RemoveAll(filepath.Join(t.GitDir, copiedFile))); err != nil {
		return err
	}
	// Nothing reads this tree's reflog, which would grow by a line with each test run.
	if err := os.RemoveAll(filepath.Join(t.GitDir, "logs", "HEAD")); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"update-ref", "--no-deref", "HEAD", commit},
		{"read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", commit},
		{"clean", "-ffdxq"},
	} {
		if _, err := t.call().run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
