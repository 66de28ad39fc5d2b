package board

import (
	"slices"

	"taskboard/store/task"
)

// keptForLater is what the caller of a decision is told if the arbiter did not answer.
const keptForLater = "the arbiter cannot be reached, so the decision is kept here and handed in later; until then another clone may decide otherwise, or act"

// decide applies an approve, reject, cancel or reopen, and bids for it.
func (tx *Tx) decide(t task.Task, e task.Event, rule task.Rule) (change task.Change, err error) {
	known := tx.Heard[t.ID]
	switch {
	case !known.after(t), known.own(t, e, tx.Facts), beatsApproval(t, e, known.Marks):
	case !survives(t, e, known.Marks):
		return change, known.refusal("cannot %s %s: in another clone it is %s", e.Action, t.ID, known.Marks.Status)
	default:
		if e.Version == t.Version() {
			e.Version = "" // what is learnt changes nothing that was shown
		}
		t, err = tx.Learn(t, known.Marks)
		if err != nil {
			return change, err
		}
	}
	unless, err := tx.unlessBegun(t, e)
	if err != nil {
		return change, err
	}
	change, err = tx.local(t, e, rule)
	if err != nil || change.Task.Marks == t.Marks {
		return change, err
	}
	by := Winner{Actor: tx.masker().Mask(e.Actor.Name), Action: e.Action, Clone: tx.Facts.Clone, Version: t.Version()}
	if tx.OutOfReach {
		return change, tx.keepForLater(change.Task, by)
	}
	tx.Bids = append(tx.Bids, Bid{From: t.Marks.Merge(known.Marks), Task: change.Task, By: by, If: unless, Decision: true})
	return change, tx.SentToArbiter(change.Task)
}

// keepForLater remembers who made a decision, for when that is handed in.
func (tx *Tx) keepForLater(decided task.Task, by Winner) error {
	was, err := tx.Find(decided.ID)
	if err != nil {
		return err
	}
	t := was
	t.Kept = task.KeptDecision{Marks: decided.Marks, Actor: by.Actor, Action: by.Action}
	_, err = tx.Save(was, t)
	return err
}

// own reports whether this clone has won this very decision, in a process that died before storing it.
func (k Known) own(t task.Task, e task.Event, f task.Facts) bool {
	return k.By.Clone == f.Clone && k.By.Action == e.Action && k.Marks.Round > t.Marks.Round
}

// beatsApproval reports whether e refuses what another clone has just approved.
func beatsApproval(t task.Task, e task.Event, known task.Marks) bool {
	refuses := e.Action == task.ActionReject || e.Action == task.ActionCancel
	return refuses && t.Gated() && !t.Marks.Status.Closed() && known.Status == task.Done && known.Round == t.Marks.Round+1
}

// survives reports whether a decision on t still means the same after the later marks of another clone.
func survives(t task.Task, e task.Event, known task.Marks) bool {
	sameRound := known.Round == t.Marks.Round
	switch e.Action {
	case task.ActionCancel:
		return !known.Status.Closed()
	case task.ActionReopen:
		return known.Status == task.Todo && sameRound || e.Force && e.Actor.Person
	}
	// Each clone puts a request up for review by itself.
	return t.Type == task.Approval && !t.When.Recurring() && known.Status == task.InReview && sameRound
}

// unlessBegun gives the condition of a decision on an approval: that no clone has begun its follow-up.
func (tx *Tx) unlessBegun(t task.Task, e task.Event) ([]Condition, error) {
	if t.Then == "" || e.Acted {
		return nil, nil
	}
	id := task.FollowUp(t.ID)
	known := tx.Heard[id]
	if known.Marks.Begun() {
		return nil, known.refusal("it is too late to %s %s: it was approved%s, and its follow-up, %s, has begun", e.Action, t.ID, tx.Heard[t.ID].By.approver(), id)
	}
	return []Condition{{Task: id, Marks: known.Marks}}, nil
}

// whileApproved gives the conditions of a claim: that the approvals which it waited for still stand.
func (tx *Tx) whileApproved(t task.Task) (conditions []Condition, err error) {
	if t.Marks.Status == task.InProgress {
		return nil, nil
	}
	awaited := t.BlockedBy
	if t.IsFollowUp() && !slices.Contains(awaited, t.Parent) {
		awaited = append(slices.Clone(awaited), t.Parent)
	}
	for _, id := range awaited {
		approval, err := tx.Find(id)
		if err != nil {
			return nil, err
		}
		known := tx.Heard[id]
		switch {
		case !approval.Gated() && task.FollowUp(id) != t.ID:
			continue
		case known.after(approval) && known.Marks.Status != task.Done:
			return nil, known.refusal("cannot claim %s: in another clone its approval, %s, is %s", t.ID, id, known.Marks.Status)
		case known.Marks.Round > approval.Marks.Round:
			return nil, known.refusal("cannot claim %s: in another clone its approval, %s, was given anew", t.ID, id)
		}
		conditions = append(conditions, Condition{Task: id, Marks: approval.Marks.Merge(known.Marks)})
	}
	return conditions, nil
}

func (w Winner) approver() string {
	if w.Action != task.ActionApprove {
		return ""
	}
	return " by " + w.who()
}
