package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func syncService() service {
	return service{
		flags: []cli.Flag{
			toggle("sync", "keep syncing with the remote: at the start, after each commit and at an interval"),
			text("sync-every", "that interval, as a `DURATION` (default: 30s)"),
			remoteFlag(),
		},
		prepare: func(c *call, b *api.Board) (func(context.Context) error, error) {
			interval, err := c.positive("sync-every", "30s")
			return func(ctx context.Context) error {
				b.KeepSynced(ctx, c.String("remote"), cmp.Or(time.Duration(interval), 30*time.Second))
				return nil
			}, err
		},
	}
}
