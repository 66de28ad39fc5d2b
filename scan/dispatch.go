package scan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/arbiter"
	"taskboard/store"
	"taskboard/store/task"
)

// dispatch starts all that can start, best first. It reports whether work is
// waiting for something that will send no signal when it is out of the way.
func (s *scanner) dispatch(ctx context.Context, v gitsync.View) (retry bool, err error) {
	r, err := budgetRouter(ctx, s.board, v)
	if err != nil {
		return false, err
	}
	failure := s.board.Arbitrate(ctx, v)
	if failure != nil && s.only != "" {
		return false, failure
	}
	if failure != nil {
		return true, s.reportArbiter(ctx, v, failure)
	}
	if err := s.reportPolledElsewhere(ctx, r); err != nil {
		return false, err
	}
	if s.only != "" {
		return false, s.dispatchOnly(ctx, r)
	}
	except, err := s.passOver(ctx, v)
	if err != nil {
		return false, err
	}
	q, err := s.startDue(ctx, r, except)
	if errors.Is(err, arbiter.ErrUnreachable) {
		return true, s.reportArbiter(ctx, v, err)
	}
	if err != nil {
		return false, err
	}
	if err := s.reportArbiter(ctx, v, cmp.Or(q.refused, s.board.HeldBack(v.Policy))); err != nil {
		return false, err
	}
	return q.retry, s.reportBudgets(ctx, r, q.overBudget)
}

// startDue begins the plans that are due, and starts the other tasks but for those in except.
func (s *scanner) startDue(ctx context.Context, r router, except []task.ID) (*queue, error) {
	if err := s.beginPlans(ctx, r); err != nil {
		return nil, err
	}
	lanes, err := agentLanes(r.View)
	if err != nil {
		return nil, err
	}
	if err := s.pickOnce(r, lanes); err != nil {
		return nil, err
	}
	maps.DeleteFunc(s.notBefore, func(_ task.ID, at time.Time) bool { return time.Now().After(at) })
	except = slices.AppendSeq(except, maps.Keys(s.notBefore))

	q := &queue{scanner: s, router: r, lanes: lanes, except: except, together: 1}
	if s.board.Arbitrated(r.Policy) {
		q.together = maxTogether
	}
	return q, q.drain(ctx)
}

// agentLanes lists the lanes that are not people's.
func agentLanes(v gitsync.View) ([]string, error) {
	lanes, err := v.Lanes()
	return slices.DeleteFunc(lanes, func(lane string) bool { return store.PersonLane(lane, v.Facts.People) }), err
}

// passOver records the occurrences that are skipped or missed, and lists the tasks that are due but not ready.
func (s *scanner) passOver(ctx context.Context, v gitsync.View) (unready []task.ID, err error) {
	skippable, err := v.DueMaySkip(v.Facts.Now)
	if err != nil {
		return nil, err
	}
	skippable = slices.DeleteFunc(skippable, func(t task.Task) bool {
		_, wait := task.Ready(t, v.Facts)
		if wait != nil {
			unready = append(unready, t.ID)
		}
		return wait == nil
	})
	return unready, skip(ctx, s.board, v, skippable)
}

// pickOnce fixes, at the first tick of a single scan, which tasks it will run.
func (s *scanner) pickOnce(r router, lanes []string) error {
	if s.Mode != Once || s.picked != nil {
		return nil
	}
	s.picked = map[task.ID]bool{}
	for _, lane := range lanes {
		// Of a lane whose agent is unknown, the first task is enough to say so.
		limit := -1
		_, wait, _ := r.route(task.Task{Spec: task.Spec{Assignee: task.Assignee(lane)}})
		if wait != nil && lane != store.LaneTool {
			limit = 1
		}
		due, err := r.DueAmong(s.Filter, []string{lane}, r.Facts.Now, limit, nil)
		if err != nil {
			return err
		}
		for _, t := range due {
			s.picked[t.ID] = true
		}
	}
	return nil
}

// dispatchOnly starts the one task of RunTask, and gives what that waits for as an error.
func (s *scanner) dispatchOnly(ctx context.Context, r router) error {
	if !s.picked[s.only] {
		return nil
	}
	t, err := r.Find(s.only)
	if err != nil {
		return err
	}
	j, wait, err := s.reserve(ctx, r, t)
	if wait == nil && err == nil {
		results, failure := s.start(ctx, r, []*job{j})
		if failure != nil {
			return failure
		}
		wait, err = results[0].wait, results[0].refusal
	}
	if wait != nil {
		return task.Conflict("cannot run %s: %s", t.ID, wait)
	}
	return err
}

// hold says, once, why a task that is due does not start.
func (s *scanner) hold(t task.Task, to route, wait task.Wait) {
	if wait.Code == codeBusy && (s.Mode == Serve || len(s.jobs) > 0) {
		return
	}
	if wait.Code == codeStopped && s.keeper(t.WorkIn).busy {
		return // the repository may be found mended
	}
	s.complain(string(t.ID)+" is not started", "reason", wait.String())
	if s.Mode != Serve && !slices.ContainsFunc(s.report.Held, func(v Verdict) bool { return v.ID == t.ID }) {
		s.report.Held = append(s.report.Held, Verdict{ID: t.ID, Title: t.Title, Ready: true, Agent: to.name, Wait: wait, Warnings: []string{}})
	}
}
