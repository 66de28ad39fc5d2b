package board

import (
	"fmt"

	"taskboard/store/task"
)

// underWay gives the run that holds the task or, if its agent has let go of it, whose process is still there.
func (tx *Tx) underWay(t task.Task) (task.RunID, error) {
	if t.Marks.Run != "" || !t.Running {
		return t.Marks.Run, nil
	}
	live, err := tx.LiveRuns()
	for _, run := range live {
		if run.Task == t.ID {
			return run.ID, err
		}
	}
	return "", err
}

// Halt is Do for the events that end the run under way: task.ActionStop and task.ActionInterrupt.
// If only is set, that must be the run.
func (op *Operation) Halt(ref string, only task.RunID, e task.Event) error {
	t, err := op.tx.Get(ref)
	if err != nil {
		return err
	}
	e.Run.ID, err = op.tx.underWay(t)
	if err != nil {
		return err
	}
	if only != "" && only != e.Run.ID {
		return task.Conflict("run %s of %s is no longer under way, so nothing was done", only, t.ID)
	}
	if err := op.request(t, e); err != nil {
		return err
	}
	switch {
	case e.Action == task.ActionStop && t.Marks.WaitsToLand():
	case !op.Task.Halted(e.Run.ID):
		op.Warnings = append(op.Warnings, fmt.Sprintf("no run holds %s, so the comment interrupted nothing", t.ID))
	case t.Marks.Run != "" && t.Marks.Clone != op.tx.Facts.Clone:
		op.Warnings = append(op.Warnings, fmt.Sprintf("run %s is another clone's, and goes on until a sync brings this there", e.Run.ID))
	case e.Run.ID != op.caller.Run:
		op.Stopping = e.Run.ID
	}
	if e.Action == task.ActionInterrupt && t.Marks.Run != "" && op.Task.Marks.Status == task.Blocked {
		op.Warnings = append(op.Warnings, op.Task.Reason)
	}
	return nil
}
