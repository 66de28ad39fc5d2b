package gitsync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

const (
	// pollEvery is how often a process with nothing to claim asks the remote's arbiter for news,
	// and pollHeldBack how often one that may not claim does.
	pollEvery    = 30 * time.Second
	pollHeldBack = 5 * time.Second
)

// ArbiterAlert is the inbox entry that says why this clone claims nothing or, with no failure, takes that back.
func ArbiterAlert(failure error) store.Alert {
	return store.AlertOf(task.NeedsSync, "arbiter", "", failure)
}

// remoteKeeper is nil unless the git remote arbitrates.
func (cl *Clone) remoteKeeper(ctx context.Context, v View) (*remoteKeeper, error) {
	if !cl.RemoteArbitrates(v.Policy) || v.PolicyFault != nil {
		return nil, nil
	}
	keeper, err := cl.Arbiter(ctx, v.Policy)
	r, _ := keeper.(*remoteKeeper)
	return r, err
}

// learnReceipts makes known the clones whose receipts are on the branch.
func (cl *Clone) learnReceipts(ctx context.Context, v View) error {
	if err := cl.ReadReceipts(ctx, v); err != nil {
		return err
	}
	ids, err := v.RunClones()
	if err != nil {
		return err
	}
	_, err = cl.changeKnown(func(k *known) error {
		k.Sole = ""
		if len(ids) == 1 {
			k.Sole = ids[0]
		}
		for _, id := range ids {
			if id != cl.id {
				k.add(id)
			}
		}
		return nil
	})
	return err
}

// arbitrate is Arbitrate for the git remote. It asks for news only now and then, since a claim is judged on the newest state anyway.
func (r *remoteKeeper) arbitrate(ctx context.Context, v View) error {
	cl := r.clone
	if v.Policy.Format == 1 {
		err := cl.shutOutFormat1(ctx)
		if err != nil && !errors.Is(err, git.ErrBusy) && !errors.Is(err, git.ErrMoved) {
			return err
		}
	}
	k, err := cl.known()
	if err != nil {
		return err
	}
	every := min(pollEvery, v.Policy.Limits.RunLease/2)
	if k.Failure != "" || r.clone.welcome() != nil {
		every = min(every, pollHeldBack)
	}
	switch {
	case cl.gate.pollDue(every):
		if err := cl.learnReceipts(ctx, v); err != nil {
			return err
		}
		err = cl.endLapsed(ctx, v, r)
	case k.Failure != "":
		err = heldBack(k.Failure)
	}
	if err == nil {
		err = cl.tellArbiter(ctx)
	}
	if err != nil {
		return r.unlessAlone(err)
	}
	return r.clone.welcome()
}

// Introduce makes this clone known at the remote, if that arbitrates. The error says what keeps it from claiming.
func (cl *Clone) Introduce(ctx context.Context) error {
	v, err := cl.Import(ctx)
	if err != nil {
		return err
	}
	r, err := cl.remoteKeeper(ctx, v)
	if r == nil {
		return err
	}
	return r.introduce(ctx, v, urgent)
}

func (r *remoteKeeper) introduce(ctx context.Context, v View, n need) error {
	if err := r.clone.learnReceipts(ctx, v); err != nil {
		return err
	}
	err := r.reach(ctx, n, func(ctx context.Context) error {
		if _, err := r.Meet(ctx, arbiter.Clone{}); err != nil {
			return err
		}
		return r.meet(ctx, false)
	})
	if err != nil {
		return r.unlessAlone(err)
	}
	return r.clone.welcome()
}

// afterSync does the arbiter's part of a sync that has succeeded with its remote. What keeps
// this clone from claiming is no fault of the sync, so it becomes a note.
func (r *remoteKeeper) afterSync(ctx context.Context, v View, done *Synced) error {
	cl := r.clone
	k, err := cl.changeKnown(func(k *known) error { k.Behind = false; return nil })
	if err != nil {
		return err
	}
	failure := r.introduce(ctx, v, inReach)
	untold := cl.tellArbiter(ctx)
	if failure == nil && errors.Is(untold, arbiter.ErrUnreachable) && !k.alone() {
		// A refusal that is only on the branch does not stop a clone that has yet to sync.
		failure = fmt.Errorf("what was decided here has not reached the arbiter: %w", untold)
	}
	if untold == nil && failure == nil {
		r.shrink(ctx, v, done.Tip)
	}
	if errors.Is(failure, arbiter.ErrUnreachable) {
		done.HeldBack = failure
		return nil
	}
	if failure != nil {
		return failure
	}
	return cl.setAlert(ArbiterAlert(nil))
}

// ShrinkArbiter lets go of the entries whose state the remote's branch is known to hold, as a sync does.
// It is for a board that is pushed with plain git.
func (cl *Clone) ShrinkArbiter(ctx context.Context, v View) {
	r, _ := cl.remoteKeeper(ctx, v)
	if r == nil {
		return
	}
	pushed, _ := r.remote.Tracked()
	// A clone that lacks the commit claims nothing afterwards, and this one must not be such a clone.
	has, _ := cl.repo.Contains(ctx, v.Tip, pushed)
	if !has || cl.HeldBack(v.Policy) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patienceAlone)
	defer cancel()
	r.shrink(ctx, v, pushed)
}

// shrink lets go of the entries whose state a pushed commit holds. A failure only leaves them to the next call.
func (r *remoteKeeper) shrink(ctx context.Context, v View, pushed git.Hash) {
	_ = r.Prune(ctx, pushed, func(id task.ID, marks task.Marks) bool { return r.clone.commitHolds(v, pushed, id, marks) })
}

// commitHolds reports whether whoever has the commit knows the marks, or that the task is gone.
func (cl *Clone) commitHolds(v View, commit git.Hash, id task.ID, marks task.Marks) bool {
	t, err := v.Find(id)
	if err != nil || t.ID == "" {
		return false
	}
	if t.Archived {
		tip, err := cl.repo.Tip(v.Branch)
		return err == nil && tip == commit
	}
	data, err := fileAt(cl.repo, commit, t.Path)
	if err != nil {
		return false
	}
	file, _ := taskfile.Parse(t.Path, data, v.Context())
	return file.ID == id && arbiter.Covers(file.Marks, marks)
}

// forget has every clone stop counting on one that is gone. If it is not, it is known again when it next reaches the remote.
func (cl *Clone) forget(ctx context.Context, id string) error {
	v, err := cl.Import(ctx)
	if err != nil {
		return err
	}
	r, err := cl.remoteKeeper(ctx, v)
	if err != nil {
		return err
	}
	if r == nil {
		return task.Invalid("no git remote arbitrates on this board, so no clone waits for another")
	}
	_ = r.introduce(ctx, v, urgent) // what is known without the remote can still be forgotten
	k, err := cl.known()
	if err != nil {
		return err
	}
	if _, other := k.Others[id]; !other && !slices.Contains(k.Forgotten, id) {
		return task.Invalid("%.80q is not the id of another clone; `taskboard doctor` lists them", id)
	}
	if cloneIn(r.Met(), id).ID != "" {
		if err := r.Forget(ctx, id); err != nil {
			return err
		}
	}
	_, err = cl.changeKnown(func(k *known) error {
		k.Forgotten = append(k.Forgotten, id)
		k.learn(cl.id, r.Met())
		return nil
	})
	return err
}
