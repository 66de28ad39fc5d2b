package web

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const (
	runRows     = 50
	defaultDays = 30
	mostDays    = 366
	// agentColours is how many agents the cost chart tells apart. The last colour is for all the rest.
	agentColours = 6
)

type agentTotal struct {
	Name string
	task.Total
	Colour string
}

type runsData struct {
	api.Runs
	// Days is the length of the period, or 0 for a Day and for all of a Task's runs.
	Days          int
	Day           string
	Task          task.Task
	ByDay, ByPlan runGroups
	Troubled      int
	Agents        []agentTotal
	Charts        []chart
	Titles        map[task.ID]string
	Pager         pager
}

func runsPage(r *request) error {
	var d runsData
	filter, err := d.pick(r)
	if err != nil {
		return err
	}
	d.Runs, err = r.view.ChartRuns(r.Context(), filter)
	if err != nil {
		return err
	}
	d.Titles, d.Pager = map[task.ID]string{}, r.pager(runRows, d.Total)
	if d.Day == "" {
		d.ByDay = r.byDay(d.Totals)
	}
	if d.Task.ID == "" && d.Total > 0 {
		d.ByPlan, err = r.byPlan(d.Totals)
		if err != nil {
			return err
		}
	}
	for _, run := range d.Runs.Runs {
		t, err := r.view.Find(run.Task)
		if err != nil {
			return err
		}
		d.Titles[run.Task] = cmp.Or(t.Title, string(run.Task))
	}
	d.plot(r)
	return r.render("runs", "Runs", d)
}

// pick reads which runs are asked for.
func (d *runsData) pick(r *request) (f api.RunFilter, err error) {
	f = api.RunFilter{Agent: r.Form.Get("agent"), Day: r.Form.Get("day")}
	f.Paging = api.Paging{Limit: runRows, Offset: r.offset(runRows)}
	if ref := r.Form.Get("task"); ref != "" {
		d.Task, err = r.view.Get(ref)
		if err != nil {
			return f, err
		}
		f.ID = &ref
	}
	switch {
	case f.Day != "":
		d.Day = dayName(f.Day)
	case f.ID == nil || r.Form.Get("days") != "":
		d.Days, err = strconv.Atoi(cmp.Or(r.Form.Get("days"), strconv.Itoa(defaultDays)))
		if err != nil || d.Days < 1 || d.Days > mostDays {
			return f, task.Invalid("days must be a number from 1 to %d", mostDays)
		}
		// At midnight today has no length, and a Since of 0 would pick all runs.
		f.Since = api.Duration(max(r.view.Facts.Now.Sub(r.day(1-d.Days)), time.Nanosecond))
	}
	return f, nil
}

func (d *runsData) plot(r *request) {
	byAgent := d.Totals.ByAgent
	names := slices.SortedFunc(maps.Keys(byAgent), func(a, b string) int {
		return cmp.Or(cmp.Compare(byAgent[b].CostUSD, byAgent[a].CostUSD), cmp.Compare(a, b))
	})
	var agents []series
	for i, name := range names {
		if i < agentColours {
			agents = append(agents, series{Name: name, Colour: "hue" + strconv.Itoa(i), byDay: map[string]float64{}})
		} else {
			agents[agentColours-1].Name = "others"
		}
		for day, cost := range d.Totals.DailyCost[name] {
			agents[len(agents)-1].byDay[day] += cost
		}
		d.Agents = append(d.Agents, agentTotal{name, byAgent[name], agents[len(agents)-1].Colour})
	}
	succeeded := series{"succeeded", "succeeded", d.Totals.DailyRuns[task.Succeeded]}
	running := series{"running", "running", d.Totals.DailyRuns[task.Running]}
	troubled := series{"failed or cut short", "failed", map[string]float64{}}
	for outcome, byDay := range d.Totals.DailyRuns {
		if slices.Contains([]task.Outcome{task.Skipped, task.Missed, task.Succeeded, task.Running}, outcome) {
			continue
		}
		for day, n := range byDay {
			troubled.byDay[day] += n
			d.Troubled += int(n)
		}
	}
	if d.Days == 0 {
		return
	}
	days := make([]time.Time, d.Days)
	for i := range days {
		days[i] = r.day(i + 1 - d.Days)
	}
	d.Charts = []chart{
		stack("Cost by day", days, agents, 0.01, task.Dollars),
		stack("Runs by day", days, []series{succeeded, troubled, running}, 1, func(n float64) string { return number(int(n)) }),
	}
}
