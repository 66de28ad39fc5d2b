package cli

import (
	"context"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func watchService() service {
	return service{
		flags:   []cli.Flag{toggle("watch", "commit each valid edit of a task file, as git's user, once it is saved")},
		prepare: func(_ *call, b *api.Board) (func(context.Context) error, error) { return b.Watcher() },
	}
}
