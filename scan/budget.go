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
	var why, option string
	switch {
	case budget.Runs > 0 && used.Runs >= budget.Runs:
		why, option = fmt.Sprintf("its daily budget of %d runs", budget.Runs), "--daily-runs N"
	case budget.USD > 0 && used.CostUSD >= budget.USD:
		why, option = fmt.Sprintf("$%.2f of its daily budget of $%.2f", used.CostUSD, budget.USD), "--daily-usd DOLLARS"
		if used.EstimatedUSD > 0 {
			why += fmt.Sprintf(", $%.2f of it by estimate", used.EstimatedUSD)
		}
	case budget.Tokens > 0 && tokens >= int64(budget.Tokens):
		why, option = fmt.Sprintf("%d tokens of its daily budget of %d", tokens, budget.Tokens), "--daily-tokens N"
	default:
		return nil, err
	}
	_, end := r.today()
	return &task.Wait{
		Code: codeBudget, Why: fmt.Sprintf("agent %s has used %s", name, why),
		Fix: fmt.Sprintf("it goes on at %s, or when `taskboard agent add %s %s` raises the budget", end.Format(time.RFC3339), name, option),
	}, err
}
