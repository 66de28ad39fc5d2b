package board

import (
	"fmt"
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

// Bidding is a transaction's business with the arbiter, which it never waits
// for. One that has questions, or bids that are not won yet, is a rehearsal:
// its caller rolls it back, goes to the arbiter, and runs it again.
type Bidding struct {
	// Heard holds what the arbiter knows of the tasks that it has answered for.
	Heard map[task.ID]Known
	// OutOfReach says that it did not answer, so decisions are made without it and handed in later.
	OutOfReach bool
	Questions  []Question
	Bids       []Bid
}

// Known is what the arbiter has said of a task.
type Known struct {
	Marks task.Marks
	By    Winner
	// Behind says that this clone lacks a commit which it must have to bid.
	Behind bool
}

// Winner says who made a claim or a decision.
type Winner struct {
	Actor   string
	Action  task.Action
	Clone   string
	Machine string
	// Version names the text that a decision was made on.
	Version string
}

func (w Winner) who() string {
	if w.Machine == "" {
		return task.OneLine(w.Actor, 100)
	}
	return task.OneLine(w.Actor+" on "+w.Machine, 200)
}

func (k Known) after(t task.Task) bool { return k.Marks.Status != "" && t.Marks.Compare(k.Marks) < 0 }

// refusal is what the loser is told: the cause, and who won.
func (k Known) refusal(format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	if k.By.Actor != "" {
		cause += fmt.Sprintf(" (%s by %s)", task.OneLine(string(k.By.Action), 20), k.By.who())
	}
	return task.Conflict("%s", cause).WithRemedy(task.Remedy{Means: task.BySyncing, Effect: "brings that here"})
}

// Condition is met while the arbiter knows nothing later of a task than these marks.
type Condition struct {
	Task  task.ID
	Marks task.Marks
}

// Question asks for the arbiter's marks of a task. An optional one may go unanswered.
type Question struct {
	Task     task.ID
	Optional bool
}

// Bid is a change that counts only once it has won at the arbiter.
type Bid struct {
	From task.Marks
	// Task is as the change leaves it.
	Task task.Task
	// Run is nil for a pulled claim.
	Run   *task.Run
	Lease time.Duration
	By    Winner
	// If ties a claim to the approvals that it waited for, and a decision on an approval to its follow-up.
	If []Condition
	// Decision says that the change is kept if the arbiter cannot be reached.
	Decision bool
}

// arbitrated is Apply on a board with an arbiter.
func (tx *Tx) arbitrated(t task.Task, e task.Event, rule task.Rule) (task.Change, error) {
	known, heard := tx.Heard[t.ID]
	pulled := t.Claim.Lease > 0
	bids := rule.Claims || e.Action == task.ActionRenew && pulled || e.Action == task.ActionLand || e.Action == task.ActionBegin
	switch {
	case known.Behind && (bids || rule.Decides):
		return task.Change{}, known.refusal("cannot %s %s: this clone is behind what was decided in others", e.Action, t.ID)
	case rule.Decides:
		return tx.decide(t, e, rule)
	case bids:
		change, err := tx.bid(t, e, rule, known)
		if err != nil && !heard {
			// Another clone may have freed the task.
			tx.Questions = append(tx.Questions, Question{Task: t.ID})
		}
		return change, err
	case e.Action != task.ActionDone || !pulled:
	case !heard:
		tx.Questions = append(tx.Questions, Question{Task: t.ID, Optional: true})
	case Overtaken(t, known.Marks):
		e.Elsewhere = known.Marks.Status
	}
	return tx.local(t, e, rule)
}

func (tx *Tx) bid(t task.Task, e task.Event, rule task.Rule, known Known) (task.Change, error) {
	deed := "claim"
	switch e.Action {
	case task.ActionLand:
		deed = "land"
	case task.ActionBegin:
		deed = "begin"
	}
	var won task.Marks
	if e.Action == task.ActionBegin && known.begunHere(t, tx.Facts) {
		won, known = known.Marks, Known{}
	}
	if Overtaken(t, known.Marks) {
		return task.Change{}, known.refusal("cannot %s %s: in another clone it is %s", deed, t.ID, known.Marks.Status)
	}
	t, err := tx.Learn(t, known.Marks)
	if err != nil {
		return task.Change{}, err
	}
	approved, err := tx.whileApproved(t)
	if err != nil {
		return task.Change{}, err
	}
	change, err := tx.local(t, e, rule)
	if err != nil {
		return change, err
	}
	bid := Bid{From: t.Marks, Task: change.Task, Lease: change.Task.Claim.Lease, If: approved}
	if won.Status != "" {
		bid.From = t.Marks.Merge(won)
	}
	if t.Marks.Status != task.InProgress || rule.Claims {
		bid.By = Winner{Actor: tx.masker().Mask(e.Actor.Name), Action: change.Action, Clone: tx.Facts.Clone}
	}
	if e.Action == task.ActionStart {
		bid.Run, bid.Lease = &change.Runs[len(change.Runs)-1], tx.Policy.Limits.RunLease
	}
	tx.Bids = append(tx.Bids, bid)
	if change.Task.Marks == t.Marks {
		// A renewal is reported too, since a report of the old lease may have crossed it.
		return change, nil
	}
	return change, tx.SentToArbiter(change.Task)
}

// begunHere reports whether this clone has won the plan's beginning, in a process that died before storing it.
func (k Known) begunHere(plan task.Task, f task.Facts) bool {
	begun := k.By.Action == task.ActionBegin || k.By.Action == task.ActionRecur
	return begun && k.By.Clone == f.Clone && k.after(plan) && k.Marks.Step == plan.Marks.Step+1
}

// Overtaken reports whether t must wait for a sync, which brings another clone's
// result along with its state. Of a task that is free again, the arbiter knows all that is needed.
func Overtaken(t task.Task, known task.Marks) bool {
	return known.Status != "" && known.Status != task.Todo && t.Marks.Compare(known) < 0
}

// Learn merges the arbiter's marks into a task, so that what another clone spent is spent here.
func (tx *Tx) Learn(t task.Task, known task.Marks) (task.Task, error) {
	merged := t.Marks.Merge(known)
	if known.Status == "" || merged == t.Marks {
		return t, nil
	}
	learnt, err := tx.Save(t, t.WithMarks(merged, "", tx.Facts))
	if err != nil {
		return t, err
	}
	return learnt, tx.Publish(store.EventOf("learn", t, learnt))
}
