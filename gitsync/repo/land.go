package repo

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
)

// ErrMoved says that the target is no longer where the work was merged with it.
var ErrMoved = git.ErrMoved

// LockLanding waits for the turn to land, which all boards of a repository share.
func (r *Repo) LockLanding(ctx context.Context) (*proc.Lock, error) {
	return proc.AwaitLock(ctx, r.shared("landing.lock"))
}

// Land moves the target from tip to a commit that Squash made on it. The files of
// a work tree that has the target checked out follow.
//
// After ErrMoved nothing has changed: merge and test again. Any other error says
// what the landing waits for, such as a git.InTheWay or git.ErrBusy. Try later,
// starting with Landed, since a remote may have taken the commit without saying so.
func (r *Repo) Land(ctx context.Context, tip, commit string) error {
	proc.Step("code.landing")
	move := r.forward
	if r.Push {
		move = r.push
	}
	if err := move(ctx, tip, commit); err != nil {
		return err
	}
	proc.Step("code.target-moved")
	_ = os.RemoveAll(r.signedDir())
	return nil
}

// forward moves this repository's own branch.
func (r *Repo) forward(ctx context.Context, from, to string) error {
	return r.opened(func(g *git.Repo) error {
		unlock, err := g.Lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		return g.FastForward(ctx, r.Target, plumbing.NewHash(from), plumbing.NewHash(to))
	})
}

// Landed gives the commit up to tip that has the trailers of this task and run,
// or "". It reads only the commits that the run's work, a commit, does not hold.
func (r *Repo) Landed(ctx context.Context, tip, work, id, run string) (string, error) {
	want := trailers(id, run)
	out, err := r.git(ctx, "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%B", "--fixed-strings", "--all-match",
		"--grep="+want[0], "--grep="+want[1], "--ignore-missing", "--end-of-options", tip, "^"+work, "--")
	if err != nil {
		return "", err
	}
	for _, entry := range fields(out) {
		// The hash and the subject come first.
		lines := strings.Split(entry, "\n")
		body := lines[min(2, len(lines)):]
		if slices.Contains(body, want[0]) && slices.Contains(body, want[1]) {
			return lines[0], nil
		}
	}
	return "", nil
}
