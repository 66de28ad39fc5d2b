package scan

import (
	"context"
	"errors"
	"slices"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/store"
	"taskboard/store/task"
)

const (
	// maxTogether is how many claims share one exchange with the arbiter.
	maxTogether = 64
	// lostFor is how long a one-off that another clone has taken is not tried again.
	lostFor = 10 * time.Second
	syncFix = "`taskboard sync` brings that here"
)

// queue is one tick's way through the tasks that are due.
type queue struct {
	*scanner
	router router
	// lanes may still have work that can start, other than the tasks in except.
	lanes  []string
	except []task.ID
	// together is how many tasks are claimed in one transaction.
	together int

	// retry says that work waits for something that will send no signal.
	retry bool
	// overBudget lists the agents whose budgets may have held work back.
	overBudget []string
	// refused is why the arbiter holds back work that no other clone has.
	refused error
	// overtaken lists the lanes in which another clone has taken a task.
	overtaken []string
	// asked says that the arbiter has been asked about all that is due.
	asked bool
}

// drain starts all that can start, best first.
func (q *queue) drain(ctx context.Context) error {
	for ctx.Err() == nil {
		jobs, err := q.gather(ctx)
		if err != nil {
			releaseAll(jobs)
			return err
		}
		if len(jobs) == 0 {
			return nil
		}
		// A follow-up never starts without the arbiter, and must not keep back what does.
		followUps := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.due.IsFollowUp() })
		others := slices.DeleteFunc(jobs, func(j *job) bool { return j.due.IsFollowUp() })
		err = q.claim(ctx, followUps)
		if errors.Is(err, arbiter.ErrUnreachable) {
			q.refused, q.retry, err = err, true, nil
		}
		if err != nil {
			releaseAll(others)
			return err
		}
		if err := q.claim(ctx, others); err != nil {
			return err
		}
	}
	return nil
}

// claim starts reserved jobs, and takes note of those that do not start.
func (q *queue) claim(ctx context.Context, jobs []*job) error {
	if len(jobs) == 0 {
		return nil
	}
	results, err := q.start(ctx, q.router, jobs)
	if errors.Is(err, task.ErrConflict) {
		results = slices.Repeat([]claimed{{refusal: err}}, len(jobs))
	} else if err != nil {
		return err
	}
	lost := false
	for i, result := range results {
		if result.wait != nil {
			q.wait(jobs[i], *result.wait)
		}
		if result.refusal != nil && q.board.Arbitrated(q.router.Policy) {
			lost = true
			q.lose(jobs[i].due, result.refusal.Error())
		}
	}
	if !lost {
		return nil
	}
	return q.skipTaken(ctx)
}

// skipTaken passes over all that other clones have taken, in one exchange and not in one for each task.
func (q *queue) skipTaken(ctx context.Context) error {
	r := q.router
	if err := q.board.HeldBack(r.Policy); err != nil || q.asked {
		return err
	}
	q.asked = true
	due, err := r.DueAmong(q.Filter, q.lanes, r.Facts.Now, -1, q.except)
	if err != nil || len(due) == 0 {
		return err
	}
	ahead, err := q.board.Ahead(ctx, r.Policy, due...)
	for _, t := range due {
		if entry, found := ahead[t.ID]; found {
			q.except = append(q.except, t.ID)
			q.lose(t, "in another clone it is "+string(entry.Marks.Status))
		}
	}
	return err
}

// gather reserves the best tasks that can be claimed together.
func (q *queue) gather(ctx context.Context) (jobs []*job, err error) {
	var full []string
	for len(jobs) < q.together && ctx.Err() == nil {
		lanes := slices.DeleteFunc(slices.Clone(q.lanes), func(lane string) bool { return slices.Contains(full, lane) })
		if len(lanes) == 0 {
			break
		}
		due, err := q.router.DueAmong(q.Filter, lanes, q.router.Facts.Now, 1, q.except)
		if err != nil || len(due) == 0 {
			return jobs, err
		}
		t := due[0]
		if q.jobs[t.ID] != nil || q.picked != nil && !q.picked[t.ID] || q.refused != nil && t.IsFollowUp() {
			q.except = append(q.except, t.ID)
			continue
		}
		j, wait, err := q.reserve(ctx, q.router, t)
		switch {
		case err != nil:
			return jobs, err
		case wait == nil:
			jobs = append(jobs, j)
		case len(jobs) > 0:
			// A claim that loses frees its slot, so this task is looked at again after them.
			full = append(full, store.Lane(t))
			continue
		default:
			q.wait(j, *wait)
		}
		q.except = append(q.except, t.ID)
	}
	return jobs, nil
}

// lose notes that another clone was quicker, or knows more. That is said once for each assignee.
func (q *queue) lose(t task.Task, why string) {
	if !t.When.Recurring() {
		q.notBefore[t.ID] = time.Now().Add(lostFor)
		delete(q.picked, t.ID)
	}
	if !slices.Contains(q.overtaken, store.Lane(t)) {
		q.overtaken = append(q.overtaken, store.Lane(t))
		q.hold(t, route{}, task.Wait{Code: codeArbiter, Why: why, Fix: syncFix})
	}
}

// wait notes why a task does not start, and what follows for the others.
func (q *queue) wait(j *job, wait task.Wait) {
	q.hold(j.due, j.to, wait)
	q.retry = q.retry || wait.Code == codeBusy
	// A pool's wait has the code of only one member.
	if wait.Code == codeBudget || j.to.pool != "" && wait.Code != codeBusy && !inTask(wait.Code) {
		q.overBudget = append(q.overBudget, q.router.candidates(j.to)...)
	}
	// What holds up one task of an assignee holds up the rest, unless it lies in the task.
	lane := store.Lane(j.due)
	if !inTask(wait.Code) && lane != store.LaneTool && j.to.poll.Context == nil {
		q.lanes = slices.DeleteFunc(q.lanes, func(l string) bool { return l == lane })
	}
}
