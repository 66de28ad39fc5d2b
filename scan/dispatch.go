package scan

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
)

// maxPolls is how many tools are polled at once.
const maxPolls = 8

// dispatch starts all that can start, best first. It reports whether work is
// waiting for something that will send no signal when it is out of the way.
func (s *scanner) dispatch(ctx context.Context, v gitsync.View) (retry bool, err error) {
	r, err := budgetRouter(ctx, s.board, v)
	if err != nil {
		return false, err
	}
	reachable, err := s.arbitrate(ctx, v)
	if !reachable || err != nil {
		return true, err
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
	lanes, err := agentLanes(v)
	if err != nil {
		return false, err
	}
	if err := s.pickOnce(r, lanes); err != nil {
		return false, err
	}

	maps.DeleteFunc(s.notBefore, func(_ task.ID, at time.Time) bool { return time.Now().After(at) })
	except = slices.AppendSeq(except, maps.Keys(s.notBefore))

	var braked []string
	for len(lanes) > 0 && ctx.Err() == nil {
		due, err := v.DueIn(lanes, v.Facts.Now, 1, except)
		if err != nil {
			return false, err
		}
		if len(due) == 0 {
			break
		}
		t := due[0]
		except = append(except, t.ID)
		if s.jobs[t.ID] != nil || s.picked != nil && !s.picked[t.ID] {
			continue
		}
		to, wait, err := s.start(ctx, r, t)
		if errors.Is(err, task.ErrConflict) {
			// Another process or clone was quicker, or knows more.
			if v.Policy.Arbiter != "" && !t.When.Recurring() {
				s.notBefore[t.ID] = time.Now().Add(lostFor)
			}
			continue
		}
		if errors.Is(err, arbiter.ErrUnreachable) {
			s.complain("no agent is started", "cause", err)
			return true, nil
		}
		if err != nil {
			return false, err
		}
		if wait == nil {
			continue
		}
		s.hold(t, to, *wait)
		retry = retry || wait.Code == codeBusy
		// A pool's wait has the code of only one member.
		if wait.Code == codeBudget || to.pool != "" && wait.Code != codeBusy && wait.Code != codeTool {
			braked = append(braked, r.candidates(to)...)
		}
		// What holds up one task of an assignee holds up the rest, unless it lies in the task.
		lane := store.Lane(t)
		if wait.Code != codeTool && lane != store.LaneTool && to.poll.Context == nil {
			lanes = slices.DeleteFunc(lanes, func(l string) bool { return l == lane })
		}
	}
	return retry, s.brakes(ctx, r, braked)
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
		due, err := r.DueIn([]string{lane}, r.Facts.Now, limit, nil)
		if err != nil {
			return err
		}
		for _, t := range due {
			s.picked[t.ID] = true
		}
	}
	return nil
}

func (s *scanner) dispatchOnly(ctx context.Context, r router) error {
	if !s.picked[s.only] {
		return nil
	}
	t, err := r.Find(s.only)
	if err != nil {
		return err
	}
	_, wait, err := s.start(ctx, r, t)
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
	s.complain(string(t.ID)+" is not started", "reason", wait.String())
	if s.Mode != Serve && !slices.ContainsFunc(s.report.Held, func(v Verdict) bool { return v.ID == t.ID }) {
		s.report.Held = append(s.report.Held, Verdict{ID: t.ID, Title: t.Title, Ready: true, Agent: to.name, Wait: wait, Warnings: []string{}})
	}
}

// start begins a task's poll or run, or says what it waits for.
func (s *scanner) start(ctx context.Context, r router, t task.Task) (route, *task.Wait, error) {
	if r.PolicyFault != nil {
		return route{}, &task.Wait{Code: "policy", Why: r.PolicyFault.Error()}, nil
	}
	to, wait, err := r.route(t)
	if err == nil && (to.pool != "" || wait != nil && wait.Code == codeAgent) {
		err = r.pauseMissing(to)
	}
	if err == nil && wait == nil && store.Lane(t) == store.LaneTool {
		wait, err = r.pollsHeldBack()
	}
	if wait != nil || err != nil {
		return to, wait, err
	}
	j := &job{scanner: s, task: t, to: to, tools: r.local.Tools, policy: r.Policy, began: time.Now()}
	work := j.runAgent
	if store.Lane(t) == store.LaneTool {
		work = j.runTool
		wait, err = j.claimPoll(ctx)
	} else {
		wait, err = j.claimRun(ctx, r)
	}
	if wait != nil || err != nil {
		j.release()
		return to, to.explain(wait), err
	}
	delete(s.picked, t.ID)
	s.jobs[t.ID] = j
	ctx, j.stop = context.WithCancelCause(ctx)
	go func() {
		defer j.stop(nil)
		work(ctx)
		j.release()
		s.ended <- j
	}()
	return to, nil, nil
}

// firstFree takes one of the locks, or returns nil if all are held.
func firstFree(paths ...string) (*proc.Lock, error) {
	for _, path := range paths {
		lock, err := proc.TryLock(path)
		if !errors.Is(err, proc.ErrHeld) {
			return lock, err
		}
	}
	return nil, nil
}

// brakes keeps one inbox entry for each agent whose budget has held work back, while the budget is used up.
func (s *scanner) brakes(ctx context.Context, r router, braked []string) error {
	alerts, err := r.Alerts(r.Facts.Now)
	if err != nil {
		return err
	}
	for _, a := range alerts {
		if a.Kind == task.NeedsBrake {
			braked = append(braked, a.Subject[1:])
		}
	}
	for _, name := range braked {
		alert := store.Alert{Attention: task.Attention{Kind: task.NeedsBrake}, Subject: "@" + name}
		wait, err := r.budget(name)
		if err != nil {
			return err
		}
		if wait != nil {
			alert.Message = wait.String()
			_, alert.Until = r.today()
		}
		if err := s.setAlert(ctx, r.View, alert); err != nil {
			return err
		}
	}
	return nil
}
