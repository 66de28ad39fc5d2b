package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// gate is the connection to the arbiter, made when it is first needed.
type gate struct {
	// given is a connection string that overrides the local settings.
	given string

	mu   sync.Mutex
	open *arbiter.Gate
	// to is the connection string and the board's name that open stands for.
	to [2]string
}

func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open != nil {
		g.open.Close()
	}
}

// Arbiter gives the gate of a board whose policy names one.
func (cl *Clone) Arbiter(p config.Policy) (_ *arbiter.Gate, err error) {
	local, err := cl.Local()
	if err != nil {
		return nil, err
	}
	g := &cl.gate
	to := [2]string{cmp.Or(g.given, local.Arbiter), p.Arbiter}
	if to[0] == "" {
		return nil, fmt.Errorf("%w: the policy names one, but this clone has no connection, so it claims nothing; set TASKBOARD_ARBITER, or `arbiter` in %s",
			arbiter.ErrUnreachable, cl.repo.Home("local.yaml"))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == nil || g.to != to {
		if g.open != nil {
			g.open.Close()
		}
		g.open, err = arbiter.Open(to[0], to[1])
		g.to = to
	}
	return g.open, err
}

// arbitratedClaim makes a claim at the arbiter and in the transaction. The
// arbiter commits first; if this process dies in between, the lease runs out.
func (cl *Clone) arbitratedClaim(ctx context.Context, tx *Tx, t task.Task, e task.Event) (change task.Change, err error) {
	gate, err := cl.Arbiter(tx.Policy)
	if err != nil {
		return change, err
	}
	err = gate.Claim(ctx, t.ID, func(known task.Marks) (lease arbiter.Lease, length time.Duration, err error) {
		if overtaken(t, known) {
			return lease, 0, task.Conflict("cannot claim %s: in another clone it is %s", t.ID, known.Status).
				WithRemedy(task.Remedy{Means: task.BySyncing, Effect: "brings that here"})
		}
		t, err = learn(tx, t, known)
		if err != nil {
			return lease, 0, err
		}
		change, err = tx.Step(t, e)
		if err != nil {
			return lease, 0, err
		}
		lease, length = arbiter.Lease{Marks: change.Task.Marks}, change.Task.Claim.Lease
		if e.Action == task.ActionStart {
			lease.Run, length = &change.Runs[len(change.Runs)-1], tx.Policy.Limits.RunLease
		}
		return lease, length, nil
	})
	if err == nil {
		proc.Step("arbiter.won")
		err = tx.SentToArbiter(change.Task)
	}
	return change, err
}

// Ahead gives the status that the arbiter knows for a task which another clone has overtaken, or "".
func (cl *Clone) Ahead(ctx context.Context, p config.Policy, t task.Task) (task.Status, error) {
	gate, err := cl.Arbiter(p)
	if err != nil {
		return "", err
	}
	known, err := gate.Marks(ctx, t.ID)
	if err != nil || !overtaken(t, known) {
		return "", err
	}
	return known.Status, nil
}

// overtaken reports whether t must wait for a sync, which brings another clone's
// result along with its state. Of a task that is free again, the arbiter knows all that is needed.
func overtaken(t task.Task, known task.Marks) bool {
	return t.Marks.Compare(known) < 0 && known.Status != task.Todo
}

// learn merges the arbiter's marks into a task, so that what another clone spent is spent here.
func learn(tx *Tx, t task.Task, known task.Marks) (task.Task, error) {
	merged := t.Marks.Merge(known)
	if known.Status == "" || merged == t.Marks {
		return t, nil
	}
	return tx.Save(t, t.WithMarks(merged, "", tx.Facts))
}

// tellArbiter passes on the changes of state that the arbiter has not heard.
func (cl *Clone) tellArbiter(ctx context.Context) error {
	untold, err := cl.store.Read().UnsentToArbiter()
	if err != nil || len(untold) == 0 {
		return err
	}
	v, err := cl.Import(ctx)
	if err != nil {
		return err
	}
	if v.Policy.Arbiter != "" {
		if err := cl.tell(ctx, v, untold); err != nil {
			return err
		}
	}
	return cl.store.Write(func(tx *store.Tx) error {
		for _, t := range untold {
			if err := tx.SentToArbiter(t); err != nil {
				return err
			}
		}
		return nil
	})
}

func (cl *Clone) tell(ctx context.Context, v View, tasks []task.Task) error {
	gate, err := cl.Arbiter(v.Policy)
	for i := 0; i < len(tasks) && err == nil; i++ {
		var left time.Duration
		if expires := tasks[i].Claim.Expires; expires.After(v.Facts.Now) {
			left = expires.Sub(v.Facts.Now)
		}
		err = gate.Tell(ctx, tasks[i].ID, tasks[i].Marks, left)
	}
	return err
}

// Arbitrate, on a board with an arbiter, tells it what it has not heard and
// ends the claims, of any clone, whose leases have run out there. While that
// fails, nothing can be claimed.
func (cl *Clone) Arbitrate(ctx context.Context, v View) error {
	if v.Policy.Arbiter == "" {
		return nil
	}
	gate, err := cl.Arbiter(v.Policy)
	if err = cmp.Or(err, cl.tellArbiter(ctx)); err != nil {
		return err
	}
	lapsed, err := gate.Lapsed(ctx, v.Policy.Limits.RunLease)
	if err != nil || len(lapsed) == 0 {
		return err
	}
	var ended []task.Task
	err = cl.Write(ctx, func(tx *Tx) error {
		for _, lease := range lapsed {
			if err := cl.lapse(tx, lease); err != nil {
				return err
			}
			if t, err := tx.Find(lease.Task); err != nil {
				return err
			} else if t.ID != "" {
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
func (cl *Clone) lapse(tx *Tx, lease arbiter.Lease) error {
	t, err := tx.Find(lease.Task)
	if err != nil || t.ID == "" || t.Marks.Compare(lease.Marks) > 0 {
		return err
	}
	t, err = learn(tx, t, lease.Marks)
	if err != nil {
		return err
	}
	if lease.Run != nil && lease.Run.ID == t.Marks.Run {
		return cl.interrupt(tx, *lease.Run, "its lease at the arbiter ran out")
	}
	if t.Archived {
		return nil
	}
	t.Claim.Expires = tx.Facts.Now
	_, err = tx.Step(t, task.Event{Action: task.ActionTick, Actor: task.System()})
	return err
}

// arbitrated applies an event on a board with an arbiter.
func (cl *Clone) arbitrated(ctx context.Context, tx *Tx, t task.Task, e task.Event) (task.Change, error) {
	pulled := t.Claim.Lease > 0
	switch {
	case e.Action == task.ActionClaim, e.Action == task.ActionStart, e.Action == task.ActionRenew && pulled:
		return cl.arbitratedClaim(ctx, tx, t, e)
	case e.Action == task.ActionDone && pulled:
		e.Elsewhere, _ = cl.Ahead(ctx, tx.Policy, t) // work is finished also when the arbiter cannot be reached
	}
	return tx.Step(t, e)
}
