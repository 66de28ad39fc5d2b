package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func filterFlags() []cli.Flag {
	return []cli.Flag{
		texts("assignee", "only tasks assigned to `NAME`; \"\" is nobody"),
		texts("label", "only tasks with this `LABEL`"),
		texts("type", "only tasks of this `TYPE`"),
		toggle("mine", "only tasks assigned to me or held by me"),
	}
}

// filter reads the flags and arguments that pick tasks.
func (c *call) filter() api.Filter {
	return api.Filter{
		Text: strings.Join(c.Args().Slice(), " "), Statuses: c.values("status"), Types: c.values("type"), Assignees: c.values("assignee"),
		Labels: c.values("label"), Parent: c.given("parent"), Mine: c.Bool("mine"), All: c.Bool("all"), Paging: c.page(),
	}
}
