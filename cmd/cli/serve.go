package cli

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"taskboard/cmd/api"
	"taskboard/cmd/web"
	"taskboard/store/task"
)

func serveCommand() command {
	return command{
		name:     "serve",
		summary:  "Keep starting agents as tasks fall due; --web shows the board",
		about:    "It runs until it is interrupted. Runs that are under way are then stopped, after --grace, and recorded as interrupted.",
		examples: []string{"serve", "serve --web 127.0.0.1:7777 --watch --sync"},
		flags: []cli.Flag{
			jobsFlag(),
			text("grace", "when interrupted, start nothing new and give runs this `DURATION` to end"),
			toggle("new-token", "replace the web board's token, which signs every device out"),
			text("web", "show the board in a browser, at `ADDR`: PORT or :PORT on loopback, or HOST:PORT; port 0 picks a free one"),
			text("web-url", "the `URL` that a proxy gives the web board, as https://board.example.org; notifications link to it"),
			toggle("watch", "commit each valid edit of a task file, as git's user, once it is saved"),
			toggle("sync", "keep syncing with the remote: at the start, after each commit and at an interval"),
			text("sync-every", "with --sync, ask the remote for news every `DURATION` (default: 30s)"),
			remoteFlag(),
		},
		run: serve,
	}
}

func serve(c *call) error {
	c.log = slog.New(&logHandler{out: c.process.Stderr, clock: c.process.Clock})
	switch {
	case c.IsSet("web-url") && !c.IsSet("web"):
		return task.Invalid("--web-url needs --web")
	case c.IsSet("sync-every") && !c.Bool("sync"):
		return task.Invalid("--sync-every needs --sync")
	case c.IsSet("remote") && !c.Bool("sync"):
		return task.Invalid("--remote needs --sync")
	}
	b, err := c.board()
	if err != nil {
		return err
	}
	services, err := c.services(b)
	if err != nil {
		return err
	}
	if err := c.out.Flush(); err != nil {
		return err
	}

	c.log.Info("serving", "board", b.Dir())
	all, ctx := errgroup.WithContext(c.ctx)
	for _, service := range services {
		all.Go(func() error { return service(ctx) })
	}
	if err := all.Wait(); err != nil && c.ctx.Err() == nil {
		return err
	}
	c.log.Info("stopped")
	return nil
}

// service goes on until its context ends.
type service = func(context.Context) error

// services gives those that the flags ask for. It refuses what it can before the token is replaced or a link printed.
func (c *call) services(b *api.Board) ([]service, error) {
	grace, err := c.duration("grace")
	if err != nil {
		return nil, err
	}
	interval, err := c.positive("sync-every", "30s")
	if err != nil {
		return nil, err
	}
	serving := api.Serving{Jobs: int(c.Uint("jobs")), Grace: grace}
	services := []service{func(ctx context.Context) error { return b.Serve(ctx, serving) }}
	if c.Bool("sync") {
		services = append(services, func(ctx context.Context) error {
			b.KeepSynced(ctx, c.String("remote"), cmp.Or(time.Duration(interval), 30*time.Second))
			return nil
		})
	}
	if c.Bool("watch") {
		watch, err := b.Watcher()
		if err != nil {
			return nil, err
		}
		services = append(services, watch)
	}
	if !c.IsSet("web") {
		if c.Bool("new-token") {
			return services, b.NewWebToken(c.ctx)
		}
		return services, nil
	}
	server, err := web.Listen(c.ctx, b, web.Address{Listen: c.String("web"), Public: c.String("web-url")}, c.Bool("new-token"))
	if err != nil {
		return nil, err
	}
	return append(services, server.Serve), c.result(map[string]string{"url": server.URL()}, func() { c.printf("%s", server.URL()) })
}
