package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"taskboard/gitsync/proc"
)

// busyPatience is how long Land waits for a git command of the usual, short kind.
const busyPatience = 150 * time.Millisecond

// Land moves branch from old to next, and brings the index and files of the work
// tree that has it checked out in line. The caller holds Lock.
//
// Uncommitted edits stay, with the change applied under them by beneath. Where
// that fails, or the person deleted the file or has one in the way, their copy is
// left alone. The error is ErrMoved if the tip is not old, and ErrBusy while
// someone else is using git; then nothing has changed.
// With a nil mergeEdit, next was made from the saved files, and none is written.
//
// The order is: lock the index; lock the ref; write the files; replace the index;
// move the ref; unlock. So whoever sees the new tip also sees the new index, and
// until the ref moves everything can be undone.
func (r *Repo) Land(ctx context.Context, branch string, old, next Hash, mergeEdit MergeEdit) error {
	return r.move(ctx, landing{branch, old, next}, manner{mergeEdit: mergeEdit})
}

// A manner says how a landing treats the person's work.
type manner struct {
	mergeEdit MergeEdit
	whole     bool // every file follows, or none does: see FastForward
}

func (r *Repo) move(ctx context.Context, l landing, how manner) error {
	branch, old, next := l.Branch, l.Old, l.New
	if err := r.recoverLanding(ctx); err != nil {
		return err
	}
	if err := r.checkTip(branch, old); err != nil || old == next {
		return err
	}
	defer r.tidy()
	if next.IsZero() {
		return fmt.Errorf("no commit to land on %s", branch)
	}
	var changes []difference
	if err := r.diffCommits(old, next, func(d difference) { changes = append(changes, d) }); err != nil {
		return err
	}
	for _, d := range changes {
		if err := checkPath(d.Path); err != nil {
			return err
		}
	}
	c, idle, err := r.awaitTurn(ctx, branch, how)
	if err != nil {
		return err
	}
	in, err := r.newIntent(l)
	if err != nil {
		return err
	}
	if err := r.land(ctx, in, c, idle, changes, how); err != nil {
		return errors.Join(err, r.undo(context.WithoutCancel(ctx), in), in.file.Close())
	}
	defer r.objects.releasePacks(Hash{})
	return errors.Join(r.release(), in.file.Close())
}

// awaitTurn gives a short git command time to end. It finds the branch's work
// tree, and those of the exposed ones that have come to rest.
func (r *Repo) awaitTurn(ctx context.Context, branch string, how manner) (c checkout, idle []checkout, err error) {
	await(ctx, busyPatience, func() bool {
		c, err = r.checkoutOf(branch)
		if err == nil {
			err = r.underWay(branch, c)
		}
		if err != nil {
			return true
		}
		exposed := r.exposed(c)
		if how.whole && c.none() {
			// Agents use git in the other work trees, and must not meet our locks.
			exposed = slices.DeleteFunc(exposed, func(tree checkout) bool { return tree.gitDir != r.GitDir })
		}
		idle, err = slices.DeleteFunc(slices.Clone(exposed), r.unsettled), r.foreignLock(branch, c)
		return err == nil && len(idle) == len(exposed)
	})
	return c, idle, cmp.Or(ctx.Err(), err)
}

// lockIndexes locks more than c, since a checkout that has read the old tip had
// better fail on a lock than pair the old files with the new commit. Work on
// another branch that never came to rest is no such checkout, and stops nothing.
func (r *Repo) lockIndexes(c checkout, idle []checkout) error {
	for _, tree := range idle {
		if err := r.lockIndex(tree); err != nil {
			return err
		}
		if r.unsettled(tree) {
			return fmt.Errorf("%w: another command has just written %s", ErrBusy, tree.index())
		}
	}
	if c.none() {
		return nil
	}
	return r.lockIndex(c)
}

func (r *Repo) checkTip(branch string, want Hash) error {
	tip, err := r.Tip(branch)
	if err == nil && tip != want {
		return fmt.Errorf("%w: %s is at %.8s, not %.8s", ErrMoved, branch, tip, want)
	}
	return err
}

func (r *Repo) land(ctx context.Context, in *intent, c checkout, idle []checkout, changes []difference, how manner) error {
	proc.Step("land.intent-written")
	if err := r.lockIndexes(c, idle); err != nil {
		return err
	}
	proc.Step("land.index-locked")
	// Three gits start at once here. None changes anything before the ref is locked.
	ref, err := startRefUpdate(cmp.Or(c.dir, r.Dir), in)
	if err != nil {
		return err
	}
	defer func() { _ = ref.end("") }()
	p := planner{repo: r, in: c, old: in.Old, manner: how}
	var todo plan
	var index *indexWriter
	if !c.none() && len(changes) > 0 {
		index, err = c.startDraft(in.file)
		if err != nil {
			return err
		}
		defer func() { _ = index.finish(nil) }()
		todo, err = p.run(ctx, changes)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	if err := ref.prepared(); err != nil {
		return r.whyNotLocked(in.landing, c, err)
	}
	proc.Step("land.ref-locked")
	now, err := r.checkoutOf(in.Branch)
	if err != nil {
		return err
	}
	if now != c {
		return fmt.Errorf("%w: a checkout is under way", ErrBusy)
	}
	if err := r.underWay(in.Branch, c); err != nil {
		return err
	}
	if how.whole {
		if err := c.inUse(); err != nil {
			return err
		}
	}
	if index != nil {
		if err := in.record(todo); err != nil {
			return err
		}
		proc.Step("land.plan-written")
		if err := errors.Join(c.apply(todo, index)); err != nil {
			return err
		}
		proc.Step("land.index-replaced")
		c.makeSubmoduleDirs(changes)
		r.remember(c, p.sites)
	}
	if err := ref.end("commit\n"); err != nil {
		return err
	}
	proc.Step("land.ref-moved")
	if how.whole {
		c.outwaitReaders()
	}
	return nil
}

// apply carries out as much of a plan as it can. The index is locked.
func (c checkout) apply(todo plan, index *indexWriter) (errFiles, errIndex error) {
	drafted := make(chan error, 1)
	go func() { drafted <- index.finish(todo.Index) }()
	errFiles = c.swapFiles(todo.Files, todo.Whole)
	errIndex = <-drafted
	if errIndex != nil || len(todo.Index) == 0 {
		return errFiles, errIndex
	}
	proc.Step("land.files-written")
	return errFiles, os.Rename(c.draft(), c.index())
}

// makeSubmoduleDirs gives a new submodule the empty folder without which git takes it for deleted.
func (c checkout) makeSubmoduleDirs(changes []difference) {
	for _, d := range changes {
		if d.New.Mode == filemode.Submodule && c.reachable(d.Path) {
			_ = os.MkdirAll(filepath.Join(c.dir, d.Path), 0o777)
		}
	}
}

func (r *Repo) whyNotLocked(l landing, c checkout, refused error) error {
	if err := cmp.Or(r.checkTip(l.Branch, l.Old), r.foreignLock(l.Branch, c)); err != nil {
		return err
	}
	// The lock that stopped git may be gone by now.
	for _, sign := range []string{"File exists", "but expected", "cannot lock references"} {
		if strings.Contains(refused.Error(), sign) {
			return fmt.Errorf("%w: %w", ErrBusy, refused)
		}
	}
	return refused
}

// A refUpdate is a transaction of `git update-ref`. Git is never killed, since it
// would leave its locks: it aborts when its input ends, also if this process dies.
type refUpdate struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

// startRefUpdate runs in the work tree that has the branch, so git locks its HEAD too.
func startRefUpdate(dir string, in *intent) (*refUpdate, error) {
	env := []string{"LC_ALL=C", "GIT_COMMITTER_NAME=taskboard", "GIT_COMMITTER_EMAIL=taskboard@localhost"}
	cmd := quietly(context.Background(), dir, env, "update-ref", "-m", "taskboard", "--stdin")
	cmd.ExtraFiles = []*os.File{in.file}
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, failure(cmd, err)
	}
	// If git has died, prepared says why.
	_, _ = fmt.Fprintf(stdin, "start\nupdate %s%s %s %s\nprepare\n", heads, in.Branch, in.New, in.Old)
	return &refUpdate{cmd, stdin, bufio.NewReader(stdout)}, nil
}

// prepared waits until git holds the ref's lock and has checked its value.
func (u *refUpdate) prepared() error {
	for {
		line, err := u.stdout.ReadString('\n')
		if err != nil {
			return cmp.Or(u.end(""), failure(u.cmd, err))
		}
		if line == "prepare: ok\n" {
			return nil
		}
	}
}

// end sends the last command, if any, and waits for git. Later calls do nothing.
func (u *refUpdate) end(last string) error {
	if u.cmd.ProcessState != nil {
		return nil
	}
	_, err := io.WriteString(u.stdin, last)
	_ = u.stdin.Close()
	return failure(u.cmd, cmp.Or(u.cmd.Wait(), err))
}
