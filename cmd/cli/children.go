package cli

import (
	"slices"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// shownChildren is how many children are listed under a task.
const shownChildren = 20

// children lists a task's children. If they are too many, it lists only open ones.
func (c *call) children(parent task.ID, f api.Family) {
	if f.Progress.Total == 0 {
		return
	}
	c.printf("\nChildren, %s:", f.Progress)
	shown := f.Children
	if len(shown) > shownChildren {
		open := slices.DeleteFunc(slices.Clone(shown), func(child api.Row) bool { return child.Status.Closed() })
		shown = api.Page(open, shownChildren, 0)
	}
	for _, child := range shown {
		c.printf("  %s [%s] %s", child.ID, child.Status, task.OneLine(child.Title, longestLabel))
	}
	if len(shown) < len(f.Children) {
		c.printf("  %d are left out; `taskboard list --all --parent %s` has them", len(f.Children)-len(shown), parent)
	}
}
