package task

import (
	"cmp"
	"fmt"
	"time"
)

// lateAfter is how long past its planned time an occurrence counts as missed
// for a task with catchUp: false.
const lateAfter = 5 * time.Minute

// MaySkip reports whether the task can be due and still not ready, because of
// its market or because it does not catch up.
func (s Spec) MaySkip() bool { return s.OnlyWhenMarketOpen || !s.CatchUp && !s.When.IsZero() }

// Ready is the one rule for whether a task may be claimed or dispatched now.
// It gives the occurrence to use or, if the second result is not nil, the reason why not.
func Ready(t Task, f Facts) (Turn, *Wait) {
	if w := t.unavailable(f); w != nil {
		return Turn{}, w
	}
	due, ok := t.Due()
	switch {
	case !ok:
		return Turn{}, t.waitUntil("spent", t.spentBecause(), ByRestarting, "starts it")
	case due.After(f.Now) && due.Equal(t.Marks.NotBefore):
		return Turn{}, t.backoff(f)
	case due.After(f.Now):
		return Turn{}, t.waitUntil("not_due", "it is next due at "+stamp(due), ByRunning, "starts it now")
	}

	var turn Turn
	if s := t.schedule(); s != nil && !t.Woken {
		if latest := s.Last(f.Now); latest.After(t.floor()) {
			turn.Planned = latest
		}
	}
	owed := t.Marks.Again || t.Woken
	turn.Poll = t.Type == ToolJob && !owed
	if t.Woken {
		return Turn{Planned: t.Passed}, nil
	}
	if c := t.calendar(f); c != nil {
		if !c.IsOpen(f.Now) {
			return turn, wait("market_closed", c.Name()+" is closed", "it opens at "+stamp(c.NextOpen(f.Now)))
		}
		if !owed && !turn.Planned.IsZero() && !c.IsOpen(turn.Planned) {
			return turn, wait("market_closed", c.Name()+" was closed at "+stamp(turn.Planned), "that occurrence is skipped")
		}
	}
	if !owed && !t.CatchUp && !turn.Planned.IsZero() && f.Now.Sub(turn.Planned) > lateAfter {
		return turn, wait("missed", "it missed "+stamp(turn.Planned), "catchUp is false, so that is not made up")
	}
	return turn, nil
}

// unavailable is the part of Ready that also binds a run outside the schedule.
func (t Task) unavailable(f Facts) *Wait {
	status := string(t.Marks.Status)
	switch {
	case t.Archived:
		return wait("archived", "its file was deleted", "restore the file with git to bring it back")
	case t.Fault != "":
		return wait("quarantined", "it is quarantined: "+t.Fault, "")
	case t.Marks.Status == Backlog:
		return t.waitUntil(status, cmp.Or(t.Reason, "it rests in backlog"), ByReopening, "releases it")
	case t.Marks.WaitsToLand():
		return t.awaitingLanding(f)
	case t.Marks.Status == InProgress && t.Marks.Clone != "" && t.Marks.Clone != f.Clone:
		return t.waitUntil(status, t.whoHolds()+"; only that clone ends the claim", ByReopening, "by a person frees the task if that clone is gone")
	case t.Marks.Status == InProgress:
		return wait(status, t.whoHolds(), "")
	case t.Marks.Status == InReview:
		return t.waitUntil(status, "it waits for a person's decision", ByDeciding, "gives it")
	case t.Marks.Status == Blocked:
		return t.waitUntil(status, "it is blocked: "+cmp.Or(t.Reason, "no reason was given"), ByReopening, "frees it")
	case t.Marks.Status.Closed():
		return t.waitUntil(status, "it is "+status, ByReopening, "starts a new round")
	case t.Unmerged != "":
		return t.unmergedWait()
	case t.PolledElsewhere(f):
		return t.pollerWait()
	case t.KeptElsewhere(f) != nil:
		return t.KeptElsewhere(f)
	case len(t.Foreign) > 0:
		return wait(string(NeedsOwnKey), t.foreignKeys(), "")
	case t.OpenBlockers > 0:
		return t.waitUntil("blockers", t.blockersOpen(), ByAskingWhy, "says more")
	case t.Running:
		return wait("running", "its previous run has not ended yet", "")
	case t.expired(f):
		return wait("expired", "it expired at "+stamp(t.Deadline()), "")
	}
	return nil
}

func (t Task) unmergedWait() *Wait {
	return t.waitUntil("unmerged", t.Unmerged+" has changed it, and sync cannot merge that yet", BySyncing, "says what is in the way")
}

func (t Task) blockersOpen() string {
	if t.OpenBlockers == 1 {
		return "it has an open blocker"
	}
	return fmt.Sprintf("it has %d open blockers", t.OpenBlockers)
}

func (t Task) whoHolds() string {
	switch {
	case t.Marks.WaitsToLand():
		return "its work waits to land in " + t.WorkIn
	case t.UnderWay():
		return "its steps are under way"
	case t.Marks.Holder == "":
		return "it was set to in_progress by hand"
	case t.Marks.Run != "":
		return fmt.Sprintf("it is held by %s in run %s", t.Marks.Holder, t.Marks.Run)
	case t.Claim.Expires.IsZero():
		return fmt.Sprintf("it is held by %s in clone %s", t.Marks.Holder, t.Marks.Clone)
	}
	return fmt.Sprintf("it is held by %s until %s", t.Marks.Holder, stamp(t.Claim.Expires))
}

// spentBecause explains a one-off in todo that has no occurrence left.
func (t Task) spentBecause() string {
	s := t.schedule()
	switch {
	case s == nil:
	case !t.Passed.IsZero() && t.Marks.Spent.IsZero() && t.Former == nil:
		return "its time, " + stamp(t.Passed) + ", was skipped or missed"
	case t.Marks.Spent.IsZero() && t.Former == nil:
		return fmt.Sprintf("it can never run: its time, %s, is before it was created or scheduled", stamp(s.Next(time.Time{})))
	}
	return "its run was interrupted or released it, and a run is never repeated unasked"
}

// Warnings says what about the task means that it can never run.
func Warnings(t Task, f Facts) []string {
	s := t.schedule()
	if s == nil || t.Marks.Status.Closed() {
		return nil
	}
	var warnings []string
	if why := t.WakesNobody(f.People); why != "" {
		warnings = append(warnings, why)
	}
	if _, ok := t.Due(); !ok && t.Marks.Spent.IsZero() && t.Passed.IsZero() {
		warnings = append(warnings, t.spentBecause())
	}
	if ahead := t.Ahead(f); ahead.Kind != "" {
		warnings = append(warnings, ahead.Message)
	} else if used := t.Marks.Used(); used.After(f.Now) {
		warnings = append(warnings, "its last run is in the future, at "+stamp(used)+", and nothing runs until after that")
	}
	if c := t.calendar(f); c != nil && len(preview(s, c, t.floor(), 1)) == 0 && !s.Next(t.floor()).IsZero() {
		warnings = append(warnings, "it can never run: its schedule lies wholly outside the hours of "+c.Name())
	}
	return warnings
}
