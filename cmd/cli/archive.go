package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func archiveCommand() command {
	return command{
		name:     "archive",
		summary:  "Move old closed tasks to archive/YYYY-MM/",
		about:    "Only the files move, some 2,000 a commit. The tasks keep their ids and states, so nothing is\nunblocked or blocked, and show and reopen still find them.\nWith archive_after in the policy, serve does this by itself.",
		examples: []string{"archive --older-than 90d --dry-run"},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "older-than", Value: "30d", DefaultText: "30d", Usage: "only tasks closed at least this `DURATION` ago"},
			toggle("dry-run", "say what would move, and move nothing"),
		},
		run: func(c *call) error {
			age, err := c.duration("older-than")
			if err != nil {
				return err
			}
			moved, err := request(c, (*api.Board).Archive, api.Archiving{OlderThan: age, DryRun: c.Bool("dry-run")})
			if err != nil {
				return err
			}
			c.stored(moved.Stored)
			return c.result(moved, func() {
				for _, t := range moved.Tasks {
					c.printf("%s  %s", t.ID, t.Path)
				}
				c.shown(moved.Total, moved.Total, "nothing to archive")
			})
		},
	}
}
