package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"taskboard/gitsync/arbiter"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
)

// gate is the connection to the arbiter, made when it is first needed.
type gate struct {
	// given is a connection string that overrides the local settings.
	given string

	mu   sync.Mutex
	open arbiter.Keeper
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

// Arbiter gives the keeper of a board whose policy names one.
func (cl *Clone) Arbiter(p config.Policy) (_ arbiter.Keeper, err error) {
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

// propose is one exchange with the arbiter, or none if there is nothing to propose.
func (cl *Clone) propose(ctx context.Context, p config.Policy, proposals []arbiter.Proposal) ([]arbiter.Answer, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	keeper, err := cl.Arbiter(p)
	if err != nil {
		return nil, err
	}
	return keeper.Propose(ctx, proposals)
}

func (cl *Clone) arbiterMarks(ctx context.Context, p config.Policy, id task.ID) (task.Marks, error) {
	keeper, err := cl.Arbiter(p)
	if err != nil {
		return task.Marks{}, err
	}
	return keeper.Marks(ctx, id)
}

// Ahead gives the status that the arbiter knows for a task which another clone has overtaken, or "".
func (cl *Clone) Ahead(ctx context.Context, p config.Policy, t task.Task) (task.Status, error) {
	known, err := cl.arbiterMarks(ctx, p, t.ID)
	if err != nil || !board.Overtaken(t, known) {
		return "", err
	}
	return known.Status, nil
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
	var reports []arbiter.Proposal
	for _, t := range tasks {
		left := max(0, t.Claim.Expires.Sub(v.Facts.Now))
		reports = append(reports, arbiter.Proposal{Kind: arbiter.Report, Task: t.ID, To: t.Marks, Lease: left})
	}
	_, err := cl.propose(ctx, v.Policy, reports)
	return err
}

// Arbitrate, on a board with an arbiter, tells it what it has not heard and
// ends the claims, of any clone, whose leases have run out there. While that
// fails, nothing can be claimed.
func (cl *Clone) Arbitrate(ctx context.Context, v View) error {
	if v.Policy.Arbiter == "" {
		return nil
	}
	keeper, err := cl.Arbiter(v.Policy)
	if err = cmp.Or(err, cl.tellArbiter(ctx)); err != nil {
		return err
	}
	lapsed, err := keeper.Lapsed(ctx, v.Policy.Limits.RunLease)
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
	t, err = tx.Learn(t, lease.Marks)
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
	_, err = tx.Apply(t, task.Event{Action: task.ActionTick, Actor: task.System()})
	return err
}
