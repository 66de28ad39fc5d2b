package task

import "time"

// Deadline is when the task expires, by `expires` or by `expires_after`. It is zero if it does not, or not yet.
func (t Task) Deadline() time.Time {
	counted := t.Marks.Deadline
	if t.ExpiresAfter == 0 || counted.IsZero() || !t.Expires.IsZero() && t.Expires.Before(counted) {
		return t.Expires
	}
	return counted
}

// AwaitsDeadline reports whether the task's time begins to run once it is ready.
func (t Task) AwaitsDeadline() bool {
	return t.ExpiresAfter > 0 && t.Marks.Deadline.IsZero() && !t.When.Recurring()
}

func (t Task) expired(f Facts) bool { return !t.Deadline().IsZero() && !f.Now.Before(t.Deadline()) }

// countDown fixes the deadline. It is kept in the marks, which never conflict, because each clone may do this at its own time.
func (x *transition) countDown() {
	x.Action = "ready"
	x.advance(Todo)
	x.Task.Marks.Deadline = x.f.Now.Add(x.Task.ExpiresAfter)
}
