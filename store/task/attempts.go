package task

import (
	"cmp"
	"fmt"
	"time"
)

// MostAttempts is the highest that max_attempts and limits.attempts may be.
const MostAttempts = 20

// The wait before another attempt doubles from the first to the longest.
const (
	firstRetryWait   = time.Minute
	longestRetryWait = time.Hour
)

// mostLimited is how many of a task's runs in a row may meet a limit. It is above
// mostRests, so that a limit which all tasks meet pauses the agent and fails no task.
const mostLimited = mostRests + 6

// countLimit counts the run that ends, and reports whether the task has met too many
// limits. The agent's own count cannot say that: any other task's success ends its row.
func (x *transition) countLimit() bool {
	t := &x.Task
	if x.e.Run.Outcome != Limited {
		t.Limited = 0
		return false
	}
	t.Limited = (t.Limited + 1) % mostLimited
	return t.Limited == 0
}

// AllowedAttempts is how many runs one occurrence may have.
func (s Spec) AllowedAttempts(f Facts) int { return cmp.Or(s.MaxAttempts, f.Attempts, 1) }

// mayHaveActed reports whether the run that ends is a follow-up's that may
// have done what was approved. Nothing but a person's reopening repeats that.
func (x *transition) mayHaveActed() bool { return x.Task.IsFollowUp() && !x.e.Unanswered }

// retry owes the task another run after one that did not succeed. It reports
// false, and changes nothing, if there is to be none.
func (x *transition) retry() bool {
	used, allowed := x.Task.Marks.Attempts+1, x.Task.AllowedAttempts(x.f)
	if used >= allowed || x.mayHaveActed() {
		return false
	}
	x.Action = actionRetry
	x.advance(Todo)
	m := &x.Task.Marks
	m.Again, m.Attempts, m.NotBefore = true, used, time.Time{}
	if x.e.CheckFailed && x.Task.InRepo() {
		m.KeptBy = x.f.Clone
	}
	if !x.e.CheckFailed {
		m.NotBefore = x.f.Now.Add(min(firstRetryWait<<(used-1), longestRetryWait))
	}
	return true
}

// exhausted ends the count of attempts, and adds to why the last run failed why no other follows.
func (x *transition) exhausted(why string) string {
	used := x.Task.Marks.Attempts + 1
	x.Task.Marks = x.Task.Marks.withoutAttempts()
	switch {
	case x.mayHaveActed() && used < x.Task.AllowedAttempts(x.f):
		return why + "; " + notRepeated
	case used > 1:
		return fmt.Sprintf("all %d attempts failed; the last: %s", used, why)
	}
	return why
}

func (m Marks) withoutAttempts() Marks {
	m.Attempts, m.Returns, m.KeptBy, m.NotBefore = 0, 0, "", time.Time{}
	return m
}

const notRepeated = "it was approved once and may have acted already, so it is not started again"

// backoff is the wait of a task whose next attempt is not due yet.
func (t Task) backoff(f Facts) *Wait {
	m := t.Marks
	why := fmt.Sprintf("attempt %d of %d failed, and the next is due at %s", m.Attempts, max(t.AllowedAttempts(f), m.Attempts+1), stamp(m.NotBefore))
	return t.waitUntil("not_due", why, ByRunning, "starts it now")
}

// attemptsRenewed reports whether a change gives back attempts that an occurrence still under way has used.
func attemptsRenewed(was, t Task) bool {
	running := was.Marks.Status == InProgress && t.Marks.Status == InProgress
	return t.Marks.Attempts < was.Marks.Attempts && (t.owed() || running)
}
