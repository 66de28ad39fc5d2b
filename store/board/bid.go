package board

import (
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

// Bidding is a transaction's business with the arbiter, which it never waits
// for. One that has questions, or bids that are not won yet, is a rehearsal:
// its caller rolls it back, goes to the arbiter, and runs it again.
type Bidding struct {
	// Heard holds the arbiter's marks of the tasks that it has answered for.
	Heard     map[task.ID]task.Marks
	Questions []Question
	Bids      []Bid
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
}

// arbitrated is Apply on a board with an arbiter.
func (tx *Tx) arbitrated(t task.Task, e task.Event, rule task.Rule) (task.Change, error) {
	known, heard := tx.Heard[t.ID]
	pulled := t.Claim.Lease > 0
	switch {
	case rule.Claims, e.Action == task.ActionRenew && pulled:
		change, err := tx.bid(t, e, rule, known)
		if err != nil && !heard {
			// Another clone may have freed the task.
			tx.Questions = append(tx.Questions, Question{Task: t.ID})
		}
		return change, err
	case e.Action != task.ActionDone || !pulled:
	case !heard:
		tx.Questions = append(tx.Questions, Question{Task: t.ID, Optional: true})
	case Overtaken(t, known):
		e.Elsewhere = known.Status
	}
	return tx.local(t, e, rule)
}

func (tx *Tx) bid(t task.Task, e task.Event, rule task.Rule, known task.Marks) (task.Change, error) {
	if Overtaken(t, known) {
		return task.Change{}, task.Conflict("cannot claim %s: in another clone it is %s", t.ID, known.Status).
			WithRemedy(task.Remedy{Means: task.BySyncing, Effect: "brings that here"})
	}
	t, err := tx.Learn(t, known)
	if err != nil {
		return task.Change{}, err
	}
	change, err := tx.local(t, e, rule)
	if err != nil {
		return change, err
	}
	bid := Bid{From: t.Marks, Task: change.Task, Lease: change.Task.Claim.Lease}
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
