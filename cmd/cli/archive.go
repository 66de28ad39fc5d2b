package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func archiveCommand() command {
	return command{
		name: "archive", group: groupPlan,
		summary:  "Move old closed tasks to archive/YYYY-MM/",
		about:    "Only the files move, in one commit. The tasks keep their ids and states, so nothing is\nunblocked or blocked, and show and reopen still find them.",
		examples: []string{"archive --older-than 90d --dry-run"},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "older-than", Value: "30d", Usage: "only tasks closed at least this `DURATION` ago"},
			toggle("dry-run", "say what would move, and move nothing"),
		},
		run: func(c *call) error {
			age, err := c.duration("older-than")
			if err != nil {
				return err
			}
			b, err := c.board()
			if err != nil {
				return err
			}
			moved, o, err := b.Archive(c.ctx, c.caller(), age, c.Bool("dry-run"))
			if err != nil {
				return err
			}
			return c.result(struct {
				api.List[api.Row]
				api.Stored
			}{api.ListOf(moved, len(moved)), c.stored(o)}, func() {
				for _, t := range moved {
					c.printf("%s  %s", t.ID, t.Path)
				}
				c.shown(len(moved), len(moved), "nothing was closed that long ago")
			})
		},
	}
}
