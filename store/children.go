package store

import (
	"cmp"
	"database/sql"
	"fmt"

	"taskboard/store/task"
)

// Children reads the tasks whose parent this is, in the order of their ids. It leaves out the archived.
func (r Reader) Children(parent task.ID) ([]task.Task, error) {
	return r.tasks("WHERE parent = ? AND parent != '' AND NOT archived ORDER BY id", parent)
}

// Progress counts a task's children that are not archived.
type Progress struct {
	Total    int `json:"total"`
	Open     int `json:"open"`
	Done     int `json:"done"`
	Canceled int `json:"canceled"`
}

// String is how every front end words it.
func (p Progress) String() string {
	text := fmt.Sprintf("%d of %d done", p.Done, p.Total)
	if p.Canceled > 0 {
		text += fmt.Sprintf(", %d canceled", p.Canceled)
	}
	return text
}

// Progress gives that of each of these tasks that has children.
func (r Reader) Progress(parents ...task.ID) (map[task.ID]Progress, error) {
	progress := map[task.ID]Progress{}
	err := r.each(`SELECT parent, count(*), sum(state = 'done'), sum(state = 'canceled') FROM tasks
		WHERE parent IN `+among+` AND parent != '' AND NOT archived GROUP BY parent`, args{list(parents)}, func(rows *sql.Rows) error {
		var id task.ID
		var p Progress
		err := rows.Scan(&id, &p.Total, &p.Done, &p.Canceled)
		p.Open = p.Total - p.Done - p.Canceled
		progress[id] = p
		return err
	})
	return progress, err
}

// family is the right side of IN for a task's id and those of all its descendants. UNION ends a cycle of parents.
const family = `(WITH RECURSIVE family (member) AS (SELECT ? UNION SELECT id FROM family JOIN tasks ON parent = member AND parent != '')
	SELECT member FROM family)`

// Delegate notes that a run or a pulled claim, while it worked on origin, created a task. It returns how many that has created.
func (tx *Tx) Delegate(by string, origin, id task.ID) (n int, err error) {
	err = tx.exec("INSERT OR IGNORE INTO delegated VALUES (?, ?, ?)", by, id, origin)
	if err == nil {
		err = tx.one("SELECT count(*) FROM delegated WHERE run = ?", args{by}, &n)
	}
	return n, err
}

// Origin gives the task whose run or claim created t here, or else t's parent.
func (r Reader) Origin(t task.Task) (task.ID, error) {
	var creator string
	err := r.one("SELECT origin FROM delegated WHERE task = ?", args{t.ID}, &creator)
	return cmp.Or(task.ID(creator), t.Parent), err
}
