package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/store/config"
	"taskboard/store/task"
)

func toolFlags() []cli.Flag {
	return []cli.Flag{
		text("dir", "the `DIR` to run in (default: the board's parent folder)"),
		texts("env", "one more environment variable, as `KEY=VALUE`"),
	}
}

// name is the agent or tool that the first argument names.
func (c *call) name() string { return strings.TrimPrefix(c.arg(0), "@") }

func (c *call) local() (config.Local, error) {
	b, _, err := c.look()
	if err != nil {
		return config.Local{}, err
	}
	return b.Local()
}

// configuring opens the board for a change of this clone's agents or tools.
// A dispatched run may not make one: it could lift its own budget.
func (c *call) configuring() (*api.Board, gitsync.View, error) {
	if c.caller().Run != "" {
		return nil, gitsync.View{}, task.Conflict("a running agent cannot change this clone's agents or tools; ask a person")
	}
	if _, err := c.board(); err != nil {
		return nil, gitsync.View{}, err
	}
	return c.look()
}

// register completes a command from the flags, and calls store to put it in the settings.
func (c *call) register(kind string, tool *config.Tool, store func(*config.Local)) (err error) {
	if err := config.ValidName(c.name()); err != nil {
		return err
	}
	if len(tool.Command) == 0 || tool.Command[0] == "" {
		return task.Invalid("a command is needed: taskboard %s add %s -- COMMAND...", kind, c.name())
	}
	for _, pair := range c.StringSlice("env") {
		if strings.Index(pair, "=") < 1 {
			return task.Invalid("--env takes KEY=VALUE")
		}
		tool.Env = append(tool.Env, pair)
	}
	if c.IsSet("dir") {
		tool.Dir, err = filepath.Abs(c.String("dir"))
		if err != nil {
			return err
		}
		if info, err := os.Stat(tool.Dir); err != nil || !info.IsDir() {
			return task.Invalid("--dir %s is no folder; create it first", c.String("dir"))
		}
	}
	b, _, err := c.configuring()
	if err != nil {
		return err
	}
	// A path that works where it was typed, and not where the command will run, is meant from here.
	if missing := proc.Find(tool.Command[0], cmp.Or(tool.Dir, b.Workspace())); missing != nil {
		if here, _ := filepath.Abs(tool.Command[0]); strings.Contains(tool.Command[0], "/") && proc.Find(here, ".") == nil {
			tool.Command[0] = here
		} else {
			c.note("warning: %v; its tasks wait until it can start", missing)
		}
	}
	if err := tool.StoreSecrets(); err != nil {
		return err
	}
	_, err = b.Configure(func(l *config.Local) error {
		store(l)
		return nil
	})
	if err != nil {
		tool.Secrets.Discard()
		return err
	}
	dir := cmp.Or(tool.Dir, b.Workspace())
	if strings.HasPrefix(tool.Secrets.File, dir+"/") {
		c.note("warning: it works in %s, which holds its secrets too; give it a folder of its own with --dir", dir)
	}
	return nil
}

func unregister[T any](c *call, kind string, among func(*config.Local) map[string]T) error {
	b, _, err := c.configuring()
	if err != nil {
		return err
	}
	_, err = b.Configure(func(l *config.Local) error {
		if _, known := among(l)[c.name()]; !known {
			return errUnregistered(kind, c.name())
		}
		delete(among(l), c.name())
		return nil
	})
	if err != nil {
		return err
	}
	return c.result(map[string]any{"name": c.name(), "removed": true}, func() { c.printf("%s %s is removed", kind, c.name()) })
}

func errUnregistered(kind, name string) error {
	return task.Invalid("this clone has no %s %s; see `taskboard %[1]s list`", kind, name)
}
