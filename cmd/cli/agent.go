package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func agentCommand() command {
	add := []string{"agent add crawler --preset claude --daily-usd 5 -- --model sonnet", "agent add counter -- wc -w"}
	return command{
		name: "agent", group: groupRun, args: "COMMAND",
		summary:  "Add, list, reset or remove this clone's agents",
		about:    "An agent is a command that reads a prompt on stdin and prints the result.",
		examples: add,
		family: []command{{
			name: "add", args: "NAME [-- COMMAND...]", least: 1, most: -1,
			summary:  "Register an agent, or replace one",
			about:    "The command runs without a shell. With --preset, what follows -- is added to the preset's arguments.",
			examples: add,
			flags: append(toolFlags(),
				text("preset", "a known `PROGRAM`: claude, codex, gemini or opencode"),
				count("parallel", 1, "how many fresh conversations may run at once, as `N`"),
				&cli.Float64Flag{Name: "daily-usd", Usage: "start no run once it has cost this many `DOLLARS` in a day; 0 is no limit"},
				count("daily-runs", 0, "start at most `N` runs a day; 0 is no limit")),
			run: addAgent,
		}, {
			name: "list", summary: "List the agents", examples: []string{"agent list"}, run: listAgents,
		}, {
			name: "reset", args: "NAME", least: 1, most: 1,
			summary: "Start a new standing conversation at its next run", examples: []string{"agent reset crawler"}, run: resetAgent,
		}, {
			name: "remove", args: "NAME", least: 1, most: 1,
			summary: "Remove an agent; its tasks stay", examples: []string{"agent remove crawler"},
			run: removing("agent", (*api.Board).RemoveAgent),
		}},
	}
}

func addAgent(c *call) error {
	a, err := request(c, (*api.Board).AddAgent, api.NewAgent{
		NewTool: c.newTool(), Preset: c.given("preset"),
		Parallel: int(c.Uint("parallel")), DailyUSD: c.Float64("daily-usd"), DailyRuns: int(c.Uint("daily-runs")),
	})
	if err != nil {
		return err
	}
	if a.Replaced {
		c.note("agent %s is replaced, with its options and budgets", a.Name)
	}
	c.warn(a.Warnings)
	return c.result(a, func() { c.printf("agent %[1]s takes the tasks assigned to @%[1]s or @new:%[1]s", a.Name) })
}

func listAgents(c *call) error {
	b, err := c.reader()
	if err != nil {
		return err
	}
	list, err := b.Agents()
	if err != nil {
		return err
	}
	var rows [][]string
	for _, a := range list.Agents {
		var budget []string
		if a.DailyUSD > 0 {
			budget = append(budget, api.Dollars(a.DailyUSD))
		}
		if a.DailyRuns > 0 {
			budget = append(budget, fmt.Sprintf("%d runs", a.DailyRuns))
		}
		rows = append(rows, []string{a.Name, fmt.Sprint(max(a.Parallel, 1)), strings.Join(budget, ", "), strings.Join(a.Command, " ")})
	}
	return c.result(list, func() {
		c.table([]string{"NAME", "PARALLEL", "DAILY", "COMMAND"}, rows)
		c.shown(len(rows), len(rows), "no agents; `taskboard agent add` registers one")
	})
}

func resetAgent(c *call) error {
	a, err := request(c, (*api.Board).ResetAgent, api.Name{Name: c.arg(0)})
	if err != nil {
		return err
	}
	return c.result(a, func() { c.printf("agent %s starts a new conversation at its next run", a.Name) })
}
