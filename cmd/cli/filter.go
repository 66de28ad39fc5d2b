package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/board"
)

func filterFlags() []cli.Flag {
	return []cli.Flag{
		texts("assignee", "only tasks assigned to `NAME`; \"\" is nobody"),
		texts("label", "only tasks with this `LABEL`"),
		texts("type", "only tasks of this `TYPE`"),
		toggle("mine", "only tasks assigned to me or held by me"),
	}
}

// filter reads the flags that pick tasks, except --mine.
func (c *call) filter() (store.Filter, error) {
	f := store.Filter{Labels: c.values("label"), All: c.Bool("all")}
	f.Limit, f.Offset = c.page()
	return api.Choice{Statuses: c.values("status"), Types: c.values("type"), Assignees: c.values("assignee")}.Narrow(f)
}

// query opens the board, and reads what to list from flags and arguments.
func (c *call) query() (gitsync.View, store.Filter, error) {
	f, err := c.filter()
	if err != nil {
		return gitsync.View{}, f, err
	}
	f.Text = strings.Join(c.Args().Slice(), " ")
	b, v, err := c.look()
	if err != nil || !c.Bool("mine") {
		return v, f, err
	}
	me, err := b.Actor(c.ctx, c.caller(), v.Policy)
	return v, board.Mine(f, me), err
}
