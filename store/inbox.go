package store

import (
	"database/sql"
	"time"

	"taskboard/store/task"
)

// InboxStub is an entry of the inbox without its texts. Task is empty if it is about no task.
type InboxStub struct {
	Task task.ID
	Kind task.Need
}

// NeedingAttention reads the tasks whose own state asks something of a person: all of them, if only is nil.
func (r Reader) NeedingAttention(only []task.ID) ([]task.Task, error) {
	if only == nil {
		return r.tasks("WHERE need != ''")
	}
	return r.tasks("WHERE id IN "+among+" AND +need != ''", list(only))
}

// OwnStubs is NeedingAttention without reading the tasks.
func (r Reader) OwnStubs() ([]InboxStub, error) {
	return all(r, func(rows *sql.Rows) (s InboxStub, err error) {
		err = rows.Scan(&s.Task, &s.Kind)
		return s, err
	}, "SELECT id, need FROM tasks WHERE need != ''")
}

const behindCanceled = `WHERE id IN (SELECT task FROM tasks b INDEXED BY tasks_canceled CROSS JOIN edges ON blocker = b.id
	WHERE b.state = 'canceled' AND NOT b.archived) AND state = 'todo' AND NOT archived`

// BehindCanceled reads the todo tasks that have a canceled blocker: all of them, if only is nil.
func (r Reader) BehindCanceled(only []task.ID) ([]task.Task, error) {
	if only == nil {
		return r.tasks(behindCanceled)
	}
	return r.tasks(behindCanceled+" AND id IN "+among, list(only))
}

// BehindCanceledIDs is BehindCanceled without reading the tasks.
func (r Reader) BehindCanceledIDs() ([]task.ID, error) {
	return r.ids("SELECT id FROM tasks " + behindCanceled)
}

// Rank is what gives a task's entries their place in the inbox.
type Rank struct {
	ID       task.ID
	Priority int
	Since    time.Time
}

// Ranks reads that much of some tasks. The column `since` will not do: it holds when a task is due.
func (r Reader) Ranks(ids []task.ID) ([]Rank, error) {
	return all(r, func(rows *sql.Rows) (rank Rank, err error) {
		var since sql.NullString
		err = rows.Scan(&rank.ID, &rank.Priority, &since)
		if err == nil && since.Valid {
			rank.Since, err = time.Parse(time.RFC3339, since.String)
		}
		return rank, err
	}, "SELECT id, priority, CAST(data AS TEXT) ->> '$.since' FROM tasks JOIN records USING (n) WHERE id IN "+among, list(ids))
}
