package web

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"taskboard/cmd/api"
	"taskboard/store"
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
	Days     int
	Troubled int
	Agents   []agentTotal
	Charts   []chart
	Titles   map[task.ID]string
	Pager    pager
}

// runs reads receipts, those that only git has among them.
func (r *request) runs(f store.RunFilter) ([]task.Run, error) {
	if err := r.server.board.ReadReceipts(r.Context(), r.view); err != nil {
		return nil, err
	}
	return r.view.Runs(f)
}

func runsPage(r *request) error {
	days, err := strconv.Atoi(cmp.Or(r.Form.Get("days"), strconv.Itoa(defaultDays)))
	if err != nil || days < 1 || days > mostDays {
		return task.Invalid("days must be a number from 1 to %d", mostDays)
	}
	runs, err := r.runs(store.RunFilter{Agent: r.Form.Get("agent"), Since: r.day(1 - days)})
	if err != nil {
		return err
	}
	d := runsData{
		Runs: api.RunsOf(r.server.board, runs, r.Zone(), runRows, r.offset(runRows)),
		Days: days, Titles: map[task.ID]string{}, Pager: r.pager(runRows, len(runs)),
	}
	for _, run := range d.Runs.Runs {
		t, err := r.view.Find(run.Task)
		if err != nil {
			return err
		}
		d.Titles[run.Task] = cmp.Or(t.Title, string(run.Task))
	}
	d.plot(r, runs)
	return r.render("runs", "Runs", d)
}

func (d *runsData) plot(r *request, runs []task.Run) {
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
		d.Agents = append(d.Agents, agentTotal{name, byAgent[name], agents[len(agents)-1].Colour})
	}
	succeeded := series{"succeeded", "succeeded", map[string]float64{}}
	troubled := series{"failed or cut short", "failed", map[string]float64{}}
	running := series{"running", "running", map[string]float64{}}
	for _, run := range runs {
		day := run.Started.In(r.Zone()).Format(time.DateOnly)
		switch run.Outcome {
		case task.Skipped, task.Missed:
			continue
		case task.Succeeded:
			succeeded.byDay[day]++
		case task.Running:
			running.byDay[day]++
		default:
			troubled.byDay[day]++
			d.Troubled++
		}
		if run.CostUSD != nil {
			agents[min(slices.Index(names, run.Agent), agentColours-1)].byDay[day] += *run.CostUSD
		}
	}
	days := make([]time.Time, d.Days)
	for i := range days {
		days[i] = r.day(i + 1 - d.Days)
	}
	d.Charts = []chart{
		stack("Cost by day", days, agents, 0.01, api.Dollars),
		stack("Runs by day", days, []series{succeeded, troubled, running}, 1, func(n float64) string { return number(int(n)) }),
	}
}
