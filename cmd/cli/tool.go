package cli

import (
	"maps"
	"slices"
	"strings"

	"taskboard/store/config"
	"taskboard/store/task"
)

func toolCommand() command {
	add := []string{"tool add mail -- ./poll-mail.sh", "tool add has-source -- grep -q https://"}
	return command{
		name: "tool", group: groupRun, args: "COMMAND",
		summary:  "Add, list or remove this clone's tools",
		about:    "A tool is a command that a tool job polls, or that verifies a result.",
		examples: add,
		family: []command{{
			name: "add", args: "NAME -- COMMAND...", least: 1, most: -1,
			summary: "Register a tool, or replace one", about: "The command runs without a shell.", examples: add, flags: toolFlags(),
			run: func(c *call) error {
				if err := c.mayDefineTools(); err != nil {
					return err
				}
				tool := config.Tool{Command: c.Args().Tail()}
				if err := c.register("tool", &tool, func(l *config.Local) { l.Tools[c.name()] = tool }); err != nil {
					return err
				}
				return c.result(namedTool{c.name(), tool.Masked(c.opened.Masker())}, func() { c.printf("tool %s can be named by --tool-name and --verify", c.name()) })
			},
		}, {
			name: "list", summary: "List the tools", examples: []string{"tool list"}, run: listTools,
		}, {
			name: "remove", args: "NAME", least: 1, most: 1,
			summary: "Remove a tool; the tasks that name it wait", examples: []string{"tool remove mail"},
			run: func(c *call) error {
				return unregister(c, "tool", func(l *config.Local) map[string]config.Tool { return l.Tools })
			},
		}},
	}
}

// mayDefineTools refuses an agent, which could make its own check pass.
func (c *call) mayDefineTools() error {
	b, v, err := c.configuring()
	if err != nil {
		return err
	}
	actor, err := b.Actor(c.ctx, c.caller(), v.Policy)
	if err != nil || actor.Person {
		return err
	}
	return task.Conflict("%s is an agent, and cannot define the tools that check its work; ask a person", actor.Name)
}

type namedTool struct {
	Name string `json:"name"`
	config.Tool
}

func listTools(c *call) error {
	local, err := c.local()
	if err != nil {
		return err
	}
	tools, masker := []namedTool{}, c.opened.Masker()
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(local.Tools)) {
		tool := local.Tools[name].Masked(masker)
		tools = append(tools, namedTool{name, tool})
		rows = append(rows, []string{name, strings.Join(tool.Command, " ")})
	}
	return c.result(map[string]any{"tools": tools, "total": len(tools)}, func() {
		c.table([]string{"NAME", "COMMAND"}, rows)
		c.shown(len(rows), len(rows), "no tools; `taskboard tool add` registers one")
	})
}
