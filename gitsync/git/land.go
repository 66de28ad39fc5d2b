package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// busyPatience is how long Land waits for a git command of the usual, short kind.
const busyPatience = 150 * time.Millisecond

// tries is how often Land starts, if git commands keep coming between. The last time it gives way only to locks and marks.
const tries = 3

// Land moves branch from old to next, and brings the index and files of the work
// tree that has it checked out in line. The caller holds Lock.
//
// Uncommitted edits stay, with the change applied under them by beneath. Where
// that fails, or the person deleted the file or has one in the way, their copy is
// left alone. The error is ErrMoved if the tip is not old, and ErrBusy while
// someone else is using git; then nothing has changed.
// With a nil mergeEdit, next was made from the saved files, and none is written.
//
// A person's git fails if it meets the index locked, so all that takes time comes first:
// the plan, the next index and the new files are made durable aside, and the ref is locked.
// Then, unless a git command has come between: lock the index; put the files and the index
// in place; move the ref; unlock; sync. So whoever sees the new tip also sees the new index.
// Until the ref moves the plan can be undone, and after a power cut it can be completed.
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
	if err := r.hardenObjects(); err != nil {
		return err
	}
	for try := 1; ; try++ {
		c, idle, err := r.awaitTurn(ctx, branch, how)
		if err != nil {
			return err
		}
		a := attempt{repo: r, in: c, idle: idle, manner: how, givesWay: try < tries && !how.whole && !c.none()}
		err = a.run(ctx, l, changes)
		if try == tries || !errors.Is(err, ErrBusy) || a.begun || exists(r.Home(intentFile)) {
			return err
		}
		await(ctx, youth, func() bool { return a.lookout == nil || r.committing() != nil || !a.lookout.seesGit() })
		if err := r.checkTip(branch, old); err != nil {
			return err
		}
	}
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
