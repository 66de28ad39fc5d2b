package gitsync

import (
	"context"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store/task"
)

// LastOf gives the newest commit that names a task and has a sought action, or the zero value.
// It compares no trees, and reads no further back than that commit or the task's creation.
func (cl *Clone) LastOf(ctx context.Context, v View, id task.ID, sought func(task.Action) bool) (last Event, err error) {
	if v.Tip.IsZero() {
		return last, nil
	}
	err = cl.repo.Log(ctx, func(e git.Entry) bool {
		event := v.event(e)
		if !slices.Contains(event.Tasks, id) {
			return true
		}
		if sought(task.Action(event.Action)) {
			last = event
			return false
		}
		return event.Action != "create"
	}, v.Tip.String())
	return last, err
}
