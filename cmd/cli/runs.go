package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"taskboard/cmd/api"
	"taskboard/store"
	"taskboard/store/task"
)

func runsCommand() command {
	return command{
		name: "runs", group: groupLook, args: "[ID]", most: 1,
		summary:  "List receipts and add up their cost",
		about:    "Skipped and missed occurrences are listed too. With --json each run names its log, and all totals are given.",
		examples: []string{"runs t-8f3a", "runs --since 7d --by agent"},
		flags: append(pageFlags(), text("agent", "only this agent's runs, by `NAME`"),
			text("since", "only runs of the last `DURATION`"), text("by", "add up by `GROUP`: agent, task or day")),
		run: runs,
	}
}

func runs(c *call) error {
	b, v, err := c.look()
	if err != nil {
		return err
	}
	filter := store.RunFilter{Agent: strings.TrimPrefix(c.String("agent"), "@")}
	if c.NArg() == 1 {
		t, err := v.Get(c.arg(0))
		if err != nil {
			return err
		}
		filter.Task = t.ID
	}
	if since, err := c.duration("since"); err != nil {
		return err
	} else if since > 0 {
		filter.Since = v.Facts.Now.Add(-since)
	}
	if err := b.ReadReceipts(c.ctx, v); err != nil {
		return err
	}
	all, err := v.Runs(filter)
	if err != nil {
		return err
	}
	limit, offset := c.page()
	page := api.RunsOf(b, all, v.Policy.Zone, limit, offset)
	by := c.String("by")
	group, known := map[string]map[string]task.Total{"": nil, "agent": page.Totals.ByAgent, "task": page.Totals.ByTask, "day": page.Totals.ByDay}[by]
	if !known {
		return task.Invalid("--by %s: give agent, task or day", by)
	}
	return c.result(page, func() {
		if by != "" {
			c.totals(by, group, page.Totals.Total)
			return
		}
		c.receipts(page.Runs, v.Policy.Zone)
		if page.Totals.CostUSD > 0 {
			c.printf("\n%d runs cost %s; --by agent, task or day splits that", page.Totals.Runs, api.Dollars(page.Totals.CostUSD))
		}
		c.shown(len(page.Runs), page.Total, "no runs yet")
	})
}

func (c *call) receipts(runs []api.Run, zone *time.Location) {
	var rows [][]string
	for _, r := range runs {
		cost := ""
		if r.CostUSD != nil {
			cost = api.Dollars(*r.CostUSD)
		}
		rows = append(rows, []string{string(r.Task), r.Started.In(zone).Format(minute), r.Agent, string(r.Outcome), cost, r.Detail})
	}
	c.table([]string{"TASK", "STARTED", "AGENT", "OUTCOME", "COST", "DETAIL"}, rows)
}

func (c *call) totals(by string, group map[string]task.Total, all task.Total) {
	row := func(name string, t task.Total) []string {
		return []string{name, strconv.Itoa(t.Runs), fmt.Sprint(t.TokensIn), fmt.Sprint(t.TokensOut), api.Dollars(t.CostUSD)}
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(group)) {
		rows = append(rows, row(name, group[name]))
	}
	c.table([]string{strings.ToUpper(by), "RUNS", "TOKENS IN", "TOKENS OUT", "COST"}, append(rows, row("all", all)))
}
