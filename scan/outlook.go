package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// Outlook is what will come of a task's schedule in this clone, if nobody steps in.
type Outlook struct {
	Task task.Task
	// Next is zero if no run is to come.
	Next time.Time
	prospect
	facts task.Facts
	zone  *time.Location
}

// prospect is the part of an outlook that tasks with the same assignee and tools share.
type prospect struct {
	// Wait says why runs are left out. It holds until from or, if that is zero, until someone acts.
	Wait *task.Wait
	from time.Time
	// DailyRuns is the agent's budget of runs, or 0.
	DailyRuns int
	usedRuns  int
}

// Outlooks gives that of each open task that has a schedule.
func Outlooks(ctx context.Context, b *gitsync.Clone, v gitsync.View) ([]Outlook, error) {
	r, err := budgetRouter(ctx, b, v)
	if err != nil {
		return nil, err
	}
	tasks, err := v.Scheduled()
	if err != nil {
		return nil, err
	}
	halting := []string{"backlog", "blocked", "in_review", "blockers", "quarantined", "expired", "unmerged", string(task.NeedsOwnKey)}
	outlooks, known := make([]Outlook, len(tasks)), map[string]prospect{}
	for i, t := range tasks {
		kind := fmt.Sprintln(t.Type, t.Assignee, t.Verify, t.ToolName, t.WorkIn)
		if _, asked := known[kind]; !asked {
			known[kind], err = r.prospect(task.Task{Spec: t.Spec})
			if err != nil {
				return nil, err
			}
		}
		o := Outlook{Task: t, prospect: known[kind], facts: v.Facts, zone: v.Policy.Zone}
		_, wait := task.Ready(t, v.Facts)
		if wait != nil && slices.Contains(halting, wait.Code) {
			o.prospect = prospect{Wait: wait}
		}
		o.findNext()
		outlooks[i] = o
	}
	return outlooks, nil
}

func (r router) prospect(t task.Task) (prospect, error) {
	to, wait, err := r.route(t)
	switch {
	case err != nil:
		return prospect{}, err
	case t.Type == task.Plan, t.Type == task.ToolJob && wait == nil:
		wait, err = r.pollsHeldBack()
		return prospect{Wait: wait}, err
	case wait != nil && t.Type != task.ToolJob && (wait.Code == codePerson || wait.Code == codeUnassigned):
		// It falls due all the same, for whoever takes it.
		return prospect{}, nil
	case wait != nil:
		return prospect{Wait: wait}, nil
	}
	var p prospect
	for _, name := range r.candidates(to) {
		s, err := r.standing(name)
		if err != nil {
			return p, err
		}
		if s.Ready() {
			p = prospect{}
			break
		}
		if p.Wait == nil || !s.Until.IsZero() && (p.from.IsZero() || s.Until.Before(p.from)) {
			p = prospect{Wait: &task.Wait{Code: s.State, Why: s.Reason, Fix: s.Fix, Remedy: s.Remedy}, from: s.Until}
		}
	}
	if to.pool != "" || to.agent.Budget().Runs == 0 {
		return p, nil
	}
	used, err := r.usedToday(to.name)
	p.DailyRuns, p.usedRuns = to.agent.Budget().Runs, used.Runs
	return p, err
}

func (o *Outlook) findNext() {
	if o.Wait != nil && o.from.IsZero() {
		return
	}
	t := o.Task
	o.Next = cmp.Or(t.Upcoming(o.facts, o.facts.Now, 1)...)
	_, unready := task.Ready(t, o.facts)
	heldBack := o.Wait != nil && (unready == nil || !o.Next.IsZero() && o.Next.Before(o.from))
	switch {
	case heldBack && t.MaySkip():
		o.Next = cmp.Or(t.Upcoming(o.facts, o.from.Add(-time.Second), 1)...)
	case heldBack:
		o.Next = o.from
	}
	if o.expiredAt(o.Next) {
		o.Next, o.Wait = time.Time{}, &task.Wait{Code: "expired", Why: "it expires at " + t.Deadline().Format(time.RFC3339) + ", before its next run"}
	}
}

func (o Outlook) expiredAt(at time.Time) bool {
	return !o.Task.Deadline().IsZero() && !at.Before(o.Task.Deadline())
}

// Sample gives the runs from Next to before until, thinned so that no two are closer than apart.
// The budget of runs counts as if the agent had no other task.
func (o Outlook) Sample(until time.Time, apart time.Duration) (times []time.Time) {
	if o.Next.IsZero() || !o.Next.Before(until) {
		return nil
	}
	times = []time.Time{o.Next}
	var dayEnd, last time.Time
	for _, at := range o.Task.Sample(o.facts, until, apart) {
		if !at.Before(dayEnd) {
			dayEnd, last = o.affordable(at)
		}
		if at.After(o.Next) && !at.After(last) && !o.expiredAt(at) {
			times = append(times, at)
		}
	}
	return times
}

// affordable gives the end of the day that a time is in, and until when on that day the budget of runs lasts.
func (o Outlook) affordable(at time.Time) (end, last time.Time) {
	year, month, day := at.In(o.zone).Date()
	after := schedule.Instant(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), o.zone).Add(-time.Second)
	end = schedule.Instant(time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC), o.zone)
	if o.DailyRuns == 0 {
		return end, end
	}
	left := o.DailyRuns
	if after.Before(o.facts.Now) {
		after, left = o.facts.Now, left-o.usedRuns
	}
	if left <= 0 {
		return end, after
	}
	s, err := schedule.Parse(o.Task.When, o.Task.Created)
	if err != nil || s.Count(after, end) <= left {
		return end, end
	}
	return end, slices.MaxFunc(append(o.Task.Upcoming(o.facts, after, left), after), time.Time.Compare)
}
