package api

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"taskboard/scan"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// mostParallel bounds the locks that a scanner tries for one run.
const mostParallel = 256

// Presets names the agent programs that have a preset.
func Presets() []string { return agent.Presets() }

// AgentOptions are what can change about an agent while its command stays. A nil one is left as it is.
type AgentOptions struct {
	Pool        *string  `json:"pool,omitzero"`
	Parallel    *int     `json:"parallel,omitzero"`
	DailyUSD    *float64 `json:"daily_usd,omitzero"`
	DailyRuns   *int     `json:"daily_runs,omitzero"`
	DailyTokens *int     `json:"daily_tokens,omitzero"`
}

// NewAgent is an agent to register. With a Preset, Command is added to the preset's arguments.
// With neither, the options change a registered agent.
type NewAgent struct {
	NewTool
	Preset *string `json:"preset,omitzero"`
	AgentOptions
}

// Agent is a registered agent, with its preset written out and its secrets masked.
type Agent struct {
	Name string `json:"name"`
	config.Agent
	// Budget is the one that holds, which may be the default.
	Budget config.Budget `json:"budget"`
	// Standing is nil in the answer to a change.
	*scan.Standing
	Replaced bool     `json:"replaced,omitzero"`
	Warnings []string `json:"warnings,omitzero"`
}

// Agents lists this clone's agents by name.
type Agents struct {
	Agents []Agent `json:"agents"`
	Total  int     `json:"total"`
	// Zone is the policy's.
	Zone *time.Location `json:"-"`
}

func (b *Board) agentOf(name string, a config.Agent) Agent {
	return Agent{Name: name, Agent: agent.Expand(a).Masked(b.clone.Masker()), Budget: a.Budget()}
}

// Agents reads them, and says whether each may start a run now.
func (b *Board) Agents(ctx context.Context, _ struct{}) (Agents, error) {
	return query(ctx, b, func(v View) (Agents, error) {
		local, err := b.clone.Local()
		if err != nil {
			return Agents{}, err
		}
		standings, err := scan.Standings(ctx, b.clone, v.View)
		agents := []Agent{}
		for _, name := range slices.Sorted(maps.Keys(local.Agents)) {
			a := b.agentOf(name, local.Agents[name])
			a.Standing = new(standings[name])
			agents = append(agents, a)
		}
		return Agents{agents, len(agents), v.Policy.Zone}, err
	})
}

// applyTo refuses a budget that could never stop the agent.
func (o AgentOptions) applyTo(a *config.Agent) error {
	a.Pool = strings.TrimPrefix(*cmp.Or(o.Pool, &a.Pool), "@")
	a.Parallel = *cmp.Or(o.Parallel, new(max(a.Parallel, 1)))
	a.DailyUSD = *cmp.Or(o.DailyUSD, &a.DailyUSD)
	a.DailyRuns = *cmp.Or(o.DailyRuns, &a.DailyRuns)
	a.DailyTokens = *cmp.Or(o.DailyTokens, &a.DailyTokens)
	switch {
	case a.Parallel < 1 || a.Parallel > mostParallel:
		return task.Invalid("--parallel must be from 1 to %d", mostParallel)
	case a.DailyUSD < 0 || math.IsNaN(a.DailyUSD) || math.IsInf(a.DailyUSD, 0):
		return task.Invalid("--daily-usd must be an amount such as 5 or 0.50")
	case a.Output == "" && (o.DailyUSD != nil && a.DailyUSD > 0 || o.DailyTokens != nil && a.DailyTokens > 0):
		return task.Invalid("a plain command reports no cost and no tokens, so that budget would never stop it; use --daily-runs")
	case o.DailyUSD != nil && a.DailyUSD > 0 && !a.ReportsCost():
		return task.Invalid("%s reports no cost, so --daily-usd would never stop it; use --daily-tokens or --daily-runs", a.Output)
	}
	return nil
}

// AddAgent registers an agent, replaces one, or changes its options.
func (b *Board) AddAgent(ctx context.Context, n NewAgent) (Agent, error) {
	if err := b.mayConfigure(); err != nil {
		return Agent{}, err
	}
	if err := b.Read(ctx, n.checkNames); err != nil {
		return Agent{}, err
	}
	if n.Preset == nil && len(n.Command) == 0 && n.AgentOptions != (AgentOptions{}) {
		return b.changeAgent(n)
	}
	a, err := n.agent()
	if err != nil {
		return Agent{}, err
	}
	name := n.bare()
	var before config.Agent
	warnings, err := b.register(ctx, "agent", n.NewTool, &a.Tool, func(l *config.Local) { before, l.Agents[name] = l.Agents[name], a })
	if err != nil {
		return Agent{}, err
	}
	if before.Output != a.Output {
		err = b.forget(ctx, name) // another program cannot go on with this one's conversation
	}
	added := b.agentOf(name, a)
	added.Replaced, added.Warnings = before.Command != nil, warnings
	return added, err
}

func (n NewAgent) agent() (a config.Agent, err error) {
	a.Command = n.Command
	if n.Preset != nil {
		a, err = agent.Preset(*n.Preset, n.Command)
		if err != nil {
			return a, err
		}
	}
	err = n.applyTo(&a)
	return a, err
}

// checkNames refuses a name or a pool that stands for a person.
func (n NewAgent) checkNames(v View) error {
	for _, name := range []string{n.bare(), strings.TrimPrefix(*cmp.Or(n.Pool, new("")), "@")} {
		if v.Policy.IsPerson(name) {
			return task.Invalid("%s is one of the policy's people, and their tasks never start an agent; choose another name", name)
		}
	}
	return nil
}

func (b *Board) changeAgent(n NewAgent) (Agent, error) {
	name := n.bare()
	local, err := b.clone.Configure(func(l *config.Local) error {
		a, known := l.Agents[name]
		switch {
		case !known:
			return task.Invalid("this clone has no agent %s, so a command is needed: taskboard agent add %[1]s -- COMMAND...", name)
		case n.Dir != nil || len(n.Env) > 0:
			return task.Invalid("--dir and --env belong to the command; give that or --preset too, which replaces agent %s", name)
		}
		err := n.applyTo(&a)
		l.Agents[name] = a
		return err
	})
	if err != nil {
		return Agent{}, err
	}
	return b.agentOf(name, local.Agents[name]), nil
}
