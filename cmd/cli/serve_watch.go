package cli

import (
	"context"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/gitsync/watch"
	"taskboard/store/task"
)

func watchService() service {
	return service{
		flags: []cli.Flag{toggle("watch", "commit each valid edit of a task file, as git's user, once it is saved")},
		prepare: func(c *call, b *api.Board) (func(context.Context) error, error) {
			if c.caller().Run != "" {
				return nil, task.Conflict("--watch commits as a person, so a running agent cannot start it; use `taskboard update`")
			}
			return func(ctx context.Context) error { return watch.Run(ctx, b.Clone) }, nil
		},
	}
}
