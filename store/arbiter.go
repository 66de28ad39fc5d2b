package store

import (
	"time"

	"taskboard/store/task"
)

// OweArbiter notes, on a board with an arbiter, that it has yet to hear the task's marks.
func (tx *Tx) OweArbiter(id task.ID) error {
	return tx.exec("INSERT OR IGNORE INTO untold SELECT ? WHERE ?", id, tx.Arbitrated)
}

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

// Waiting lists some of the tasks that need a person or are due, up to a limit.
func (r Reader) Waiting(now time.Time, limit int) ([]task.ID, error) {
	return r.ids("SELECT id FROM tasks WHERE need != '' UNION ALL SELECT id FROM tasks WHERE due <= ? AND open = 0 LIMIT ?", now.Unix(), limit)
}

// HeldForMerge lists the tasks that wait for the commit that is Unmerged. It reads every record.
func (r Reader) HeldForMerge() ([]task.ID, error) {
	return r.ids("SELECT id FROM tasks JOIN records USING (n) WHERE CAST(data AS TEXT) ->> '$.unmerged' IS NOT NULL")
}
