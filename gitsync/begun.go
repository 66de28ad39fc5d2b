package gitsync

import (
	"fmt"

	"taskboard/store"
	"taskboard/store/task"
)

// begunSubject changes with the plan's state, which ends the alert.
func begunSubject(plan task.Task) string {
	return fmt.Sprintf("plan %s %d.%d", plan.ID, plan.Marks.Round, plan.Marks.Step)
}

// BegunElsewhereAlert is the inbox entry of a due plan that another clone has begun or ended, with no commit here to show for it.
func BegunElsewhereAlert(plan task.Task) store.Alert {
	cause := fmt.Errorf("another clone has begun or ended it, and that has not arrived here; sync there and here or, if that clone is gone, run `taskboard reopen %s --force`", plan.ID)
	return store.AlertOf(task.NeedsSync, begunSubject(plan), plan.ID, cause)
}
