package config

import "slices"

// Agent is a command that is given a prompt and does a task.
type Agent struct {
	// Preset names the preset that it follows. Command is then only the program
	// and the user's arguments, and Env only the user's variables.
	Preset string `yaml:"preset,omitempty" json:"preset,omitempty"`
	Tool   `yaml:",inline"`
	// Resume replaces Command when a conversation goes on; {conversation}
	// stands for its id.
	Resume []string `yaml:"resume,omitempty,flow" json:"resume,omitempty"`
	// Output names the program whose output format stdout has. Empty is plain text.
	// With a Preset it is the same, and is not stored.
	Output string `yaml:"output,omitempty" json:"output,omitempty"`
	// Pool is a name that it shares with the agents that may stand in for it.
	Pool string `yaml:"pool,omitempty" json:"pool,omitempty"`
	// Parallel is how many fresh conversations may run at once; 0 means 1.
	Parallel int `yaml:"parallel,omitempty" json:"parallel"`
	// DailyUSD, DailyRuns and DailyTokens are budgets per day in the policy's zone; 0 means none.
	DailyUSD    float64 `yaml:"daily_usd,omitempty" json:"daily_usd"`
	DailyRuns   int     `yaml:"daily_runs,omitempty" json:"daily_runs"`
	DailyTokens int     `yaml:"daily_tokens,omitempty" json:"daily_tokens"`
}

// defaultDailyRuns stops a model that was given no budget.
const defaultDailyRuns = 200

// ReportsCost says whether the agent's program tells what a run has cost. All that have an Output tell their tokens.
func (a Agent) ReportsCost() bool { return a.Output == "claude" || a.Output == "opencode" }

// Budget is what an agent may use in a day. A zero is no limit.
type Budget struct {
	USD    float64 `json:"usd"`
	Runs   int     `json:"runs"`
	Tokens int     `json:"tokens"`
	// Default says that the agent has no budget of its own.
	Default bool `json:"default,omitzero"`
}

// Budget gives the budget that holds. Dollars that the program never reports are none.
func (a Agent) Budget() Budget {
	b := Budget{USD: a.DailyUSD, Runs: a.DailyRuns, Tokens: a.DailyTokens}
	if !a.ReportsCost() {
		b.USD = 0
	}
	if a.Output != "" && b == (Budget{}) {
		return Budget{Runs: defaultDailyRuns, Default: true}
	}
	return b
}

// Pools lists the names of the pools, in order.
func (l Local) Pools() (pools []string) {
	for _, a := range l.Agents {
		if a.Pool != "" {
			pools = append(pools, a.Pool)
		}
	}
	slices.Sort(pools)
	return slices.Compact(pools)
}

// Members lists the agents of a pool, in order.
func (l Local) Members(pool string) (names []string) {
	for name, a := range l.Agents {
		if a.Pool != "" && a.Pool == pool {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *reader) agent(parent entry) Agent {
	tool, others := r.toolKeys(parent)
	a := Agent{Tool: tool}
	for _, e := range others {
		switch e.normal {
		case "preset":
			a.Preset = r.text(e)
		case "pool":
			a.Pool = r.text(e)
		case "dailytokens":
			r.number(e, 0, &a.DailyTokens)
		case "resume":
			a.Resume = r.command(e)
		case "output":
			a.Output = r.text(e)
		case "parallel":
			r.number(e, 0, &a.Parallel)
		case "dailyruns":
			r.number(e, 0, &a.DailyRuns)
		case "dailyusd":
			r.dollars(e, &a.DailyUSD)
		default:
			r.unknown(e, "preset", "command", "dir", "env", "private_env", "resume", "output", "pool", "parallel", "daily_usd", "daily_runs", "daily_tokens")
		}
	}
	if a.Preset == "" {
		return a
	}
	if a.Resume != nil || a.Output != "" {
		r.fault(parent.line, "remove either preset, or resume and output", "%s follows a preset, which sets its resume and output", parent.key)
	}
	a.Output = a.Preset
	return a
}

// pools checks that each pool has a name that an assignee can have, and that is no agent's.
func (r *reader) pools(agents entry, l Local) {
	for _, pool := range l.Pools() {
		cause, fix := nameFault(pool)
		if _, taken := l.Agents[pool]; taken {
			cause, fix = "is also an agent's", "choose another name"
		}
		if cause != "" {
			r.fault(agents.line, fix, "the pool name %.80q %s", pool, cause)
		}
	}
}
