package store

import (
	"time"

	"taskboard/store/task"
)

// WaitingFor reads the tasks that name this one as a blocker.
func (r Reader) WaitingFor(id task.ID) ([]task.Task, error) {
	return r.tasks("WHERE id IN (SELECT task FROM edges WHERE blocker = ?)", id)
}

// Pulled reads, of the tasks that a holder has claimed in this clone, the one, if any, whose lease ends last.
func (r Reader) Pulled(holder string) ([]task.Task, error) {
	return r.tasks("WHERE n IN (SELECT n FROM tasks INDEXED BY tasks_held WHERE state = 'in_progress' AND holder = ? AND lease_until IS NOT NULL AND NOT archived) ORDER BY lease_until DESC, n DESC LIMIT 1", holder)
}

// NeedingAttention reads the tasks whose own state asks something of a person.
func (r Reader) NeedingAttention() ([]task.Task, error) { return r.tasks("WHERE need != ''") }

// SpentAfter reads the recurring tasks whose schedule has been used up beyond a time.
func (r Reader) SpentAfter(horizon time.Time) ([]task.Task, error) {
	return r.tasks("WHERE reached > ?", horizon.Unix())
}
