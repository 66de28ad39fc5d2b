package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"taskboard/gitsync/proc"
	"taskboard/store/durable"
)

// Files in a work tree's own git folder, which go when the tree does.
const (
	wholeFile  = "taskboard-whole" // the checkout has ended, so the tree may hold work
	setUpFile  = "taskboard-set-up"
	copiedFile = "taskboard-copied"
)

// Tree is a work tree that the board made.
type Tree struct {
	Dir    string
	Branch string // without refs/heads/; empty for a detached tree
	GitDir string // its HEAD and index, inside the repository's git folder
	// Secrets are the KEY=VALUE pairs with a secret in the copied files, for secret.New.
	Secrets []string
}

// NeedsSetup reports whether MarkSetUp has not been called since the folder was made.
func (t Tree) NeedsSetup() bool { return !exists(filepath.Join(t.GitDir, setUpFile)) }

// MarkSetUp records that the setup tool has passed in this tree.
func (t Tree) MarkSetUp() error { return writeText(filepath.Join(t.GitDir, setUpFile), "") }

func (t Tree) whole() bool { return t.GitDir != "" && exists(filepath.Join(t.GitDir, wholeFile)) }

// call runs git in the tree, whatever has become of its .git file.
func (t Tree) call(env ...string) call {
	return call{dir: t.Dir, env: append(env, "GIT_DIR="+t.GitDir, "GIT_WORK_TREE="+t.Dir)}
}

// TreeDir is where a task's work tree lies, in every round. It may not exist.
func (r *Repo) TreeDir(id string) string { return filepath.Join(r.Home, "tasks", fileName(id)) }

// Existing gives a task's work tree as it is. GitDir is empty if it has none.
func (r *Repo) Existing(id string) Tree {
	return Tree{Dir: r.TreeDir(id), Branch: r.branchOf(id), GitDir: r.gitDirOf(r.TreeDir(id))}
}

// holdTask gives a task's tree as findTree does, with the lock that keeps two processes from changing it or its branch at once.
func (r *Repo) holdTask(ctx context.Context, id string) (Tree, *proc.Lock, error) {
	if err := os.MkdirAll(r.Home, 0o700); err != nil {
		return Tree{}, nil, err
	}
	lock, err := proc.AwaitLock(ctx, filepath.Join(r.Home, "locks", fileName(id)))
	if err != nil {
		return Tree{}, nil, err
	}
	t, err := r.findTree(ctx, id)
	if err != nil {
		lock.Release()
		return Tree{}, nil, err
	}
	return t, lock, nil
}

// lockTrees is held for whatever lists, adds or drops work trees, since git fails when it meets one half made.
func (r *Repo) lockTrees(ctx context.Context) (*proc.Lock, error) {
	return proc.AwaitLock(ctx, r.shared("trees.lock"))
}

// Prepare gives a task's work tree, with the copied files in it. The first call
// cuts its branch from tip. Later ones leave the work as it is, and mend
// a tree that is half made or was deleted. Nothing may be running in the tree.
func (r *Repo) Prepare(ctx context.Context, id, tip string) (Tree, error) {
	if err := r.Supported(ctx, tip); err != nil {
		return Tree{}, err
	}
	t, lock, err := r.holdTask(ctx, id)
	if err != nil {
		return Tree{}, err
	}
	defer lock.Release()
	if t.Branch == "" {
		t.Branch, err = r.reserve(ctx, id)
		if err != nil {
			return Tree{}, err
		}
	}
	proc.Step("code.reserved")
	if t.GitDir == "" {
		if err := r.cut(ctx, t.Branch, tip); err != nil {
			return Tree{}, err
		}
		t, err = r.makeTree(ctx, t.Dir, t.Branch, t.Branch)
		if err != nil {
			return Tree{}, err
		}
	}
	t.Secrets, err = r.copyInto(ctx, t)
	return t, err
}

// cut makes a branch unless it exists.
func (r *Repo) cut(ctx context.Context, branch, from string) error {
	tip, err := r.resolve(ctx, heads+branch)
	if err != nil || tip != "" {
		return err
	}
	if err := r.harden(""); err != nil {
		return err
	}
	if _, err := r.git(ctx, "update-ref", "-m", cutNote+r.Target, heads+branch, from, ""); err != nil {
		return errors.Join(r.roomForBranches(ctx), err)
	}
	return r.harden(branch)
}

// findTree gives a task's whole work tree. If there is none, GitDir is empty, and nothing is in the way
// of making one. Nothing may be running in the tree: the lock files of a git that was killed are removed.
func (r *Repo) findTree(ctx context.Context, id string) (Tree, error) {
	t := r.Existing(id)
	if t.Branch != "" {
		_ = os.Remove(filepath.Join(r.CommonDir, heads+t.Branch+".lock"))
	}
	none := Tree{Dir: t.Dir, Branch: t.Branch}
	entries, _ := os.ReadDir(t.Dir)
	switch {
	case t.GitDir == "" && len(entries) == 0:
		return none, nil
	case t.GitDir == "": // git has forgotten it, and its files may be the only copy of some work
		return none, setAside(t.Dir, t.Dir)
	case !t.whole():
		return none, r.dropTree(ctx, t)
	case len(entries) == 0:
		if err := r.keepHead(ctx, id, t); err != nil {
			return none, err
		}
		return none, r.dropTree(ctx, t)
	}
	locks, _ := os.ReadDir(t.GitDir)
	for _, lock := range locks {
		if strings.HasSuffix(lock.Name(), ".lock") {
			_ = os.Remove(filepath.Join(t.GitDir, lock.Name()))
		}
	}
	if err := t.link(); err != nil {
		return t, err
	}
	return t, t.mendAfterBoot(ctx)
}

// link mends the tree's .git file, which an agent can delete and a move of the repository outdates.
func (t Tree) link() error {
	path, want := filepath.Join(t.Dir, ".git"), "gitdir: "+t.GitDir
	if readText(path) == want {
		return nil
	}
	if exists(filepath.Join(path, "HEAD")) {
		if err := setAside(path, t.Dir); err != nil {
			return err
		}
	}
	return os.WriteFile(path, []byte(want+"\n"), 0o666)
}

// keepHead saves commits that only the HEAD of a deleted tree reaches.
func (r *Repo) keepHead(ctx context.Context, id string, t Tree) error {
	if t.Branch == "" {
		return nil
	}
	head, err := call{dir: r.Dir, env: []string{"GIT_DIR=" + t.GitDir}}.resolve(ctx, "HEAD")
	if err != nil || head == "" {
		return err
	}
	holder, err := r.git(ctx, "for-each-ref", "--count=1", "--contains", head, heads)
	if err != nil || holder != "" {
		return err
	}
	_, err = r.keep(ctx, id, t.Branch, head)
	return err
}

// keep puts a commit on a new branch beside a task's own, and gives its name.
func (r *Repo) keep(ctx context.Context, id, branch, commit string) (string, error) {
	kept := branch + asideMark + commit[:12]
	if err := r.own(kept, id); err != nil {
		return "", err
	}
	return kept, r.cut(ctx, kept, commit)
}

// gitDirOf finds the git folder of the work tree at dir, or gives "".
func (r *Repo) gitDirOf(dir string) string {
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range entries {
		gitDir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		link := readText(filepath.Join(gitDir, "gitdir"))
		if !filepath.IsAbs(link) {
			link = filepath.Join(gitDir, link)
		}
		if link == filepath.Join(dir, ".git") {
			return gitDir
		}
	}
	return ""
}

// makeTree checks out start at dir, where findTree found none. Start is the branch, or a commit if branch is empty.
func (r *Repo) makeTree(ctx context.Context, dir, branch, start string) (Tree, error) {
	lock, err := r.lockTrees(ctx)
	if err != nil {
		return Tree{}, err
	}
	_, err = r.git(ctx, "-c", "core.sparseCheckout=false", "worktree", "add", "--quiet", "--no-checkout", "--", dir, start)
	lock.Release()
	if err != nil {
		return Tree{}, err
	}
	proc.Step("code.tree-added")
	t := Tree{Dir: dir, Branch: branch, GitDir: r.gitDirOf(dir)}
	if t.GitDir == "" {
		return Tree{}, fmt.Errorf("git has no record of the work tree that it made at %s", dir)
	}
	if _, err := t.call().run(ctx, "-c", "checkout.workers=0", "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", "HEAD"); err != nil {
		return Tree{}, err
	}
	// Git adds to a reflog that exists, whatever its settings say. It tells what an agent did here.
	log := filepath.Join(t.GitDir, "logs", "HEAD")
	if !exists(log) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(log), 0o777), os.WriteFile(log, nil, 0o666)); err != nil {
			return Tree{}, err
		}
	}
	proc.Step("code.checked-out")
	if err := r.hardenTree(t); err != nil {
		return Tree{}, err
	}
	return t, writeText(filepath.Join(t.GitDir, wholeFile), "")
}

// dropTree deletes a tree with all that is in it. `git worktree prune` would
// also forget the person's own trees, such as one on a disk that is not mounted.
func (r *Repo) dropTree(ctx context.Context, t Tree) error {
	// First, or a tree that is half deleted would look like work that deletes files.
	if err := os.RemoveAll(filepath.Join(t.GitDir, wholeFile)); err != nil {
		return err
	}
	if err := durable.Sync(t.GitDir); err != nil {
		return err
	}
	proc.Step("code.tree-given-up")
	if err := removeFolder(t.Dir); err != nil {
		return err
	}
	lock, err := r.lockTrees(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	return os.RemoveAll(t.GitDir)
}
