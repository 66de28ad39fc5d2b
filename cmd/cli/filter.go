package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

// filterFlags are those of every command that picks tasks.
func filterFlags() []cli.Flag {
	return append(keyFilterFlags(), toggle("mine", "only tasks assigned to me or held by me"))
}

// keyFilterFlags leave out --mine, for a command that gives it a meaning of its own.
func keyFilterFlags() []cli.Flag {
	return []cli.Flag{
		texts("status", "only tasks with this `STATUS`"),
		text("parent", "only the children of the task with this `ID`"),
		texts("assignee", "only tasks assigned to `NAME`; \"\" is nobody"),
		texts("label", "only tasks with this `LABEL`"),
		texts("type", "only tasks of this `TYPE`"),
	}
}

// filter reads the flags that pick tasks.
func (c *call) filter() api.Filter {
	return api.Filter{
		Statuses: c.values("status"), Types: c.values("type"), Assignees: c.values("assignee"),
		Labels: c.values("label"), Parent: c.given("parent"), Mine: c.Bool("mine"), All: c.Bool("all"), Paging: c.page(),
	}
}
