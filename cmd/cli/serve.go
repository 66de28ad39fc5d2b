package cli

import (
	"context"
	"log/slog"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// service is something that serve can do beside the scanner.
type service struct {
	// The first flag turns the service on.
	flags []cli.Flag
	// prepare refuses what it can before any agent is started, and returns
	// the work, which goes on until its context ends.
	prepare func(*call, *api.Board) (work func(context.Context) error, err error)
}

func services() []service {
	return []service{tokenService(), webService(), watchService(), syncService()}
}

func serveCommand() command {
	cmd := command{
		name: "serve", group: groupRun,
		summary:  "Keep starting agents as tasks fall due",
		about:    "It runs until it is interrupted. Runs that are under way are then stopped, after --grace, and recorded as interrupted.",
		examples: []string{"serve", "serve --web 127.0.0.1:7777 --watch --sync"},
		flags:    []cli.Flag{jobsFlag(), text("grace", "when interrupted, start nothing new and give runs this `DURATION` to end")},
		run:      serve,
	}
	for _, s := range services() {
		cmd.flags = append(cmd.flags, s.flags...)
	}
	return cmd
}

func serve(c *call) error {
	c.log = slog.New(&logHandler{out: c.process.Stderr, clock: c.process.Clock})
	grace, err := c.duration("grace")
	if err != nil {
		return err
	}
	b, err := c.board()
	if err != nil {
		return err
	}
	scanner := func(ctx context.Context) error { return b.Serve(ctx, api.Serving{Jobs: c.jobs(), Grace: grace}) }
	works := []func(context.Context) error{scanner}
	for _, s := range services() {
		if name := s.flags[0].Names()[0]; c.IsSet(name) && c.Value(name) != false {
			work, err := s.prepare(c, b)
			if err != nil {
				return err
			}
			works = append(works, work)
		} else if i := slices.IndexFunc(s.flags[1:], func(f cli.Flag) bool { return c.IsSet(f.Names()[0]) }); i >= 0 {
			return task.Invalid("--%s needs --%s", s.flags[1+i].Names()[0], name)
		}
	}
	if err := c.out.Flush(); err != nil {
		return err
	}

	c.log.Info("serving", "board", b.Dir())
	all, ctx := errgroup.WithContext(c.ctx)
	for _, work := range works {
		all.Go(func() error { return work(ctx) })
	}
	if err := all.Wait(); err != nil && c.ctx.Err() == nil {
		return err
	}
	c.log.Info("stopped")
	return nil
}
