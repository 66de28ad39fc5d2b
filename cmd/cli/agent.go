package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/config"
	"taskboard/store/task"
)

func agentCommand() command {
	add := []string{"agent add crawler --preset claude --daily-usd 5 -- --model sonnet", "agent add counter -- wc -w", "agent add crawler --daily-usd 10 --pool readers"}
	return command{
		name: "agent", args: "COMMAND",
		summary:  "Register the programs that do tasks, such as Claude Code or Codex",
		about:    "An agent is a preset for a known program, or any command that reads a prompt on stdin and prints the result. Each clone has its own.",
		examples: add,
		family: []command{{
			name: "add", args: "NAME [-- COMMAND...]", least: 1, most: -1,
			summary: "Register an agent, replace one, or change its budget",
			about: "The command runs without a shell. With --preset, what follows -- is added to the preset's arguments.\n" +
				"With neither, the agent keeps its command, and only the options that are given change.",
			examples: add,
			flags: append(toolFlags(),
				oneOf("preset", "a known `PROGRAM`", api.Presets()...),
				text("pool", "also take the tasks assigned to @`POOL`"),
				count("parallel", 1, "do up to `N` tasks at once, of those for a repository, a pool or @new:NAME"),
				&cli.Float64Flag{Name: "daily-usd", Usage: "start no run once it has cost this many `DOLLARS` in a day; 0 is no limit"},
				count("daily-runs", 0, "start at most `N` runs a day; 0 is no limit, or 200 for a preset with no other budget"),
				count("daily-tokens", 0, "start no run once it has used `N` tokens in a day; 0 is no limit")),
			run: addAgent,
		}, {
			name: "list", summary: "List the agents, and who is paused, resting or out of budget", examples: []string{"agent list"},
			run: func(c *call) error { return query(c, (*api.Board).Agents, struct{}{}, c.agents) },
		}, {
			name: "test", args: "NAME", least: 1, most: 1,
			summary: "Check with one tiny run that an agent works",
			about: "It says whether the program starts, is logged in, reaches the board's tools and reports usage, and exits with 1 if not.\n" +
				"The run is on a scratch board: it leaves no task or commit, and no budget counts it.",
			examples: []string{"agent test crawler"}, run: testAgent,
		}, {
			name: "reset", args: "NAME", least: 1, most: 1,
			summary: "Have an agent start a new conversation at its next run", examples: []string{"agent reset crawler"}, run: resetAgent,
		}, {
			name: "remove", args: "NAME", least: 1, most: 1,
			summary: "Remove an agent; its tasks stay", examples: []string{"agent remove crawler"},
			run: removing("agent", (*api.Board).RemoveAgent),
		}},
	}
}

func addAgent(c *call) error {
	n := api.NewAgent{NewTool: c.newTool(), Preset: c.given("preset"), AgentOptions: api.AgentOptions{
		Pool: c.given("pool"), Parallel: c.givenCount("parallel"), DailyRuns: c.givenCount("daily-runs"), DailyTokens: c.givenCount("daily-tokens"),
	}}
	if c.IsSet("daily-usd") {
		n.DailyUSD = new(c.Float64("daily-usd"))
	}
	a, err := request(c, (*api.Board).AddAgent, n)
	if err != nil {
		return err
	}
	if a.Replaced {
		c.note("agent %s is replaced, with its options and budgets", a.Name)
	}
	c.warn(a.Warnings)
	return c.result(a, func() {
		c.printf("agent %[1]s takes the tasks assigned to @%[1]s or @new:%[1]s", a.Name)
		if a.Pool != "" {
			c.printf("it shares those assigned to @%s with the rest of that pool", a.Pool)
		}
		switch {
		case a.Budget.Default:
			c.printf("it has no budget of its own, so it stops at %d runs a day; `taskboard agent add %s --daily-runs N` changes that", a.Budget.Runs, a.Name)
		case a.Budget != config.Budget{}:
			c.printf("it stops at %s a day", budgetText(a.Budget))
		}
	})
}

func budgetText(b config.Budget) string {
	var parts []string
	if b.USD > 0 {
		parts = append(parts, task.Dollars(b.USD))
	}
	if b.Runs > 0 {
		parts = append(parts, counted(b.Runs, "run"))
	}
	if b.Tokens > 0 {
		parts = append(parts, counted(b.Tokens, "token"))
	}
	return strings.Join(parts, ", ")
}

func (c *call) agents(list api.Agents) {
	var rows [][]string
	for _, a := range list.Agents {
		state := a.Label()
		if !a.Until.IsZero() {
			state += " until " + stamp(a.Until, list.Zone)
		}
		rows = append(rows, []string{a.Name, a.Pool, fmt.Sprint(max(a.Parallel, 1)), budgetText(a.Budget), state, api.CommandLine(a.Command)})
	}
	c.table([]string{"NAME", "POOL", "PARALLEL", "DAILY", "STATE", "COMMAND"}, rows)
	for _, a := range list.Agents {
		if !a.Ready() {
			c.note("%s; %s", a.Reason, a.Fix)
		}
	}
	c.shown(len(rows), len(rows), "no agents; `taskboard agent add` registers one")
}

func testAgent(c *call) error {
	trial, err := request(c, (*api.Board).TestAgent, api.Name{Name: c.arg(0)})
	if err != nil {
		return err
	}
	err = c.result(trial, func() {
		for _, check := range trial.Checks {
			if check.OK {
				c.printf("ok: %s", check.Says)
			} else {
				c.printf("fault: %s\n  fix: %s", check.Says, check.Fix)
			}
		}
	})
	if err != nil || trial.OK {
		return err
	}
	return reported{errors.New(trial.Error.Message)}
}

func resetAgent(c *call) error {
	return perform(c, (*api.Board).ResetAgent, api.Name{Name: c.arg(0)}, func(a api.Altered) {
		c.printf("agent %s starts a new conversation at its next run", a.Name)
	})
}
