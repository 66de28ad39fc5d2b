package store

import (
	"database/sql"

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

// Progress gives that of each of these tasks that has children.
func (r Reader) Progress(parents ...task.ID) (map[task.ID]Progress, error) {
	progress := map[task.ID]Progress{}
	_, err := all(r, func(rows *sql.Rows) (id task.ID, err error) {
		var p Progress
		err = rows.Scan(&id, &p.Total, &p.Done, &p.Canceled)
		p.Open = p.Total - p.Done - p.Canceled
		progress[id] = p
		return id, err
	}, `SELECT parent, count(*), sum(state = 'done'), sum(state = 'canceled') FROM tasks
		WHERE parent IN `+among+` AND parent != '' AND NOT archived GROUP BY parent`, list(parents))
	return progress, err
}

// family is the right side of IN for a task's id and those of all its descendants. UNION ends a cycle of parents.
const family = `(WITH RECURSIVE family (member) AS (SELECT ? UNION SELECT id FROM family JOIN tasks ON parent = member AND parent != '')
	SELECT member FROM family)`
