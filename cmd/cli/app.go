package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"taskboard/store/task"
)

func globalFlags() []cli.Flag {
	return []cli.Flag{
		text("C", "use the board in `DIR` (default: TASKBOARD_DIR, else the one found from here)"),
		text("as", "act under this `NAME` (default: TASKBOARD_ACTOR, else git's user)"),
		toggle("json", "print the result as JSON"),
	}
}

func usageError(ctx *cli.Context, err error, _ bool) error {
	return task.Invalid("%v; see `%s --help`", err, ctx.Command.HelpName)
}

func (c *call) app() *cli.App {
	app := &cli.App{
		Name: "taskboard", HelpName: "taskboard", Version: c.process.Version,
		Flags: globalFlags(), Writer: c.out, ErrWriter: c.process.Stderr,
		HideHelp: true, HideHelpCommand: true, DisableSliceFlagSeparator: true,
		Action:       func(*cli.Context) error { c.overview(); return nil },
		OnUsageError: usageError, ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, cmd := range commands() {
		built := c.build(cmd)
		built.Hidden = cmd.group == ""
		app.Commands = append(app.Commands, built)
	}
	return app
}

func (c *call) build(cmd command) *cli.Command {
	built := &cli.Command{Name: cmd.name, Flags: slices.Concat(cmd.flags, globalFlags()), HideHelp: true, HideHelpCommand: true, OnUsageError: usageError}
	for _, member := range cmd.family {
		built.Subcommands = append(built.Subcommands, c.build(member))
	}
	if cmd.run != nil {
		built.Action = c.action(cmd)
	}
	return built
}
