package store

import (
	"slices"

	"taskboard/store/task"
)

// Column reads whole tasks of one status that are not archived, and says how
// many the filter picks. Open ones come in the order of List, closed ones latest first.
func (r Reader) Column(status task.Status, f Filter) (tasks []task.Task, total int, err error) {
	c := f.clause()
	c.and("status = ? AND NOT archived", string(status))
	if err := r.one("SELECT count(*) FROM tasks "+c.String(), c.args, &total); err != nil || total == 0 {
		return nil, 0, err
	}
	order := workOrder
	if status.Closed() {
		order = " ORDER BY (SELECT CAST(data AS TEXT) ->> '$.closed' FROM records WHERE n = tasks.n) DESC, since DESC, id"
	}
	if f.Limit == 0 {
		f.Limit = total
	}
	tasks, err = r.tasks("WHERE n IN (SELECT n FROM tasks "+c.String()+order+" LIMIT ? OFFSET ?)"+order, append(c.args, f.Limit, f.Offset)...)
	return tasks, total, err
}

// Vocabulary lists, sorted, the assignees and the labels of the tasks that are not archived.
func (r Reader) Vocabulary() (assignees, labels []string, err error) {
	assignees, err = all(r, column[string], "SELECT DISTINCT assignee FROM tasks WHERE assignee != '' AND NOT archived ORDER BY 1")
	if err != nil {
		return nil, nil, err
	}
	sets, err := all(r, column[string], "SELECT DISTINCT labels FROM tasks WHERE labels != '' AND NOT archived")
	for _, set := range sets {
		labels = append(labels, fromLines[string](set)...)
	}
	slices.Sort(labels)
	return assignees, slices.Compact(labels), err
}

// ChainStarts lists, in the order of List, up to limit tasks at which chains of
// blockers stand: open tasks that have a blocker or a dependant, and no blocker that is still to be worked on.
func (r Reader) ChainStarts(limit int) ([]task.ID, error) {
	return r.ids(`SELECT id FROM tasks t WHERE state NOT IN ('done', 'canceled') AND NOT archived
		AND (blocked_by != '' OR EXISTS (SELECT 1 FROM edges WHERE blocker = t.id))
		AND (open = 0 OR NOT EXISTS (SELECT 1 FROM edges JOIN tasks b ON b.id = blocker
			WHERE task = t.id AND b.state NOT IN ('done', 'canceled') AND NOT b.archived))`+workOrder+" LIMIT ?", limit)
}
