package store

import (
	"time"

	"taskboard/store/task"
)

// claimSQL is the claim: one statement that checks status, lease, occurrence,
// blockers and overlap together. ?5 waives the occurrence, for a run outside
// the schedule. task.Ready is the same rule with reasons and calendars.
const claimSQL = `UPDATE tasks SET state = 'in_progress', holder = ?2, token = ?3
	WHERE id = ?1 AND NOT archived AND NOT faulty
	AND (state = 'todo' AND (?5 OR due <= ?4) OR state = 'in_progress' AND lease_until <= ?4)
	AND (` + openBlockers + `) = 0
	AND NOT EXISTS (SELECT 1 FROM runs WHERE task = ?1 AND outcome = 'running' AND mine)`

// Claim takes the task for the event's actor, and reports whether it was free.
func (tx *Tx) Claim(id task.ID, e task.Event) (won bool, err error) {
	n, err := tx.count(claimSQL, id, e.Actor.Name, e.Token, tx.Facts.Now.Unix(), e.Force && e.Action == task.ActionStart)
	return n == 1, err
}

const overdue = `WHERE n IN (SELECT n FROM tasks WHERE wake <= ?1
	UNION ALL SELECT n FROM tasks WHERE lane = '` + laneApproval + `' AND lane != '' AND due <= ?1 AND open = 0) ORDER BY id`

// UnsentToArbiter reads the tasks whose marks the arbiter has yet to hear.
func (r Reader) UnsentToArbiter() ([]task.Task, error) {
	return r.tasks("WHERE id IN (SELECT task FROM untold) ORDER BY id")
}

// SentToArbiter notes that the arbiter knows t as given, unless t has changed since.
func (tx *Tx) SentToArbiter(t task.Task) error {
	now, err := tx.Find(t.ID)
	if err != nil || now.Marks != t.Marks || now.Claim.Expires != t.Claim.Expires {
		return err
	}
	_, err = tx.tx.Exec("DELETE FROM untold WHERE task = ?", t.ID)
	return err
}

// Expiring reads the tasks on which time may have to act: leases and tasks that expire, and approvals that are due.
func (r Reader) Expiring(now time.Time) ([]task.Task, error) { return r.tasks(overdue, now.Unix()) }

// OweArbiter notes, on a board with an arbiter, that it has yet to hear the task's marks.
func (tx *Tx) OweArbiter(id task.ID) error {
	return tx.exec("INSERT OR IGNORE INTO untold SELECT ? WHERE ?", id, tx.Arbitrated)
}
