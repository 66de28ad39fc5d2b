package task

import (
	"cmp"
	"fmt"
	"strings"
)

// BrakePrefix opens the reason of a task that a limit put in backlog.
const BrakePrefix = "brake: "

// DefaultRestarts is the limit on restarts where the policy sets none.
const DefaultRestarts = 8

// Braked reports whether a limit has put the task in backlog.
func (t Task) Braked() bool {
	return t.Marks.Status == Backlog && strings.HasPrefix(t.Reason, BrakePrefix)
}

// stopped also covers the pause after failures.
func (t Task) stopped() bool {
	return t.Braked() || t.Marks.Status == Blocked && t.Marks.Fails > 0 && t.When.Recurring()
}

// owed reports whether the task has a run ahead of it that no recurring schedule gives it.
func (t Task) owed() bool {
	if t.Marks.Status != Todo {
		return false
	}
	if t.When.Recurring() {
		return t.Marks.Again
	}
	_, due := t.Due()
	return due
}

// Restarted reports whether a change gives a task that has had a run another,
// for an agent. A loop over a fixed set of tasks must do this on every lap,
// whether it reopens, hands over, waits or reschedules. A loop that makes
// new tasks meets the limits on delegation.
func Restarted(was, t Task, people []string) bool {
	ran := !was.Marks.Spent.IsZero() || was.Former != nil || was.Marks.Status == Done
	return ran && (t.Type == Plan || !t.ForPerson(people)) && (t.owed() && !was.owed() || attemptsRenewed(was, t))
}

// count is the brake: it counts the event if an agent has restarted the task
// with it, and past the limit puts the task in backlog.
func (x *transition) count(was Task) {
	e, t := x.e, &x.Task
	switch {
	case e.Actor.Person, t.Marks.Status == InReview:
		t.Restarts, t.SelfScheduled = 0, false
		return
	case e.Unserved:
		return // the agent's rests are counted instead
	case e.Action == ActionBrake:
	case t.Marks.Attempts > was.Marks.Attempts, t.Marks.Returns > was.Marks.Returns:
		return // attempts and returns have their own limits
	case t.SelfScheduled && t.When.Recurring() && was.Marks.Status == InProgress && t.Marks.Status == Todo && !t.owed():
		// The next occurrence is a run that an agent has asked for.
	case t.SelfScheduled && x.Action == ActionRecur:
	case e.Actor == System(), !Restarted(was, *t, x.f.People):
		return
	case e.Action == ActionRelease && was.Marks.Run == "" && !x.handedOver():
		return // a puller has only put back what it took
	}
	if e.Afresh {
		t.Restarts = 0
	}
	t.Restarts++
	if limit := cmp.Or(x.f.Restarts, DefaultRestarts); t.Restarts > limit {
		x.decide(Backlog)
		t.Restarts = 0
		t.Reason = fmt.Sprintf("%sagents started it again more than %d times with no person in between", BrakePrefix, limit)
	}
}
