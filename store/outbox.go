package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Entry is one change to one task's file that is not in git yet. Applying it
// twice changes nothing more.
type Entry struct {
	Seq  int64   `json:"-"`
	Task task.ID `json:"-"`
	// Op is the same for the entries of one operation.
	Op     string      `json:"op"`
	Actor  task.Actor  `json:"actor"`
	At     time.Time   `json:"at"`
	Action task.Action `json:"action"`
	Title  string      `json:"title"`
	// Create is the content of a new file. Path is where that goes, or where the file moves.
	Create []byte         `json:"create,omitzero"`
	Path   string         `json:"path,omitzero"`
	Patch  taskfile.Patch `json:"patch,omitzero"`
	// Before holds the values that Patch.Keys replace, to notice a commit that changes them first.
	Before task.Spec `json:"before,omitzero"`
	// Revision is the least revision that the file gets.
	Revision int `json:"revision,omitzero"`
	// Page is a page of older comments to restore, which is all that such an entry does.
	Page *taskfile.Page `json:"page,omitzero"`
	// OwnKeys are keys from format 1 to rename, which is all that such an entry does.
	OwnKeys []task.Key `json:"own_keys,omitzero"`
	// Run is the receipt for the commit's trailers.
	Run *task.Run `json:"run,omitzero"`
}

// Enqueue adds an entry to the outbox.
func (tx *Tx) Enqueue(e Entry) error {
	e.Op, e.At = tx.op, tx.Facts.Now
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return tx.exec("INSERT INTO outbox (task, data) VALUES (?, ?)", e.Task, data)
}

// Amend stores a changed entry in its old place.
func (tx *Tx) Amend(e Entry) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return tx.exec("UPDATE outbox SET data = ? WHERE seq = ?", data, e.Seq)
}

func scanEntry(rows *sql.Rows) (e Entry, err error) {
	var data sql.RawBytes
	if err := rows.Scan(&e.Seq, &e.Task, &data); err != nil {
		return e, err
	}
	err = json.Unmarshal(data, &e)
	return e, err
}

// Outbox reads all entries, oldest first.
func (r Reader) Outbox() ([]Entry, error) {
	return all(r, scanEntry, "SELECT seq, task, data FROM outbox ORDER BY seq")
}

// Pending reads one task's entries, oldest first.
func (r Reader) Pending(id task.ID) ([]Entry, error) {
	return all(r, scanEntry, "SELECT seq, task, data FROM outbox WHERE task = +? ORDER BY seq", string(id))
}

// OutboxSpan gives the positions of the oldest and the newest entry, or zeros.
func (r Reader) OutboxSpan() (oldest, newest int64, err error) {
	err = r.one("SELECT coalesce((SELECT min(seq) FROM outbox), 0), coalesce((SELECT max(seq) FROM outbox), 0)", nil, &oldest, &newest)
	return oldest, newest, err
}

// Landings lists the commits that were about to carry entries.
func (r Reader) Landings() ([]string, error) {
	return all(r, column[string], "SELECT DISTINCT landing FROM outbox WHERE landing != ''")
}

// SetLanding notes, before the branch moves, which commit carries the entries.
// Whoever next finds that commit on the branch calls Landed.
func (tx *Tx) SetLanding(entries []int64, commit string) error {
	_, err := tx.tx.Exec("UPDATE outbox SET landing = ? WHERE seq IN "+among, commit, list(entries))
	return err
}

// Landed removes the entries that a commit carries, and returns their tasks.
func (tx *Tx) Landed(commit string) ([]task.ID, error) {
	return tx.ids("DELETE FROM outbox WHERE landing = ? RETURNING task", commit)
}

// PatchedSince reads all entries, oldest first, of the tasks whose existing
// files were given one after a position in the outbox.
func (r Reader) PatchedSince(position int64) ([]Entry, error) {
	return all(r, scanEntry, `SELECT seq, task, data FROM outbox
		WHERE task IN (SELECT task FROM outbox WHERE seq > ? AND CAST(data AS TEXT) ->> 'path' IS NULL) ORDER BY seq`, position)
}

// Requeue puts changes that git has lost at the front of the outbox, since they
// were made before all that is there. No entry has the position 0.
func (tx *Tx) Requeue(entries []Entry) error {
	oldest, _, err := tx.OutboxSpan()
	if err != nil {
		return err
	}
	seq := min(oldest, 0)
	for _, e := range slices.Backward(entries) {
		data, err := json.Marshal(e)
		if err != nil {
			return err
		}
		seq--
		if err := tx.exec("INSERT INTO outbox (seq, task, data) VALUES (?, ?, ?)", seq, e.Task, data); err != nil {
			return err
		}
	}
	return nil
}

// CountPending counts the changes that are not in git yet.
func (r Reader) CountPending() (n int, err error) {
	err = r.one("SELECT count(*) FROM outbox", nil, &n)
	return n, err
}
