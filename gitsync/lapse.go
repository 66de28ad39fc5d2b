package gitsync

import (
	"context"
	"maps"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// endLapsed ends the claims, of any clone, whose leases have run out at the arbiter.
func (cl *Clone) endLapsed(ctx context.Context, v View, keeper arbiter.Keeper) error {
	leases, err := keeper.Lapsed(ctx, v.Policy.Limits.RunLease)
	if err != nil {
		return err
	}
	if err := cl.awaitWins(ctx, v, keeper); err != nil {
		return err
	}
	var lapsed []arbiter.Lease
	var alive []arbiter.Proposal
	for _, l := range leases {
		// A run goes on while a git remote is out of reach, and its own clone can see that it does.
		if v.Policy.Arbiter == "" && l.Run != nil && l.Marks.Clone == cl.id && proc.Held(cl.RunLock(l.Run.ID)) {
			alive = append(alive, arbiter.Proposal{Kind: arbiter.Bid, Task: l.Task, From: l.Marks, To: l.Marks, Lease: v.Policy.Limits.RunLease})
		} else {
			lapsed = append(lapsed, l)
		}
	}
	if _, err := cl.propose(ctx, v.Policy, alive); err != nil || len(lapsed) == 0 {
		return err
	}
	return cl.endClaims(ctx, v, lapsed, "its lease at the arbiter ran out")
}

// EndUnstored ends the runs of these tasks that this clone won at the arbiter, in a process that died before storing them.
func (cl *Clone) EndUnstored(ctx context.Context, v View, runs map[task.ID]task.RunID) error {
	maps.DeleteFunc(runs, func(_ task.ID, run task.RunID) bool { return proc.Held(cl.RunLock(run)) })
	if len(runs) == 0 {
		return nil
	}
	keeper, err := cl.Arbiter(ctx, v.Policy)
	if err != nil {
		return err
	}
	// The arbiter is asked after the locks, since a process may give its win back and then end.
	entries, err := keeper.Look(ctx, sorted(runs)...)
	var dead []arbiter.Lease
	for _, id := range sorted(entries) {
		if entry := entries[id]; entry.Run != nil && entry.Run.ID == runs[id] {
			dead = append(dead, arbiter.Lease{Task: id, Entry: entry})
		}
	}
	if err != nil || len(dead) == 0 {
		return err
	}
	return cl.endClaims(ctx, v, dead, "its process died")
}

func (cl *Clone) endClaims(ctx context.Context, v View, lapsed []arbiter.Lease, why string) error {
	var ended []task.Task
	err := cl.Write(ctx, func(tx *Tx) error {
		ended = nil
		for _, lease := range lapsed {
			if err := cl.lapse(tx, lease, why); err != nil {
				return err
			}
			t, err := tx.Find(lease.Task)
			if err != nil {
				return err
			}
			if t.ID != "" {
				ended = append(ended, t)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return cl.tell(ctx, v, ended)
}

// lapse ends one such claim, unless this clone knows how it ended, or does not know the task yet.
func (cl *Clone) lapse(tx *Tx, lease arbiter.Lease, why string) error {
	t, err := tx.Find(lease.Task)
	if err != nil || t.ID == "" || t.Marks.Compare(lease.Marks) > 0 {
		return err
	}
	t, err = tx.Learn(t, lease.Marks)
	if err != nil {
		return err
	}
	if lease.Run != nil && lease.Run.ID == t.Marks.Run {
		return cl.interrupt(tx, *lease.Run, why)
	}
	if t.Archived {
		return nil
	}
	t.Claim.Expires = tx.Facts.Now
	_, err = tx.Apply(t, task.Event{Action: task.ActionTick, Actor: task.System()})
	return err
}
