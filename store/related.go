package store

import (
	"time"

	"taskboard/store/task"
)

// WaitingFor reads the tasks that name this one as a blocker.
func (r Reader) WaitingFor(id task.ID) ([]task.Task, error) {
	return r.tasks("WHERE id IN (SELECT task FROM edges WHERE blocker = ?)", id)
}

// Askers reads the task that asked for an approval, and those that wait for it, less its follow-up.
func (r Reader) Askers(approval task.Task) ([]task.Task, error) {
	return r.tasks("WHERE NOT archived AND id != ?3 AND id IN (SELECT ?1 UNION SELECT task FROM edges WHERE blocker = ?2)",
		approval.Parent, approval.ID, task.FollowUp(approval.ID))
}

// BehindCanceled reads the todo tasks that have a canceled blocker.
func (r Reader) BehindCanceled() ([]task.Task, error) {
	const canceled = "SELECT task FROM tasks b INDEXED BY tasks_canceled CROSS JOIN edges ON blocker = b.id WHERE b.state = 'canceled' AND NOT b.archived"
	return r.tasks("WHERE id IN (" + canceled + ") AND state = 'todo' AND NOT archived")
}

// NeedingAttention reads the tasks whose own state asks something of a person.
func (r Reader) NeedingAttention() ([]task.Task, error) { return r.tasks("WHERE need != ''") }

// SpentAfter reads the recurring tasks whose schedule has been used up beyond a time.
func (r Reader) SpentAfter(horizon time.Time) ([]task.Task, error) {
	return r.tasks("WHERE reached > ?", horizon.Unix())
}
