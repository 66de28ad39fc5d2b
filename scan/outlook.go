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

// Forecast gives the outlooks of tasks in one view of the board.
type Forecast struct {
	router router
	known  map[string]prospect
}

// NewForecast reads what all outlooks share.
func NewForecast(ctx context.Context, b *gitsync.Clone, v gitsync.View) (*Forecast, error) {
	r, err := budgetRouter(ctx, b, v)
	if err != nil {
		return nil, err
	}
	return &Forecast{r, map[string]prospect{}}, nil
}

// Of gives the outlook of an open task that has a schedule.
func (f *Forecast) Of(t task.Task) (Outlook, error) {
	r := f.router
	kind := fmt.Sprintln(t.Type, t.Assignee, t.Verify, t.ToolName, t.WorkIn)
	if _, asked := f.known[kind]; !asked {
		p, err := r.prospect(task.Task{Spec: t.Spec})
		if err != nil {
			return Outlook{}, err
		}
		f.known[kind] = p
	}
	o := Outlook{Task: t, prospect: f.known[kind], facts: r.Facts, zone: r.Policy.Zone}
	halting := []string{"backlog", "blocked", "in_review", "blockers", "quarantined", "expired", "unmerged", string(task.NeedsOwnKey)}
	_, wait := task.Ready(t, r.Facts)
	if wait != nil && slices.Contains(halting, wait.Code) {
		o.prospect = prospect{Wait: wait}
	}
	o.findNext()
	return o, nil
}

// Outlooks gives that of each open task that has a schedule.
func Outlooks(ctx context.Context, b *gitsync.Clone, v gitsync.View) ([]Outlook, error) {
	f, err := NewForecast(ctx, b, v)
	if err != nil {
		return nil, err
	}
	tasks, err := v.Scheduled()
	if err != nil {
		return nil, err
	}
	outlooks := make([]Outlook, len(tasks))
	for i, t := range tasks {
		outlooks[i], err = f.Of(t)
		if err != nil {
			return nil, err
		}
	}
	return outlooks, nil
}

func (r router) prospect(t task.Task) (prospect, error) {
	to, wait, err := r.route(t)
	switch {
	case err != nil:
		return prospect{}, err
	case t.Type == task.Plan, t.Type == task.ToolJob && wait == nil:
		wait, err = r.clonePaused()
		return prospect{Wait: wait}, err
	case wait != nil && t.Type != task.ToolJob && (wait.Code == codePerson || wait.Code == codeUnassigned):
		// It falls due all the same, for whoever takes it.
		return prospect{}, nil
	case wait != nil:
		return prospect{Wait: wait}, nil
	}
	var p prospect
	for _, name := range r.candidates(to) {
		wait, until, err := r.heldBack(name)
		if err != nil {
			return p, err
		}
		if wait == nil {
			p = prospect{}
			break
		}
		if p.Wait == nil || !until.IsZero() && (p.from.IsZero() || until.Before(p.from)) {
			p = prospect{Wait: wait, from: until}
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
	start, end := dayOf(at, o.zone)
	if o.DailyRuns == 0 {
		return end, end
	}
	after, left := start.Add(-time.Second), o.DailyRuns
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
