package store

import (
	"database/sql"

	"taskboard/store/task"
)

// PlanMembers gives the descendants of each plan whose parent is no plan. Those of a recurring plan include its copies' steps.
func (r Reader) PlanMembers() (map[task.ID][]task.ID, error) {
	members := map[task.ID][]task.ID{}
	return members, r.each(`WITH RECURSIVE family (root, member) AS (
			SELECT id, id FROM tasks WHERE type = ?1 AND NOT EXISTS (SELECT 1 FROM tasks AS above WHERE above.id = tasks.parent AND above.type = ?1)
			UNION SELECT root, id FROM family JOIN tasks ON parent = member AND parent != '')
		SELECT root, member FROM family`, args{string(task.Plan)}, func(rows *sql.Rows) error {
		var plan, member task.ID
		err := rows.Scan(&plan, &member)
		members[plan] = append(members[plan], member)
		return err
	})
}

// Plans reads one page of the open or the closed plans that are not in backlog, and says how many there are.
// Those under way come first, and then the newest.
func (r Reader) Plans(closed bool, limit, offset int) (plans []task.Task, total int, err error) {
	const picked = "WHERE type = 'plan' AND NOT archived AND state != 'backlog' AND (state IN ('done', 'canceled')) = ?"
	return r.counted(picked, " ORDER BY state != 'in_progress', since DESC, id", args{closed}, Filter{Limit: limit, Offset: offset})
}

// Templates reads one page of the tasks in backlog, plans first, and says how many there are.
func (r Reader) Templates(limit, offset int) (templates []task.Task, total int, err error) {
	return r.counted("WHERE state = 'backlog' AND NOT archived", " ORDER BY type != 'plan', priority DESC, since, id", nil, Filter{Limit: limit, Offset: offset})
}

func (r Reader) counted(picked, order string, values args, page Filter) (tasks []task.Task, total int, err error) {
	err = r.one("SELECT count(*) FROM tasks "+picked, values, &total)
	if err != nil || total == 0 {
		return nil, 0, err
	}
	tasks, err = r.tasks("WHERE n IN (SELECT n FROM tasks "+picked+order+" LIMIT ? OFFSET ?)"+order, append(values, page.window()...)...)
	return tasks, total, err
}
