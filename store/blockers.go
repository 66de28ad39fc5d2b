package store

import "taskboard/store/task"

const openBlockers = `SELECT count(*) FROM edges e WHERE e.task = ?1
	AND NOT EXISTS (SELECT 1 FROM tasks b WHERE b.id = e.blocker AND b.state = 'done' AND NOT b.archived)`

// link stores the task's edges, and counts its open blockers.
func (tx *Tx) link(id task.ID, was, now []task.ID) (open int, err error) {
	if len(was) > 0 {
		if err := tx.exec("DELETE FROM edges WHERE task = ?", id); err != nil {
			return 0, err
		}
	}
	for _, blocker := range now {
		if err := tx.exec("INSERT INTO edges VALUES (?, ?)", string(id), string(blocker)); err != nil {
			return 0, err
		}
	}
	err = tx.one(openBlockers, args{string(id)}, &open)
	return open, err
}

// recount tells t's dependants that it has become done, or is so no longer.
func (tx *Tx) recount(was, t task.Task) error {
	asked, err := tx.ids(`UPDATE tasks SET open = open + iif(?, -1, 1) WHERE id IN (SELECT task FROM edges WHERE blocker = ?)
		RETURNING iif(type = 'approval' AND state = 'in_review' AND open = 0, id, '')`, t.Satisfies(), t.ID)
	for _, id := range asked {
		if id != "" && was.ID != "" {
			tx.stirred[id] = true
		}
	}
	return err
}

// Dependants lists the tasks that name id as a blocker.
func (r Reader) Dependants(id task.ID) ([]task.ID, error) {
	return r.ids("SELECT task FROM edges JOIN tasks ON id = task WHERE blocker = ? AND NOT archived ORDER BY task", id)
}

// WaitingFor reads the tasks that name this one as a blocker.
func (r Reader) WaitingFor(id task.ID) ([]task.Task, error) {
	return r.tasks("WHERE id IN (SELECT task FROM edges WHERE blocker = ?)", id)
}

// CheckGraph is task.CheckGraph over the stored tasks.
func (r Reader) CheckGraph(ids []task.ID) (problems map[task.ID]task.Problem, err error) {
	nodes := map[task.ID]task.Node{}
	problems = task.CheckGraph(ids, func(id task.ID) (node task.Node, found bool) {
		node, found = nodes[id]
		if found {
			return node, true
		}
		var blockedBy string
		lookupErr := r.one(`SELECT true, blocked_by, state IN ('done', 'canceled'),
				scheduled AND (SELECT json_extract(CAST(data AS TEXT), '$.spec.when.kind') != 'at' FROM records WHERE n = tasks.n),
				EXISTS (SELECT 1 FROM edges WHERE blocker = id)
			FROM tasks WHERE id = ? AND NOT archived`, args{string(id)}, &found, &blockedBy, &node.Closed, &node.Recurring, &node.Named)
		if lookupErr != nil {
			err = lookupErr
		}
		node.BlockedBy = fromLines[task.ID](blockedBy)
		if found {
			nodes[id] = node
		}
		return node, found
	})
	return problems, err
}

// ChainStarts lists, in the order of List, up to limit tasks at which chains of
// blockers stand: open tasks that have a blocker or a dependant, and no blocker that is still to be worked on.
func (r Reader) ChainStarts(limit int) ([]task.ID, error) {
	return r.ids(`SELECT id FROM tasks t WHERE state NOT IN ('done', 'canceled') AND NOT archived
		AND (blocked_by != '' OR EXISTS (SELECT 1 FROM edges WHERE blocker = t.id))
		AND (open = 0 OR NOT EXISTS (SELECT 1 FROM edges JOIN tasks b ON b.id = blocker
			WHERE task = t.id AND b.state NOT IN ('done', 'canceled') AND NOT b.archived))`+workOrder+" LIMIT ?", limit)
}
