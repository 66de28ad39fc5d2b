package store

import (
	"database/sql"
	"slices"

	"taskboard/store/task"
)

// Column is some of the tasks of one status, and how many the filter picks.
type Column struct {
	Status task.Status
	Tasks  []task.Task
	Total  int
}

// Columns reads, for each status, whole tasks that are not archived. The filter's window applies
// to each column. Open tasks come in the order of List, closed ones latest first.
func (r Reader) Columns(statuses []task.Status, f Filter) ([]Column, error) {
	c := f.clause()
	c.and("NOT archived AND status IN "+among, list(statuses))
	// One pass serves all columns, since a search costs as much for one status as for all.
	type group struct {
		status task.Status
		total  int
		rows   string
	}
	groups, err := all(r, func(rows *sql.Rows) (g group, err error) {
		err = rows.Scan(&g.status, &g.total, &g.rows)
		return g, err
	}, "SELECT status, count(*), json_group_array(n) FROM tasks "+c.String()+" GROUP BY status", c.args...)
	if err != nil {
		return nil, err
	}
	columns := make([]Column, len(statuses))
	for i, status := range statuses {
		columns[i].Status = status
	}
	for _, g := range groups {
		order := workOrder
		if g.status.Closed() {
			order = " ORDER BY (SELECT CAST(data AS TEXT) ->> '$.closed' FROM records WHERE n = tasks.n) DESC, since DESC, id"
		}
		tasks, err := r.tasks("WHERE n IN (SELECT n FROM tasks WHERE n IN "+among+order+" LIMIT ? OFFSET ?)"+order, append(args{g.rows}, f.window()...)...)
		if err != nil {
			return nil, err
		}
		columns[slices.Index(statuses, g.status)] = Column{g.status, tasks, g.total}
	}
	return columns, nil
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

// CountByStatus counts the tasks that are not archived. Every status is a key.
func (r Reader) CountByStatus() (map[task.Status]int, error) {
	counts := map[task.Status]int{}
	for _, status := range task.Statuses() {
		counts[status] = 0
	}
	err := r.each("SELECT status, count(*) FROM tasks WHERE NOT archived GROUP BY status", nil, func(rows *sql.Rows) error {
		var status task.Status
		var n int
		err := rows.Scan(&status, &n)
		counts[status] = n
		return err
	})
	return counts, err
}
