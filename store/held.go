package store

import "taskboard/store/task"

// Unmerged is the fetched commit that sync could not merge, while tasks wait for that.
const Unmerged MetaKey = "unmerged"

// HeldForMerge lists those tasks. It reads every record.
func (r Reader) HeldForMerge() ([]task.ID, error) {
	return r.ids("SELECT id FROM tasks JOIN records USING (n) WHERE CAST(data AS TEXT) ->> '$.unmerged' IS NOT NULL")
}

// PolledElsewhere reads the open tool jobs that belong to another clone than the given one.
func (r Reader) PolledElsewhere(clone string) ([]task.Task, error) {
	return r.tasks("WHERE scheduled AND type = ? AND CAST(data AS TEXT) ->> '$.marks.poller' != ?", string(task.ToolJob), clone)
}

// WaitingToLand reads the tasks whose work the given clone is to land, in the order of List. Deleted ones are among them.
func (r Reader) WaitingToLand(clone string) ([]task.Task, error) {
	return r.tasks(`WHERE n IN (SELECT n FROM tasks INDEXED BY tasks_held WHERE state = 'in_progress' AND holder = '')
		AND CAST(data AS TEXT) ->> '$.marks.work.clone' = ?`+workOrder, clone)
}
