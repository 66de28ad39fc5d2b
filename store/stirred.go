package store

import (
	"maps"
	"slices"

	"taskboard/store/task"
)

// stir notes the tasks whose state may have to follow a change to t: t if it is a plan, and its parent.
func (tx *Tx) stir(was, t task.Task) {
	if t.Type == task.Plan && (was.Marks != t.Marks || was.Fault != t.Fault || was.Archived != t.Archived || was.Diff(t.Spec) != nil) {
		tx.stirred[t.ID] = true
	}
	if was.Parent != t.Parent || was.Marks.Status != t.Marks.Status || was.Archived != t.Archived || !slices.Equal(was.BlockedBy, t.BlockedBy) {
		tx.stirred[was.Parent], tx.stirred[t.Parent] = true, true
		delete(tx.stirred, "")
	}
}

// TakeStirred lists, once, the tasks that may have to follow what this transaction has stored: changed plans,
// parents of changed tasks, and approvals under review whose last blocker has been done anew.
func (tx *Tx) TakeStirred() []task.ID {
	ids := slices.Sorted(maps.Keys(tx.stirred))
	clear(tx.stirred)
	return ids
}

// Stirred reports whether TakeStirred would list any.
func (tx *Tx) Stirred() bool { return len(tx.stirred) > 0 }
