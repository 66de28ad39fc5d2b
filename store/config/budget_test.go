package config

import "testing"

func TestAModelAlwaysHasABudgetThatCanStopIt(t *testing.T) {
	byDefault := Budget{Runs: 200, Default: true}
	for _, c := range []struct {
		agent Agent
		want  Budget
	}{
		{Agent{}, Budget{}},
		{Agent{Output: "claude"}, byDefault},
		{Agent{Output: "claude", DailyUSD: 5}, Budget{USD: 5}},
		{Agent{Output: "codex", DailyUSD: 5}, byDefault},
		{Agent{Output: "codex", DailyTokens: 9}, Budget{Tokens: 9}},
		{Agent{Output: "gemini", DailyRuns: 500}, Budget{Runs: 500}},
	} {
		if got := c.agent.Budget(); got != c.want {
			t.Errorf("%+v: got %+v, want %+v", c.agent, got, c.want)
		}
	}
}
