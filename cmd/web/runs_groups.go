package web

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// shownPlans is how many of the costliest plans the page of runs lists.
const shownPlans = 10

// runGroup is the total of some runs, and the address that lists them.
type runGroup struct {
	Name, Link string
	task.Total
}

// runGroups is a table of them.
type runGroups struct {
	Heading string
	Groups  []runGroup
}

// Today is the date, as an address has it.
func (r *request) Today() string { return r.day(0).Format(time.DateOnly) }

// dayName gives a date as people write it.
func dayName(date string) string {
	day, _ := time.Parse(time.DateOnly, date)
	return day.Format("Mon 2 Jan 2006")
}

// byDay has the latest first.
func (r *request) byDay(totals api.Totals) runGroups {
	table := runGroups{Heading: "Day"}
	for _, date := range slices.Backward(slices.Sorted(maps.Keys(totals.ByDay))) {
		table.Groups = append(table.Groups, runGroup{dayName(date), r.Link("day", date), totals.ByDay[date]})
	}
	return table
}

func (r *request) byPlan(totals api.Totals) (runGroups, error) {
	table := runGroups{Heading: "Plan"}
	plans, err := r.view.ByPlan(totals)
	ids := slices.SortedFunc(maps.Keys(plans), func(a, b task.ID) int {
		return cmp.Or(cmp.Compare(plans[b].CostUSD, plans[a].CostUSD), cmp.Compare(a, b))
	})
	for _, id := range api.Page(ids, shownPlans, 0) {
		plan, err := r.view.Find(id)
		if err != nil {
			return table, err
		}
		table.Groups = append(table.Groups, runGroup{plan.Title, r.Link("task", string(id)), plans[id]})
	}
	return table, err
}
