package task

import (
	"cmp"
	"fmt"
	"time"

	"taskboard/store/market"
	"taskboard/store/schedule"
)

// Turn is the occurrence that a ready task would use.
type Turn struct {
	// Planned is zero for a run outside a schedule.
	Planned time.Time
	// Poll says that a tool job's tool runs next, not its agent.
	Poll bool
}

// schedule is nil for a task without one. The validator has accepted it.
func (s Spec) schedule() *schedule.Schedule {
	if s.When.IsZero() {
		return nil
	}
	parsed, _ := schedule.Parse(s.When, s.Created)
	return parsed
}

// calendar is nil for a task that runs whether or not a market is open.
func (s Spec) calendar(f Facts) *market.Calendar {
	if !s.OnlyWhenMarketOpen {
		return nil
	}
	calendar, _ := f.Markets.Get(cmp.Or(s.Market, f.Market))
	return calendar
}

// floor is the time after which occurrences are unspent.
func (t Task) floor() time.Time {
	since := t.Since
	if t.When.Kind == schedule.At {
		since = since.Add(-time.Second)
	}
	return later(later(t.Marks.Used(), t.Passed), since)
}

// Due gives the time from which the task has an occurrence to use: the zero
// time for at once, and false if it has none left.
func (t Task) Due() (time.Time, bool) {
	s := t.schedule()
	switch {
	case t.Marks.Again && !t.Marks.NotBefore.IsZero() && (s == nil || t.When.Recurring()):
		return t.Marks.NotBefore, true
	case s == nil:
		return time.Time{}, t.Marks.Spent.IsZero() || t.Marks.Again
	case t.Marks.Again && !t.When.Recurring():
		return later(s.Next(t.floor()), t.Marks.NotBefore), true
	case t.Marks.Again || t.Woken:
		return time.Time{}, true
	}
	next := s.Next(t.floor())
	return next, !next.IsZero()
}

// Upcoming gives up to n unspent occurrences of the task after a time.
func (t Task) Upcoming(f Facts, after time.Time, n int) []time.Time {
	s := t.schedule()
	if s == nil {
		return []time.Time{}
	}
	return preview(s, t.calendar(f), later(after, t.Marks.Used()), n)
}

// Sample gives the task's unspent occurrences from now to before until, thinned so that no two are closer than apart.
func (t Task) Sample(f Facts, until time.Time, apart time.Duration) (times []time.Time) {
	s, c := t.schedule(), t.calendar(f)
	for next := t.Upcoming(f, f.Now, 1); len(next) > 0 && next[0].Before(until); {
		times = append(times, next[0])
		next = preview(s, c, next[0].Add(max(apart-time.Second, 0)), 1)
	}
	return times
}

// preview gives up to n occurrences after a time, leaving out those at which
// the market, if there is one, is closed. It gives up after 2,000 closed
// stretches in a row, which is more than five years of days.
func preview(s *schedule.Schedule, c *market.Calendar, after time.Time, n int) []time.Time {
	times := []time.Time{}
	for closed := 0; len(times) < n && closed < 2000; {
		next := s.Next(after)
		if next.IsZero() {
			break
		}
		after = next
		if c == nil || c.IsOpen(next) {
			times, closed = append(times, next), 0
		} else {
			after, closed = later(next, c.NextOpen(next).Add(-time.Second)), closed+1
		}
	}
	return times
}

// turn is Ready or, with force, a turn outside the schedule, which starts a round.
func (x *transition) turn(force bool) (Turn, *Wait) {
	t := x.Task
	turn, w := Ready(t, x.f)
	if !force || t.Woken || w == nil && (turn.Planned.IsZero() || !t.When.Recurring()) {
		return turn, w
	}
	w = t.unavailable(x.f)
	if w != nil {
		return turn, w
	}
	x.Task.Marks.Round++
	if due, ok := t.Due(); ok && t.When.Kind == schedule.At {
		x.Task.Passed = later(t.Passed, due) // its one run is now, not then
	}
	return Turn{}, nil
}

// spend uses up the turn, and with it every earlier occurrence.
func (x *transition) spend(turn Turn) {
	x.missBefore(turn)
	m := &x.Task.Marks
	switch {
	case !turn.Planned.IsZero():
		m.Spent, m.Rewinds = later(m.Used(), turn.Planned), m.rewinds()
	case x.Task.When.IsZero():
		m.Spent, m.Rewinds = later(m.Used(), x.f.Now), m.rewinds()
	}
	*m = m.Merge(*m) // drops a Floor that Spent has reached
	if !m.Again {
		m.Attempts, m.Returns, m.KeptBy = 0, 0, ""
	}
	m.Again, m.NotBefore = false, time.Time{}
}

// skip puts on record the occurrences that are over and will not run.
func (x *transition) skip() {
	turn, w := Ready(x.Task, x.f)
	switch {
	case w == nil && x.e.Copies >= MostCopies:
		x.skipForCopies(turn)
	case w == nil:
		x.missBefore(turn)
	case w.Code == "missed":
		x.miss(turn.Planned)
	default:
		x.skipTurn(turn, w.Why)
	}
}

// skipTurn records that a planned turn gets no run.
func (x *transition) skipTurn(turn Turn, why string) {
	if turn.Planned.IsZero() {
		return
	}
	x.missBefore(turn)
	x.record(Skipped, turn.Planned, why)
	x.Task.Passed = turn.Planned
}

// missBefore records the unspent occurrences before a planned turn.
func (x *transition) missBefore(turn Turn) {
	if !turn.Planned.IsZero() {
		x.miss(turn.Planned.Add(-time.Second))
	}
}

// miss reports the unspent occurrences up to a time as one record.
func (x *transition) miss(until time.Time) {
	t := x.Task
	s := t.schedule()
	if s == nil || !until.After(t.floor()) {
		return
	}
	n := s.Count(t.floor(), until)
	if n == 0 {
		return
	}
	first, last := s.Next(t.floor()), s.Last(until)
	detail := fmt.Sprintf("%d occurrences were missed, from %s to %s", n, stamp(first), stamp(last))
	if n == 1 {
		detail = "1 occurrence was missed"
	}
	x.record(Missed, first, detail)
	x.Task.Passed = last
}

// record notes an occurrence that gets no run. A tool job's cursor covers its gaps, so it has no records.
func (x *transition) record(outcome Outcome, planned time.Time, detail string) {
	if t := x.Task; t.Type != ToolJob {
		x.Runs = append(x.Runs, Run{
			Task: t.ID, Agent: t.Assignee.Name(), Clone: x.f.Clone, Occurrence: stamp(planned),
			Outcome: outcome, Started: x.f.Now, Ended: x.f.Now, Detail: detail,
		})
	}
}

// Redefine returns the task with a new definition. Nothing is made up from
// before a change of schedule.
func (t Task) Redefine(s Spec, now time.Time) Task {
	switch {
	case t.Since.IsZero() && !s.Created.IsZero():
		t.Since = s.Created
	case t.Since.IsZero() && s.When.Recurring() && !t.Marks.Spent.IsZero():
		t.Since = t.Marks.Spent
	case t.Since.IsZero() || s.When != t.When:
		t.Since = now
	}
	t.Spec = s
	return t
}

// Rescheduled returns the task with marks that fit a schedule which has just
// replaced `old`. The clone in which the change is made calls it, once.
func (t Task) Rescheduled(old schedule.When, now time.Time) Task {
	if old == t.When {
		return t
	}
	// Only a task with no schedule needs to be owed the run that it has not had yet.
	owed := t.When.IsZero() && !t.Marks.Spent.IsZero()
	if t.Marks.Status == Todo && old.Recurring() != t.When.Recurring() && t.Marks.Again != owed {
		t.Marks.Again, t.Marks.Step = owed, t.Marks.Step+1
	}
	return t.startingAt(now)
}

// startingAt spends the occurrences before now. Since says the same, but only marks reach other clones.
func (t Task) startingAt(now time.Time) Task {
	if s := t.schedule(); s != nil {
		if last := s.Last(now.Add(-time.Second)); last.After(later(t.Marks.Used(), t.Created)) {
			t.Marks.Floor = last
		}
	}
	return t
}
