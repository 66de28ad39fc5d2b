// Package cli is the command line, one file per command. It only translates:
// flags into requests and queries of package api, and their results into text or JSON.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/scan/advice"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Process is what the command line is given by main.
type Process struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Clock          func() time.Time
	Version        string
	// Arbiter is the value of TASKBOARD_ARBITER, which is no longer in the environment.
	Arbiter string
}

// command describes one command, or a family of them.
type command struct {
	name, group string
	// args is how help shows the arguments, of which there must be least to most. -1 is any number.
	args        string
	least, most int
	summary     string
	// about is more help, and examples are command lines without the leading "taskboard".
	about    string
	examples []string
	flags    []cli.Flag
	sections []section
	// A command without a group is hidden, unless it is in another's family.
	family []command
	run    func(*call) error
}

// call is one command being run.
type call struct {
	*cli.Context
	process Process
	ctx     context.Context
	// out is stdout, buffered.
	out   *bufio.Writer
	json  bool
	log   *slog.Logger
	input input
	// opened is the board, once a command has asked for it.
	opened *api.Board
}

// reported is an error that the command's result has already told. Only its exit code is left to give.
type reported struct{ error }

func (r reported) Unwrap() error { return r.error }

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, p Process) int {
	c := &call{process: p, ctx: ctx, out: bufio.NewWriterSize(p.Stdout, 64<<10), log: slog.New(&logHandler{out: p.Stderr})}
	app := c.app()
	line, err := arrange(app, p.Args)
	c.json = line.json
	if line.help {
		c.help(line.names)
	} else if err == nil {
		err = app.RunContext(ctx, slices.Concat([]string{app.Name}, line.names, line.rest))
	}
	exit := 0
	if err != nil {
		problem := api.ErrorOf(err, c.wording())
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			problem.Message = "interrupted before it had finished"
		}
		_, exit = api.CodeOf(err)
		if _, told := errors.AsType[reported](err); !told {
			c.note("taskboard: %s", problem.Message)
			if c.json {
				_ = c.encode(map[string]api.Error{"error": problem})
			}
		}
	}
	if err := c.out.Flush(); err != nil && exit == 0 {
		c.note("taskboard: cannot write the result: %v", err)
		exit = 1
	}
	if c.opened != nil {
		_ = c.opened.Close()
	}
	return exit
}

// action checks the number of arguments, reads the input and runs the command.
func (c *call) action(cmd command) cli.ActionFunc {
	return func(ctx *cli.Context) error {
		c.Context = ctx
		if ctx.NArg() < cmd.least {
			return task.Invalid("usage: %s %s", ctx.Command.HelpName, cmd.args)
		}
		if cmd.most >= 0 && ctx.NArg() > cmd.most {
			return task.Invalid("unexpected argument %q; %s; usage: %s %s", ctx.Args().Get(cmd.most), c.whereItGoes(cmd), ctx.Command.HelpName, cmd.args)
		}
		if ctx.IsSet("as") && ctx.String("as") == "" {
			return task.Invalid("--as is empty; give a name, or leave it out to act as git's user")
		}
		var err error
		c.input, err = c.readInput()
		if err != nil {
			return err
		}
		return cmd.run(c)
	}
}

// wording is the shell's, in which a command that acts keeps the caller's --as.
func (c *call) wording() task.Wording {
	if c.Context == nil {
		return advice.Shell
	}
	return advice.As(c.String("as"))
}

const switchValue = "a switch takes its value after =, as in --NAME=false"

// whereItGoes guesses what one argument too many was meant to be.
func (c *call) whereItGoes(cmd command) string {
	extra := c.arg(cmd.most)
	if _, ok := taskfile.ParseSwitch(extra); ok {
		return switchValue
	}
	var guesses []string
	if strings.Contains(cmd.args, "ID") && taskfile.ValidID(task.ID(extra)) {
		guesses = append(guesses, "give one task at a time")
	}
	if cmd.least == 1 && strings.Contains(cmd.args, "ID") && slices.ContainsFunc(cmd.flags, func(f cli.Flag) bool { return f.Names()[0] == "message" }) {
		guesses = append(guesses, "any text goes after -m")
	}
	if guesses != nil {
		return strings.Join(guesses, ", and ")
	}
	return "put text with spaces in quotes"
}

func (c *call) arg(i int) string { return c.Args().Get(i) }

// dir is the board's folder.
func (c *call) dir() (string, error) {
	return api.Find(cmp.Or(c.String("C"), os.Getenv("TASKBOARD_DIR")))
}

func (c *call) options() api.Options {
	return api.Options{Clock: c.process.Clock, Log: c.log, Progress: c.progress(), Arbiter: c.process.Arbiter}
}

// board opens the board for a command that may change it.
func (c *call) board() (*api.Board, error) { return c.open(c.options()) }

// open opens the board once. Later calls get the same, whatever their options.
func (c *call) open(o api.Options) (*api.Board, error) {
	if c.opened != nil {
		return c.opened, nil
	}
	dir, err := c.dir()
	if err != nil {
		return nil, err
	}
	b, err := api.Open(c.ctx, dir, o)
	if err != nil {
		return nil, err
	}
	c.opened = b.As(c.caller(), c.wording())
	return c.opened, nil
}

// reader opens the board for a command that only reads.
func (c *call) reader() (*api.Board, error) {
	o := c.options()
	o.Reading = true
	return c.open(o)
}

// method is a request or a query of the board.
type method[A, R any] = func(*api.Board, context.Context, A) (R, error)

// request opens the board and calls a method that may change it.
func request[A, R any](c *call, m method[A, R], args A) (none R, _ error) {
	b, err := c.board()
	if err != nil {
		return none, err
	}
	return m(b, c.ctx, args)
}

// perform is request, and prints the result: as JSON, or else with plain.
func perform[A, R any](c *call, m method[A, R], args A, plain func(R)) error {
	result, err := request(c, m, args)
	if err != nil {
		return err
	}
	return c.result(result, func() { plain(result) })
}

// query is perform for a method that only reads.
func query[A, R any](c *call, m method[A, R], args A, plain func(R)) error {
	if _, err := c.reader(); err != nil {
		return err
	}
	return perform(c, m, args, plain)
}

// caller is whoever gave the command, as far as flags and environment say.
func (c *call) caller() api.Caller {
	return api.Caller{
		Name: cmp.Or(c.String("as"), os.Getenv("TASKBOARD_ACTOR")),
		Run:  task.RunID(os.Getenv("TASKBOARD_RUN")), Task: task.ID(os.Getenv("TASKBOARD_TASK")), Token: os.Getenv("TASKBOARD_TOKEN"),
	}
}
