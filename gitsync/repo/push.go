package repo

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
)

// onRemote calls do with the target's branch on its upstream, else on origin, else on the only remote.
func (r *Repo) onRemote(ctx context.Context, do func(git.Remote) error) error {
	return r.opened(func(g *git.Repo) error {
		remote, err := g.Remote(ctx, "", r.Target)
		if errors.Is(err, git.ErrNoRemote) {
			return fmt.Errorf("%s has no remote to push %s to; add one named origin, or set the branch's upstream", r.Dir, r.Target)
		}
		if err != nil {
			return err
		}
		return do(remote)
	})
}

// fetch gives the remote's tip, whose objects are here then, or "" if it has no such branch.
func (r *Repo) fetch(ctx context.Context) (tip string, err error) {
	err = r.onRemote(ctx, func(remote git.Remote) error {
		theirs, err := remote.Tip(ctx)
		if err != nil || theirs.IsZero() {
			return err
		}
		tip = theirs.String()
		tracked, err := remote.Tracked()
		if err != nil || tracked == theirs {
			return err
		}
		return remote.Fetch(ctx)
	})
	return tip, err
}

// push never forces. It looks first, since a push onto a branch that was reset
// would be a fast-forward too, and bring back what was taken out.
func (r *Repo) push(ctx context.Context, tip, commit string) error {
	moved := fmt.Errorf("%w: the remote's %s is no longer at %.8s", ErrMoved, r.Target, tip)
	failure := r.onRemote(ctx, func(remote git.Remote) error {
		theirs, err := remote.Tip(ctx)
		if err != nil {
			return err
		}
		if !theirs.IsZero() && theirs.String() != tip {
			return moved
		}
		return remote.Push(ctx, plumbing.NewHash(commit))
	})
	if failure != nil {
		// The answer may have been lost, and the commit taken.
		now, err := r.fetch(ctx)
		if err != nil || now == "" || now == tip {
			return fmt.Errorf("cannot push %s: %w", r.Target, failure)
		}
		taken, err := r.Holds(ctx, now, commit)
		if err != nil {
			return err
		}
		if !taken {
			return moved
		}
	}
	proc.Step("code.pushed")
	_ = r.see(context.WithoutCancel(ctx), commit) // the work has landed all the same, and Latest notes it again
	r.follow(ctx, commit)
	return nil
}

// follow brings this repository's own branch up to the remote's tip if that
// is a fast-forward with nothing in its way. Otherwise the branch stays behind, for `git pull`.
func (r *Repo) follow(ctx context.Context, tip string) {
	own, err := r.resolve(ctx, r.targetRef())
	if err != nil || own == "" || own == tip {
		return
	}
	behind, err := r.reaches(ctx, tip, own)
	if err == nil && behind {
		_ = r.forward(ctx, own, tip)
	}
}
