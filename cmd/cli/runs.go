package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func runsCommand() command {
	return command{
		name: "runs", args: "[ID]", most: 1,
		summary:  "List runs and add up their cost",
		about:    "A plan's runs are those of its copies, its steps and all their children.\nSkipped and missed occurrences are listed too. With --json each run names its log, and all totals are given;\nthose by task only for the 100 costliest, unless you add --by task.",
		examples: []string{"runs t-8f3a", "runs --since 7d --by agent"},
		flags: append(slices.Concat(pageFlags(), filterFlags()), text("agent", "only the runs of the agent `NAME`"),
			text("since", "only runs of the last `DURATION`"), oneOf("by", "add up by `GROUP`", "agent", "task", "day")),
		run: runs,
	}
}

func runs(c *call) error {
	since, err := c.duration("since")
	if err != nil {
		return err
	}
	by := c.String("by")
	if !slices.Contains([]string{"", "agent", "task", "day"}, by) {
		return task.Invalid("--by %s: give agent, task or day", by)
	}
	filter := api.RunFilter{ID: c.optionalID(), Agent: c.String("agent"), Since: since, AllTasks: by == "task", Filter: c.filter()}
	return query(c, (*api.Board).Runs, filter, func(page api.Runs) {
		if by != "" {
			c.totals(by, page.Totals)
			c.estimates(page.Totals.Total)
			return
		}
		c.receipts(page)
		if page.Totals.CostUSD > 0 {
			c.printf("\n%s cost %s; --by agent, task or day splits that", counted(page.Totals.Runs, "run"), task.Dollars(page.Totals.CostUSD))
		}
		c.estimates(page.Totals.Total)
		c.shown(len(page.Runs), page.Total, "no runs yet")
	})
}

func (c *call) estimates(all task.Total) {
	if all.EstimatedUSD > 0 {
		c.printf("~%s of the cost is estimated, for runs that reported none", task.Dollars(all.EstimatedUSD))
	}
}

func (c *call) receipts(page api.Runs) {
	var rows [][]string
	for _, r := range page.Runs {
		cost := ""
		if r.CostUSD != nil {
			cost = task.Dollars(*r.CostUSD)
		}
		if r.Estimated && cost != "" {
			cost = "~" + cost
		}
		rows = append(rows, []string{string(r.Task), stamp(r.Started, page.Zone), r.Agent, string(r.Outcome), cost, r.Detail})
	}
	c.table([]string{"TASK", "STARTED", "AGENT", "OUTCOME", "COST", "DETAIL"}, rows)
}

func (c *call) totals(by string, all api.Totals) {
	group := map[string]map[string]task.Total{"agent": all.ByAgent, "task": all.ByTask, "day": all.ByDay}[by]
	row := func(name string, t task.Total) []string {
		return []string{name, strconv.Itoa(t.Runs), fmt.Sprint(t.TokensIn), fmt.Sprint(t.TokensOut), task.Dollars(t.CostUSD)}
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(group)) {
		rows = append(rows, row(name, group[name]))
	}
	c.table([]string{strings.ToUpper(by), "RUNS", "TOKENS IN", "TOKENS OUT", "COST"}, append(rows, row("all", all.Total)))
}
