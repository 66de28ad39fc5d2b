package task

import (
	"fmt"
	"time"

	"taskboard/store/schedule"
)

// MostCopies is how many copies of a recurring plan may be open before its occurrences are skipped.
const MostCopies = 3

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

// CopyMadeBy gives the id of the copy that another clone made when it gave this recurring plan later marks.
func (t Task) CopyMadeBy(won Marks) ID {
	var turn Turn
	if won.Spent.After(t.Marks.Used()) {
		turn.Planned = won.Spent
	}
	t.Marks = won
	return t.copyFor(turn, time.Time{}).ID
}

// skipForCopies skips the occurrence of a plan that has too many open copies.
func (x *transition) skipForCopies(turn Turn) {
	why := fmt.Sprintf("%d of its copies are still open", x.e.Copies)
	x.skipTurn(turn, why)
	if x.Task.Marks.Again {
		x.settle(Todo)
	}
	x.Task.Trouble = Attention{Kind: NeedsRoom, Message: why + ", so its occurrences are skipped; finish or cancel one"}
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
		x.Task.Reason = OneLine(x.e.Text, longestReason)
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
