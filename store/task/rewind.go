package task

import "time"

// clockSlack is how far clocks may disagree before a schedule counts as ahead.
const clockSlack = time.Hour

// Reached is the time up to which an open, recurring task counts its
// occurrences as over. It is zero for any other task.
func (t Task) Reached() time.Time {
	if !t.When.Recurring() || t.Archived || t.Marks.Status.Closed() {
		return time.Time{}
	}
	if t.Since.Equal(t.Created) { // that is the file's own word
		return later(t.Marks.Used(), t.Passed)
	}
	return t.floor()
}

// Horizon is the latest time that a right clock can have reached.
func (f Facts) Horizon() time.Time { return f.Now.Add(clockSlack) }

// Ahead is the inbox entry of a task that a wrong clock has stopped. It is the zero value for any other.
func (t Task) Ahead(f Facts) Attention {
	if t.Marks.Status != Todo || !t.Reached().After(f.Horizon()) {
		return Attention{}
	}
	return Attention{
		Kind:    NeedsSchedule,
		Message: "its last run is in the future, at " + stamp(t.Reached()) + ", so a clock was or is wrong, and nothing runs until after that",
		Remedy:  t.Remedy(ByReopening, "resumes its schedule in every clone, from this machine's time"),
	}
}

// rewind gives back the occurrences that a wrong clock spent. Those up to now stay spent.
func (x *transition) rewind() {
	t := x.Task
	if !t.Reached().After(x.f.Horizon()) {
		return
	}
	m := t.Marks
	m.Rewinds, m.Spent = m.rewinds()+1, t.schedule().Last(x.f.Now)
	m.Floor, m.FloorRewinds = time.Time{}, 0
	x.Task = t.WithMarks(m, t.Reason, x.f)
	x.remark("Its schedule had reached %s by a wrong clock, and goes on from %s.", stamp(t.Reached()), stamp(x.f.Now))
}

// rewound drops what this clone alone remembers of the future.
func (t Task) rewound(now time.Time) Task {
	if t.Passed.After(now) {
		t.Passed = time.Time{}
	}
	if t.Since.After(now) && !t.Since.Equal(t.Created) {
		t.Since = now
	}
	return t
}
