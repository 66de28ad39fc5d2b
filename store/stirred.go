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

// recount tells t's dependants that it has become done, or is so no longer.
func (tx *Tx) recount(was, t task.Task) error {
	asked, err := tx.ids(`UPDATE tasks SET open = open + iif(?, -1, 1) WHERE id IN (SELECT task FROM edges WHERE blocker = ?)
		RETURNING iif(type = 'approval' AND state = 'in_review' AND open = 0, id, '')`, t.Satisfies(), t.ID)
	for _, id := range asked {
		if id != "" && was.ID != "" {
			tx.stirred[id] = true
		}
	}
	return err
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
