package scan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// budgeted reports whether any agent has a budget, for which receipts must be up to date.
func (r router) budgeted() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.local.Agents)), func(a config.Agent) bool { return a.Budget() != config.Budget{} })
}

// usedToday adds up the agent's runs that began in the policy's day, whatever their outcome.
func (r router) usedToday(name string) (used task.Total, err error) {
	start, end := r.today()
	runs, err := r.Runs(store.RunFilter{Agent: name, Since: start})
	for _, receipt := range runs {
		if receipt.Started.Before(end) {
			used.Add(receipt)
		}
	}
	return used, err
}

// budget says whether the agent has used up its day.
func (r router) budget(name string) (*task.Wait, error) {
	budget := r.local.Agents[name].Budget()
	if budget == (config.Budget{}) {
		return nil, nil
	}
	used, err := r.usedToday(name)
	tokens := used.TokensIn + used.TokensOut
	var why string
	var means task.Means
	switch {
	case budget.Runs > 0 && used.Runs >= budget.Runs:
		why, means = fmt.Sprintf("its daily budget of %d runs", budget.Runs), task.ByMoreRuns
	case budget.USD > 0 && used.CostUSD >= budget.USD:
		why, means = fmt.Sprintf("$%.2f of its daily budget of $%.2f", used.CostUSD, budget.USD), task.ByMoreDollars
		if used.EstimatedUSD > 0 {
			why += fmt.Sprintf(", $%.2f of it by estimate", used.EstimatedUSD)
		}
	case budget.Tokens > 0 && tokens >= int64(budget.Tokens):
		why, means = fmt.Sprintf("%d tokens of its daily budget of %d", tokens, budget.Tokens), task.ByMoreTokens
	default:
		return nil, err
	}
	_, end := r.today()
	remedy := task.Remedy{Lead: "it goes on at " + end.Format(time.RFC3339) + ", or when", Means: means, Value: name, Effect: "raises the budget"}
	return waitFor(codeBudget, fmt.Sprintf("agent %s has used %s", name, why), remedy), err
}
