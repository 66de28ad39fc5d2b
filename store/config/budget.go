package config

// DefaultDailyRuns stops a model that was given no budget.
const DefaultDailyRuns = 200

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
		return Budget{Runs: DefaultDailyRuns, Default: true}
	}
	return b
}
