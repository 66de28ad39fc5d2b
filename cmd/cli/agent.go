package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/scan/agent"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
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
			run: func(c *call) error {
				return unregister(c, "agent", func(l *config.Local) map[string]config.Agent { return l.Agents })
			},
		}},
	}
}

type namedAgent struct {
	Name string `json:"name"`
	config.Agent
}

// mostParallel bounds the locks that a scanner tries for one run.
const mostParallel = 256

func addAgent(c *call) (err error) {
	var a config.Agent
	if c.IsSet("preset") {
		a, err = agent.Preset(c.String("preset"), c.Args().Tail())
		if err != nil {
			return err
		}
	} else {
		a.Command = c.Args().Tail()
	}
	a.Parallel, a.DailyUSD, a.DailyRuns = int(c.Uint("parallel")), c.Float64("daily-usd"), int(c.Uint("daily-runs"))
	switch {
	case a.Parallel < 1 || a.Parallel > mostParallel:
		return task.Invalid("--parallel must be from 1 to %d", mostParallel)
	case a.DailyUSD < 0 || math.IsNaN(a.DailyUSD) || math.IsInf(a.DailyUSD, 0):
		return task.Invalid("--daily-usd must be an amount such as 5 or 0.50")
	}
	_, v, err := c.configuring()
	if err != nil {
		return err
	}
	if v.Policy.IsPerson(c.name()) {
		return task.Invalid("%s is one of the policy's people, and their tasks never start an agent; choose another name", c.name())
	}
	var before config.Agent
	err = c.register("agent", &a.Tool, func(l *config.Local) { before, l.Agents[c.name()] = l.Agents[c.name()], a })
	if err == nil && before.Output != a.Output {
		err = c.forget() // another program cannot go on with this one's conversation
	}
	if err != nil {
		return err
	}
	if before.Command != nil {
		c.note("agent %s is replaced, with its options and budgets", c.name())
	}
	if a.DailyUSD > 0 && a.Output != "claude" && a.Output != "opencode" {
		c.note("warning: this program reports no cost, so --daily-usd will never stop it; use --daily-runs")
	}
	return c.result(namedAgent{c.name(), a.Masked(c.opened.Masker())}, func() { c.printf("agent %[1]s takes the tasks assigned to @%[1]s or @new:%[1]s", c.name()) })
}

func listAgents(c *call) error {
	local, err := c.local()
	if err != nil {
		return err
	}
	agents, masker := []namedAgent{}, c.opened.Masker()
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(local.Agents)) {
		a := local.Agents[name].Masked(masker)
		var budget []string
		if a.DailyUSD > 0 {
			budget = append(budget, api.Dollars(a.DailyUSD))
		}
		if a.DailyRuns > 0 {
			budget = append(budget, fmt.Sprintf("%d runs", a.DailyRuns))
		}
		agents = append(agents, namedAgent{name, a})
		rows = append(rows, []string{name, fmt.Sprint(max(a.Parallel, 1)), strings.Join(budget, ", "), strings.Join(a.Command, " ")})
	}
	return c.result(map[string]any{"agents": agents, "total": len(agents)}, func() {
		c.table([]string{"NAME", "PARALLEL", "DAILY", "COMMAND"}, rows)
		c.shown(len(rows), len(rows), "no agents; `taskboard agent add` registers one")
	})
}

func resetAgent(c *call) error {
	if _, err := c.board(); err != nil {
		return err
	}
	local, err := c.local()
	if err != nil {
		return err
	}
	if _, known := local.Agents[c.name()]; !known {
		return errUnregistered("agent", c.name())
	}
	if err := c.forget(); err != nil {
		return err
	}
	return c.result(map[string]any{"name": c.name(), "reset": true}, func() { c.printf("agent %s starts a new conversation at its next run", c.name()) })
}

// forget ends the standing conversation of the agent that the first argument names.
func (c *call) forget() error {
	return c.opened.Note(func(tx *store.Tx) error { return tx.SaveConversation(c.name(), "", nil) })
}
