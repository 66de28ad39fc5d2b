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

// awaitSteps is how long after a plan's time it is no news that another clone has its steps.
const awaitSteps = 10 * time.Minute

// beginPlans turns the plans that are due into tasks, each in a transaction of its own.
func (s *scanner) beginPlans(ctx context.Context, r router) error {
	if s.picked != nil || r.PolicyFault != nil {
		return nil // a single scan begins only what was due at its start
	}
	plans, err := board.DuePlans(r.Reader, s.Filter, r.Facts)
	if err != nil || len(plans) == 0 {
		return err
	}
	paused, err := r.pollsHeldBack()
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
		_, err := begin(ctx, s.board, plan.ID, false)
		if errors.Is(err, task.ErrConflict) {
			err = s.passOverPlan(ctx, plan, r, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// passOverPlan notes that another process or clone was quicker. A beginning has no lease,
// so the inbox says if that of a one-off is long in arriving.
func (s *scanner) passOverPlan(ctx context.Context, plan task.Task, r router, refusal error) error {
	if !s.board.Arbitrated(r.Policy) {
		return nil
	}
	s.notBefore[plan.ID] = time.Now().Add(lostFor)
	s.hold(plan, route{}, task.Wait{Code: codeArbiter, Why: refusal.Error(), Fix: syncFix})
	due, _ := plan.Due()
	if plan.When.Recurring() || min(r.Facts.Now.Sub(due), r.Facts.Now.Sub(plan.Since)) < awaitSteps {
		return nil
	}
	return s.setAlert(ctx, r.View, gitsync.BegunElsewhereAlert(plan))
}

// begin gives the one-off plan that is under way for the plan with this id.
func begin(ctx context.Context, b *gitsync.Clone, id task.ID, force bool) (plan task.Task, err error) {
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
	plan, err := begin(ctx, b, id, true)
	if err != nil {
		return Report{}, err
	}
	steps := store.Filter{IDs: []task.ID{}}
	for _, step := range plan.StepIDs() {
		steps.IDs = append(steps.IDs, step, task.FollowUp(step))
	}
	return Run(ctx, b, Options{Mode: Drain, Filter: steps})
}
