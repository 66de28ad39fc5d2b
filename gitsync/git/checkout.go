package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A checkout is the work tree that has a branch checked out; zero if none has.
type checkout struct{ dir, gitDir string }

func (c checkout) none() bool        { return c.gitDir == "" }
func (c checkout) index() string     { return filepath.Join(c.gitDir, "index") }
func (c checkout) indexLock() string { return c.index() + ".lock" }
func (c checkout) draft() string     { return filepath.Join(c.gitDir, "taskboard-index") }

// startDraft begins the next index. It is a hard link, since git needs the
// index's own time to notice files that were edited in the same instant.
func (c checkout) startDraft(files ...*os.File) (*indexWriter, error) {
	if err := c.dropDraft(); err != nil {
		return nil, err
	}
	if err := os.Link(c.index(), c.draft()); err != nil && !absent(err) {
		return nil, err
	}
	w := newIndexWriter(c.dir, c.draft(), files...)
	w.plain = openPlainIndex(c.draft())
	if w.plain != nil {
		return w, nil
	}
	return w, w.startGit()
}

func (c checkout) dropDraft() error { return errors.Join(remove(c.draft()+".lock"), remove(c.draft())) }

// gitDirs lists the git folder of every work tree, r's own first.
func (r *Repo) gitDirs() []string {
	dirs := []string{r.GitDir}
	if r.CommonDir != r.GitDir {
		dirs = append(dirs, r.CommonDir)
	}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range linked {
		if dir := filepath.Join(r.CommonDir, "worktrees", entry.Name()); !sameFile(dir, r.GitDir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (r *Repo) checkoutOf(branch string) (checkout, error) {
	for _, gitDir := range r.gitDirs() {
		on, err := r.branchOf(gitDir)
		if err != nil && !absent(err) {
			return checkout{}, err
		}
		if on != branch {
			continue
		}
		// A work tree counts only if it points back here: a copy of a repository
		// still lists the work trees of the original.
		dir := r.workTreeOf(gitDir)
		back, err := gitDirOf(dir)
		if dir != "" && err == nil && sameFile(back, gitDir) {
			return checkout{dir, gitDir}, nil
		}
	}
	return checkout{}, nil
}

// workTreeOf is empty for a bare repository.
func (r *Repo) workTreeOf(gitDir string) string {
	if gitDir == r.GitDir {
		return r.Dir
	}
	if gitDir != r.CommonDir {
		return filepath.Dir(resolve(gitDir, firstLine(filepath.Join(gitDir, "gitdir"))))
	}
	setting := func(args ...string) string {
		out, _ := r.Run(context.Background(), append([]string{"config", "--file", filepath.Join(gitDir, "config")}, args...)...)
		return strings.TrimSpace(string(out))
	}
	if filepath.Base(gitDir) == ".git" && exists(filepath.Join(gitDir, "index")) {
		return filepath.Dir(gitDir)
	}
	if dir := setting("core.worktree"); dir != "" {
		return resolve(gitDir, dir)
	}
	if setting("--type=bool", "core.bare") == "true" {
		return ""
	}
	return filepath.Dir(gitDir)
}

// Busy returns the ErrBusy that Land would, or nil. It changes nothing.
func (r *Repo) Busy(branch string) error {
	c, err := r.checkoutOf(branch)
	if err != nil {
		return err
	}
	if err := r.underWay(branch, c); err != nil {
		return err
	}
	// The locks of a landing, even an interrupted one, are no obstacle to the next.
	if !c.none() && r.landingLocks(c) {
		return nil
	}
	return r.foreignLock(branch, c)
}

func (r *Repo) refLock(branch string) string {
	if r.reftable {
		return filepath.Join(r.CommonDir, "reftable", "tables.list.lock")
	}
	return filepath.Join(r.CommonDir, heads+branch+".lock")
}

func (r *Repo) foreignLock(branch string, c checkout) error {
	locks := []string{r.refLock(branch)}
	if !c.none() {
		locks = append(locks, filepath.Join(c.gitDir, "HEAD.lock"))
		if !r.landingLocks(c) {
			locks = append(locks, c.indexLock())
		}
	}
	for _, lock := range locks {
		if exists(lock) {
			return lockedError(lock)
		}
	}
	return nil
}

func lockedError(lock string) error {
	return fmt.Errorf("%w: %s exists; if no git command is running, delete it", ErrBusy, lock)
}

// underWay reports work that takes several steps, holds no lock between them,
// and would fail or drop a commit if the branch moved.
func (r *Repo) underWay(branch string, c checkout) error {
	unfinished := func(what string) error {
		return fmt.Errorf("%w: a %s is under way on %s; finish it, or run `git %s --abort`", ErrBusy, what, branch, what)
	}
	for _, gitDir := range r.gitDirs() {
		for _, state := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs"} {
			refs, _ := os.ReadFile(filepath.Join(gitDir, state))
			if strings.Contains(string(refs), heads+branch+"\n") {
				return unfinished("rebase")
			}
		}
	}
	if !c.none() {
		has := func(name string) bool { return exists(filepath.Join(c.gitDir, name)) }
		hasRef := func(name string) bool {
			if r.reftable && has("MERGE_MSG") {
				h, _ := revParse(c.dir, name)
				return !h.IsZero()
			}
			return has(name)
		}
		switch {
		case has("MERGE_HEAD"):
			return unfinished("merge")
		case has("rebase-apply/applying"):
			return fmt.Errorf("%w: `git am` is under way on %s; finish it, or run `git am --abort`", ErrBusy, branch)
		case has("rebase-merge"), has("rebase-apply"):
			return unfinished("rebase")
		case hasRef("REVERT_HEAD"), strings.HasPrefix(firstLine(filepath.Join(c.gitDir, "sequencer", "todo")), "revert"):
			return unfinished("revert")
		case hasRef("CHERRY_PICK_HEAD"), has("sequencer/todo"):
			return unfinished("cherry-pick")
		}
	}
	return r.committing()
}

// Merging reports whether r's work tree has a merge to be committed.
func (r *Repo) Merging() bool { return exists(filepath.Join(r.GitDir, "MERGE_HEAD")) }

// Commit, reset, checkout and merge write the index, let go of its lock, and only
// then move HEAD. settleTime is how long an index that is newer than HEAD's last
// move is taken for a sign of that, or of `git add` before `git commit`.
const settleTime = 60 * time.Millisecond

// exposed lists the work trees in which git may be acting on the old tip: c, or
// if there is none, all that could be checking the branch out just now.
func (r *Repo) exposed(c checkout) []checkout {
	if !c.none() {
		return []checkout{c}
	}
	var all []checkout
	for _, gitDir := range r.gitDirs() {
		tree := checkout{gitDir: gitDir}
		if exists(tree.index()) {
			all = append(all, tree)
		}
	}
	return all
}

func (r *Repo) unsettled(c checkout) bool {
	if exists(c.indexLock()) && !r.landingLocks(c) {
		return true
	}
	moves := "logs/HEAD"
	if r.reftable {
		moves = "reftable/tables.list"
	}
	index, errIndex := os.Stat(c.index())
	moved, errMoved := os.Stat(filepath.Join(c.gitDir, moves))
	return errIndex == nil && errMoved == nil &&
		index.ModTime().After(moved.ModTime()) && time.Since(index.ModTime()).Abs() < settleTime
}
