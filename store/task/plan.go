package task

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"taskboard/store/schedule"
)

// MostCopies is how many copies of a recurring plan may be open before its occurrences are skipped.
const MostCopies = 3

// ActionRecur names the change by which a recurring plan makes a copy.
const ActionRecur Action = "recur"

// UnderWay reports whether the task is a plan that waits for its steps.
func (t Task) UnderWay() bool { return t.Type == Plan && t.Marks.Status == InProgress }

// StepIDs gives the ids of the tasks that a plan's steps become.
func (t Task) StepIDs() []ID {
	ids := StepNames(t.Steps)
	for i, name := range ids {
		ids[i] = StepID(t.ID, name)
	}
	return ids
}

// nobodysWork refuses what is done only to work that someone can hold.
func (t Task) nobodysWork() Refusal {
	return Conflict("%s is a plan: nobody holds it, and it finishes by itself when its steps are done", t.ID)
}

// begin spends a plan's occurrence. A one-off then waits for its steps, and a recurring one leaves that to a copy.
func (x *transition) begin() error {
	t := x.Task
	turn, w := x.turn(x.e.Force)
	switch {
	case t.Type != Plan:
		return Conflict("%s is no plan", t.ID)
	case w != nil:
		return w.refuses("begin", t.ID)
	case x.e.Copies >= MostCopies:
		return Conflict("cannot begin %s: %d of its copies are still open; finish or cancel one", t.ID, x.e.Copies)
	}
	x.spend(turn)
	if !t.When.Recurring() {
		x.advance(InProgress)
		x.Effects = append(x.Effects, CreateSteps{Again: t.Marks.Again})
		return nil
	}
	if !t.Marks.Again && !t.SelfScheduled {
		x.Task.Restarts = 0
	}
	x.Action = ActionRecur
	x.settle(Todo)
	x.Effects = append(x.Effects, x.Task.copyFor(turn, x.f.Now))
	return nil
}

// copyFor gives the one-off plan that stands for an occurrence. What says when a plan is due stays with the original.
func (t Task) copyFor(turn Turn, now time.Time) CreateCopy {
	spec := t.With(Defaults(), "catchUp", "onlyWhenMarketOpen", "market", "blocked_by", "expires")
	spec.When, spec.Parent, spec.Created = schedule.When{}, t.ID, turn.Planned
	name := turn.Planned.Format("20060102-1504")
	switch {
	case turn.Planned.IsZero():
		name, spec.Created = fmt.Sprintf("round-%d", t.Marks.Round), now
	case turn.Planned.Second() != 0:
		name += turn.Planned.Format("05")
	}
	return CreateCopy{StepID(t.ID, ID(name)), spec}
}

// crowdedOut skips the occurrence of a plan that has too many open copies.
func (x *transition) crowdedOut(turn Turn) {
	why := fmt.Sprintf("%d of its copies are still open", x.e.Copies)
	if !turn.Planned.IsZero() {
		x.miss(turn.Planned.Add(-time.Second))
		x.record(Skipped, turn.Planned, why)
		x.Task.Passed = turn.Planned
	}
	if x.Task.Marks.Again {
		x.settle(Todo)
	}
	x.Task.Trouble = Attention{Kind: NeedsRoom, Message: why + ", so its occurrences are skipped; finish or cancel one"}
}

// noteOnce leaves a comment that every clone which arrives at these marks writes alike.
func (x *transition) noteOnce(prefix string, kind CommentKind, text string) {
	m := x.Task.Marks
	id := prefix + Digest(string(x.Task.ID), fmt.Sprint(m.Round, m.Step), text)
	x.Comments = append(x.Comments, Comment{ID: id, Author: System().Name, At: x.f.Now, Kind: kind, Text: text})
}

// follow gives a plan the status that its steps call for. It starts no round, so what a person has decided elsewhere stands.
func (x *transition) follow() {
	switch to := x.e.To; to {
	case Done:
		x.Action = ActionDone
		x.succeed()
		x.noteOnce("c-", KindResult, x.e.Text)
	case Canceled:
		x.Action = ActionCancel
		x.advance(to)
		x.noteOnce("c-", KindBoard, "Canceled: "+x.e.Text+".")
	case Blocked:
		x.Action = ActionBlock
		x.advance(to)
		x.Task.Reason = OneLine(x.e.Text, 500)
	case Todo:
		x.Task.Trouble = Attention{} // a recurring plan has room again
	default:
		x.Action = ActionReopen
		x.advance(to)
	}
}

// drop cancels a step that can no longer come to anything. The result of a run that has
// ended in another clone stands; an approval given there does not.
func (x *transition) drop() {
	x.Action = ActionCancel
	if x.Task.Type == Approval {
		x.decide(Canceled)
	} else {
		x.advance(Canceled)
	}
	x.noteOnce("c-", KindBoard, "Canceled: "+x.e.Text+".")
}

// resume gives a step another round because its plan was reopened.
func (x *transition) resume() {
	if x.Task.IsFollowUp() && x.Task.Marks.Begun() {
		x.Action = ActionBlock
		x.decide(Blocked)
		x.Task.Reason = notRepeated
		return
	}
	x.Action = ActionReopen
	x.decide(Todo)
	x.comment(KindReopen, x.e.Text)
}

// Stalled reports whether a step was canceled or has failed, so that reopening its plan gives it another round.
func (t Task) Stalled() bool {
	return !t.Archived && (t.Marks.Status == Canceled || t.Marks.Status == Blocked && t.Marks.Fails > 0 && !t.IsFollowUp())
}

// guardPlan refuses an agent what would get steps past the brakes, or past a person.
func guardPlan(t Task, to Spec) error {
	switch {
	case slices.Contains(t.Diff(to), "steps"):
		return Conflict("an agent cannot change the steps of %s; hand in a new plan, or ask a person", t.ID)
	case to.Parent != t.Parent && strings.HasPrefix(string(t.ID), string(t.Parent)+"."):
		return Conflict("%s is part of %s, and an agent cannot take it out; ask a person", t.ID, t.Parent)
	}
	return nil
}
