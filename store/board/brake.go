package board

import (
	"fmt"

	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

const restsInBacklog = "; it rests in backlog until a person releases it"

// afresh reports whether the caller is a run that a person or a schedule asked for.
func (op *Operation) afresh() (bool, error) {
	if op.caller.Run == "" {
		return false, nil
	}
	t, err := op.tx.Find(op.caller.Task)
	if err != nil || t.ID == "" || t.Restarts > 0 {
		return false, err
	}
	origin, err := op.tx.Origin(t)
	return origin == "" || t.When.Recurring(), err
}

// delegate records the parent of a task that a run creates, and applies the delegation limits.
func (op *Operation) delegate(file *taskfile.File) error {
	if op.caller.Run == "" {
		return nil
	}
	parent, excess, err := op.tx.countDelegation(op.caller.Run, file.ID)
	if err != nil || parent == "" {
		return err
	}
	if given := file.Spec.Parent; given != "" && given != parent {
		op.Warnings = append(op.Warnings, fmt.Sprintf("the parent is %s, not %s: a task created during a run belongs to that run's task", parent, given))
	}
	file.Spec.Parent = parent
	if excess != "" {
		file.Status, file.Reason = task.Backlog, task.BrakePrefix+excess
		op.Warnings = append(op.Warnings, file.Reason+restsInBacklog)
	}
	return nil
}

// countDelegation notes that a run creates a task. It gives the run's task,
// or "" for a run of some other board, and the limit that is passed, if any.
func (tx *Tx) countDelegation(run task.RunID, id task.ID) (parent task.ID, excess string, err error) {
	runs, err := tx.Runs(store.RunFilter{ID: run})
	if err != nil || len(runs) == 0 {
		return "", "", err
	}
	count, err := tx.Delegate(run, id)
	if err != nil {
		return "", "", err
	}
	limits, depth := tx.Policy.Limits, 0
	for above := runs[0].Task; above != "" && depth <= limits.Depth; depth++ {
		t, err := tx.Find(above)
		if err != nil {
			return "", "", err
		}
		above, err = tx.Origin(t)
		if err != nil {
			return "", "", err
		}
	}
	switch {
	case depth > limits.Depth:
		excess = fmt.Sprintf("it was delegated more than %d levels deep", limits.Depth)
	case count > limits.TasksPerRun:
		excess = fmt.Sprintf("run %s created more than %d tasks", run, limits.TasksPerRun)
	}
	return runs[0].Task, excess, nil
}

// Admit counts the new task files that a run is about to commit as delegated, and reports those past a limit.
func (tx *Tx) Admit(run task.RunID, added []task.Task, fix string) (refused task.Problems, err error) {
	for _, t := range added {
		_, excess, err := tx.countDelegation(run, t.ID)
		if err != nil {
			return nil, err
		}
		if excess != "" {
			refused = append(refused, task.Problem{Path: t.Path, Line: 1, Cause: task.BrakePrefix + excess, Fix: fix})
		}
	}
	return refused, nil
}
