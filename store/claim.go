package store

import "taskboard/store/task"

// claimSQL is the claim: one statement that checks status, lease, occurrence,
// blockers and overlap together. ?5 waives the occurrence, for a run outside
// the schedule. task.Ready is the same rule with reasons and calendars.
const claimSQL = `UPDATE tasks SET state = 'in_progress', holder = ?2, token = ?3
	WHERE id = ?1 AND NOT archived AND NOT faulty
	AND (state = 'todo' AND (?5 OR due <= ?4) OR state = 'in_progress' AND lease_until <= ?4)
	AND (` + openBlockers + `) = 0
	AND NOT EXISTS (SELECT 1 FROM runs INDEXED BY runs_live WHERE task = ?1 AND outcome = 'running' AND mine)`

// Claim takes the task for the event's actor, and reports whether it was free.
func (tx *Tx) Claim(id task.ID, e task.Event) (won bool, err error) {
	n, err := tx.count(claimSQL, id, e.Actor.Name, e.Token, tx.Facts.Now.Unix(), e.Force && e.Action == task.ActionStart)
	return n == 1, err
}
