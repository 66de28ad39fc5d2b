package scan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// budgeted reports whether any agent has a budget, for which receipts must be up to date.
func (r router) budgeted() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.local.Agents)), func(a config.Agent) bool { return a.Budget() != config.Budget{} })
}

// usedToday adds up the agent's runs that began in the policy's day, whatever their outcome.
func (r router) usedToday(name string) (task.Total, error) {
	start, end := r.today()
	sum, err := r.TotalOf(store.RunFilter{Agent: name, Since: start, Before: end})
	return sum.Total, err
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
		why, means = fmt.Sprintf("its daily budget of %d %s", budget.Runs, task.Plural(budget.Runs, "run")), task.ByMoreRuns
	case budget.USD > 0 && used.CostUSD >= budget.USD:
		why, means = task.Dollars(used.CostUSD)+" of its daily budget of "+task.Dollars(budget.USD), task.ByMoreDollars
		if used.EstimatedUSD > 0 {
			why += ", " + task.Dollars(used.EstimatedUSD) + " of it by estimate"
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

// dayOf gives the start of the day that a time is in, and that of the next.
func dayOf(at time.Time, zone *time.Location) (start, end time.Time) {
	year, month, day := at.In(zone).Date()
	wall := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	return schedule.Instant(wall, zone), schedule.Instant(wall.AddDate(0, 0, 1), zone)
}

func (r router) today() (start, end time.Time) { return dayOf(r.Facts.Now, r.Policy.Zone) }
