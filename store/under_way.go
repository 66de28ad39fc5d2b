package store

import "taskboard/store/task"

// Claimed reads the tasks that someone holds, in whatever clone, in the order of List.
func (r Reader) Claimed() ([]task.Task, error) {
	return r.tasks(`WHERE n IN (SELECT n FROM tasks INDEXED BY tasks_held WHERE state = 'in_progress' AND holder != '' AND NOT archived)` + workOrder)
}

// Unlanded reads the tasks whose work waits to land, in whatever clone, in the order of List.
func (r Reader) Unlanded() ([]task.Task, error) {
	return r.tasks(`WHERE n IN (SELECT n FROM tasks INDEXED BY tasks_held WHERE state = 'in_progress' AND holder = '' AND NOT archived)
		AND CAST(data AS TEXT) ->> '$.marks.work.clone' IS NOT NULL` + workOrder)
}

// WaitingToLand reads the tasks whose work the given clone is to land, in the order of List. Deleted ones are among them.
func (r Reader) WaitingToLand(clone string) ([]task.Task, error) {
	return r.tasks(`WHERE n IN (SELECT n FROM tasks INDEXED BY tasks_held WHERE state = 'in_progress' AND holder = '')
		AND CAST(data AS TEXT) ->> '$.marks.work.clone' = ?`+workOrder, clone)
}

// Dispatched reads the tasks that a run of the given clone holds.
func (r Reader) Dispatched(clone string) ([]task.Task, error) {
	return r.tasks(`WHERE state = 'in_progress' AND lease_until IS NULL
		AND CAST(data AS TEXT) ->> '$.marks.run' IS NOT NULL AND CAST(data AS TEXT) ->> '$.marks.clone' = ?`, clone)
}

// Pulled reads, of the tasks that a holder has claimed in this clone, the one, if any, whose lease ends last.
func (r Reader) Pulled(holder string) ([]task.Task, error) {
	return r.tasks("WHERE n IN (SELECT n FROM tasks INDEXED BY tasks_held WHERE state = 'in_progress' AND holder = ? AND lease_until IS NOT NULL AND NOT archived) ORDER BY lease_until DESC, n DESC LIMIT 1", holder)
}
