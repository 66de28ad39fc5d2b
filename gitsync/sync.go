package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// rounds is how often a sync starts again because the remote moved.
const rounds = 12

// SyncOptions say what to sync with, and how.
type SyncOptions struct {
	// Remote is a remote's name. If empty, git's configuration decides.
	Remote string
	// Attended says that a person at a terminal can answer git's questions.
	Attended bool
	// Forget is the id of a clone that is gone, or empty.
	Forget string
}

// Synced is what a sync has done.
type Synced struct {
	Remote, Branch string
	// Tip is the commit at which both sides stood in the end.
	Tip git.Hash
	// Pulled says that commits came in, Merged that this took a merge commit, and Pushed that commits went out.
	Pulled, Merged, Pushed bool
	// Notes say what a merge decided that a person might not expect.
	Notes []string
	// Pending is why some of the outbox is in no commit yet, and so was not pushed.
	Pending error
	// HeldBack is why this clone claims nothing although it is in step.
	HeldBack error
}

// Sync syncs once with a remote. A fault stays in the inbox until a sync succeeds.
func (cl *Clone) Sync(ctx context.Context, o SyncOptions) (Synced, error) {
	if o.Forget != "" {
		if err := cl.forget(ctx, o.Forget); err != nil {
			return Synced{}, err
		}
	}
	done, err := cl.sync(ctx, o)
	if done.HeldBack != nil {
		done.Notes = append(done.Notes, done.HeldBack.Error())
	}
	if ctx.Err() != nil || errors.Is(err, task.ErrInvalid) {
		return done, err
	}
	return done, cmp.Or(err, cl.reportSync(err))
}

// sync is syncOnce, and then what the board and the arbiter make of it.
func (cl *Clone) sync(ctx context.Context, o SyncOptions) (Synced, error) {
	done, err := cl.syncOnce(ctx, o)
	if err != nil {
		return done, err
	}
	v, err := cl.Import(ctx)
	if err == nil && done.Pulled {
		v, err = cl.Look(ctx)
	}
	if err == nil && done.Pulled {
		err = cl.ReadReceipts(ctx, v)
	}
	if err != nil {
		return done, err
	}
	// Which remote arbitrates may be unclear, and a claim says so.
	keeper, _ := cl.remoteKeeper(ctx, v)
	if keeper == nil || keeper.remote.Name != done.Remote {
		return done, nil
	}
	if v.Policy.Format == 1 && cl.shutOutFormat1(ctx) == nil {
		again, err := cl.syncOnce(ctx, o)
		if err != nil {
			return done, err
		}
		done.Tip, done.Pushed, done.Notes = again.Tip, done.Pushed || again.Pushed, append(done.Notes, again.Notes...)
	}
	err = keeper.afterSync(ctx, v, &done)
	return done, err
}

// syncOnce fetches the board's branch, merges it and pushes. It never leaves a
// merge under way: what only a person can decide is a task.ErrConflict that
// names the fix, and then neither branch has taken anything from the other.
// Syncs may run at once, in one clone or in many.
func (cl *Clone) syncOnce(ctx context.Context, o SyncOptions) (Synced, error) {
	v, err := cl.Import(ctx)
	if err != nil {
		return Synced{}, err
	}
	remote, err := cl.repo.Remote(ctx, o.Remote, v.Branch)
	if errors.Is(err, git.ErrNoRemote) {
		return Synced{}, cmp.Or(cl.releaseUnmerged(ctx), error(task.Invalid("%v", err)))
	} else if err != nil {
		return Synced{}, err
	}
	remote.Attended = o.Attended
	s := &syncer{Clone: cl, remote: remote, done: Synced{Remote: remote.Name, Branch: remote.Branch}}
	err = s.run(ctx)
	return s.done, err
}

type syncer struct {
	*Clone
	remote git.Remote
	done   Synced
}

func (s *syncer) run(ctx context.Context) error {
	var refusal error
	var refusedAt git.Hash
	for round := range rounds {
		// Clones that have just collided must not collide again.
		time.Sleep(rand.N(1 + time.Duration(round)*40*time.Millisecond))
		s.done.Pending = s.commitOutbox(context.WithoutCancel(ctx))
		theirs, err := s.pull(ctx)
		if err := cmp.Or(s.holdUnmerged(ctx, theirs, err), err); err != nil {
			return err
		}
		if refusal != nil && theirs == refusedAt {
			return fmt.Errorf("cannot push to %s: %w\nThe commits are safe here, and the next sync sends them", s.remote, refusal)
		}
		if s.done.Tip == theirs {
			return nil
		}
		proc.Step("sync.settled")
		refusal, refusedAt = s.remote.Push(ctx, s.done.Tip), theirs
		if refusal == nil {
			s.done.Pushed = true
			proc.Step("sync.pushed")
			return s.remember(s.done.Tip)
		}
	}
	return fmt.Errorf("%s moved before each of %d pushes; sync again", s.remote, rounds)
}

// pull takes in the remote's branch, and gives its tip.
func (s *syncer) pull(ctx context.Context) (theirs git.Hash, err error) {
	for first := true; ; first = false {
		theirs, err = s.fetch(ctx)
		if err == nil {
			err = s.join(ctx, theirs)
		}
		if _, apart := errors.AsType[estranged](err); !apart || !first {
			return theirs, err
		}
		// A shallow clone may only lack the commits that connect the two.
		if deepened, failed := s.remote.Deepen(ctx); failed != nil || !deepened {
			return theirs, cmp.Or(failed, err)
		}
	}
}

// join brings theirs into the board's branch, and commits what importing it causes.
func (s *syncer) join(ctx context.Context, theirs git.Hash) error {
	v, err := s.Import(ctx)
	if err != nil {
		return err
	}
	has, err := s.repo.Contains(ctx, v.Tip, theirs)
	if err == nil && !has && !theirs.IsZero() {
		// An interrupt must not cut a landing short: finishing takes less time than recovering.
		err = s.takeIn(context.WithoutCancel(ctx), theirs)
	}
	if err != nil {
		return err
	}
	s.done.Tip, err = s.repo.Tip(s.remote.Branch)
	return err
}

// takeIn merges under the lock, or busy writers would move the branch under every merge.
func (s *syncer) takeIn(ctx context.Context, theirs git.Hash) error {
	unlock, err := s.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	err = againIfMoved(func() error { return s.mergeAndLand(ctx, theirs) })
	if errors.Is(err, git.ErrBusy) {
		return fmt.Errorf("cannot take in %s now: %w", s.remote, err)
	} else if err != nil {
		return err
	}
	proc.Step("sync.landed")
	if _, err := s.Import(ctx); err != nil {
		return err
	}
	proc.Step("sync.imported")
	s.done.Pending = s.flush(ctx)
	return nil
}

func (s *syncer) mergeAndLand(ctx context.Context, theirs git.Hash) error {
	v, err := s.Import(ctx)
	if err != nil {
		return err
	}
	if v.Branch != s.remote.Branch {
		return fmt.Errorf("the board has just moved to the branch %s; sync again", v.Branch)
	}
	m := &treeMerge{Clone: s.Clone, head: v.Head, remote: s.remote.String()}
	next, err := m.commits(ctx, v.Tip, theirs)
	if err != nil || next == v.Tip {
		return err
	}
	proc.Step("sync.merged")
	if err := s.land(ctx, v.Head, next); err != nil {
		return err
	}
	s.done.Pulled, s.done.Merged = true, s.done.Merged || next != theirs
	s.done.Notes = append(s.done.Notes, m.notes...)
	return nil
}
