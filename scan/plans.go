package scan

import (
	"context"
	"errors"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// beginPlans turns the plans that are due into tasks, each in a transaction of its own.
func (s *scanner) beginPlans(ctx context.Context, r router) error {
	if s.picked != nil || r.PolicyFault != nil {
		return nil // a single scan begins only what was due at its start
	}
	plans, err := board.DuePlans(r.Reader, s.Filter, r.Facts)
	if err != nil || len(plans) == 0 {
		return err
	}
	paused, err := r.clonePaused()
	if err != nil {
		return err
	}
	for _, plan := range plans {
		if paused != nil {
			s.hold(plan, route{}, *paused)
			continue
		}
		if time.Now().Before(s.notBefore[plan.ID]) {
			continue
		}
		_, err := beginPlan(ctx, s.board, plan.ID, false)
		if err != nil && !errors.Is(err, task.ErrConflict) {
			return err
		}
		// A conflict says that another process or clone was quicker.
		if err != nil && s.board.Arbitrated(r.Policy) {
			s.notBefore[plan.ID] = time.Now().Add(lostFor)
			s.hold(plan, route{}, task.Wait{Code: codeArbiter, Why: err.Error(), Fix: syncFix})
		}
	}
	return nil
}

// beginPlan gives the one-off plan that is under way for the plan with this id.
func beginPlan(ctx context.Context, b *gitsync.Clone, id task.ID, force bool) (plan task.Task, err error) {
	err = b.Write(ctx, func(tx *gitsync.Tx) error {
		plan, err = tx.Find(id)
		if err != nil || plan.UnderWay() {
			return err
		}
		plan, err = tx.Begin(plan, force)
		return err
	})
	return plan, err
}

// RunPlan begins a plan now, outside its schedule, and runs its steps until none is due.
func RunPlan(ctx context.Context, b *gitsync.Clone, id task.ID) (Report, error) {
	v, err := b.Look(ctx)
	if err != nil {
		return Report{}, err
	}
	if err := b.Arbitrate(ctx, v); err != nil {
		return Report{}, err
	}
	plan, err := beginPlan(ctx, b, id, true)
	if err != nil {
		return Report{}, err
	}
	steps := store.Filter{IDs: []task.ID{}}
	for _, step := range plan.StepIDs() {
		steps.IDs = append(steps.IDs, step, task.FollowUp(step))
	}
	return Run(ctx, b, Options{Mode: Drain, Filter: steps})
}
