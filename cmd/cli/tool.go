package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func toolCommand() command {
	add := []string{"tool add mail -- ./poll-mail.sh", "tool add has-source -- grep -q https://"}
	return command{
		name: "tool", args: "COMMAND",
		summary:  "Register commands that poll for news or check a result",
		about:    "A tool is a command that a tool job polls, or that verifies a result.",
		examples: add,
		family: []command{{
			name: "add", args: "NAME -- COMMAND...", least: 1, most: -1,
			summary: "Register a tool, or replace one", about: "The command runs without a shell.", examples: add, flags: toolFlags(),
			run: func(c *call) error {
				tool, err := request(c, (*api.Board).AddTool, c.newTool())
				if err != nil {
					return err
				}
				c.warn(tool.Warnings)
				return c.result(tool, func() { c.printf("tool %s can be named by --tool-name and --verify", tool.Name) })
			},
		}, {
			name: "list", summary: "List the tools", examples: []string{"tool list"},
			run: func(c *call) error { return query(c, (*api.Board).Tools, struct{}{}, c.tools) },
		}, {
			name: "remove", args: "NAME", least: 1, most: 1,
			summary: "Remove a tool; the tasks that name it wait", examples: []string{"tool remove mail"},
			run: removing("tool", (*api.Board).RemoveTool),
		}},
	}
}

func toolFlags() []cli.Flag {
	return []cli.Flag{
		text("dir", "the `DIR` to run in (default: the board's parent folder)"),
		texts("env", "one more environment variable, as `KEY=VALUE`"),
	}
}

func (c *call) newTool() api.NewTool {
	return api.NewTool{Name: api.Name{Name: c.arg(0)}, Command: c.Args().Tail(), Dir: c.given("dir"), Env: c.StringSlice("env")}
}

func removing(kind string, remove method[api.Name, api.Altered]) func(*call) error {
	return func(c *call) error {
		return perform(c, remove, api.Name{Name: c.arg(0)}, func(gone api.Altered) { c.printf("%s %s is removed", kind, gone.Name) })
	}
}

func (c *call) tools(list api.Tools) {
	var rows [][]string
	for _, tool := range list.Tools {
		rows = append(rows, []string{tool.Name, api.CommandLine(tool.Command)})
	}
	c.table([]string{"NAME", "COMMAND"}, rows)
	c.shown(len(rows), len(rows), "no tools; `taskboard tool add` registers one")
}
