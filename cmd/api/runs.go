package api

import (
	"context"
	"math"
	"os"
	"strings"
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

// costliestTasks bounds Totals.ByTask, since a recurring plan makes new tasks all the time.
const costliestTasks = 100

// Run is a receipt.
type Run struct {
	task.Run
	// Log is the path of its log, while this clone has that.
	Log string `json:"log,omitzero"`
}

// Totals adds up the runs of all pages.
type Totals struct {
	task.Total
	ByAgent map[string]task.Total `json:"by_agent"`
	ByTask  map[string]task.Total `json:"by_task"`
	// MoreTasks says that ByTask has only the costliest.
	MoreTasks bool `json:"more_tasks,omitzero"`
	// ByDay has dates in the policy's time zone as keys.
	ByDay map[string]task.Total `json:"by_day"`
	// DailyCost is by agent and date, and DailyRuns by outcome and date. Only ChartRuns gives them.
	DailyCost map[string]map[string]float64       `json:"-"`
	DailyRuns map[task.Outcome]map[string]float64 `json:"-"`
}

// Runs is one page of receipts.
type Runs struct {
	Runs   []Run          `json:"runs"`
	Total  int            `json:"total"`
	Totals Totals         `json:"totals"`
	Zone   *time.Location `json:"-"`
}

// RunFilter picks receipts.
type RunFilter struct {
	// ID picks a task's runs; for a plan, those of all its descendants.
	ID    *string `json:"id,omitzero"`
	Agent string  `json:"agent,omitzero"`
	// Since, unless it is 0, picks the runs that started at most that long ago.
	Since Duration `json:"since,omitzero"`
	// Day picks those that started on a date, YYYY-MM-DD, in the policy's time zone.
	Day string `json:"day,omitzero"`
	// AllTasks has the totals list every task, and not only the 100 costliest.
	AllTasks bool `json:"all_tasks,omitzero"`
	// Filter picks the runs by their tasks, closed ones too, and the page.
	Filter
}

// Runs lists receipts and adds up their cost.
func (b *Board) Runs(ctx context.Context, f RunFilter) (Runs, error) {
	return query(ctx, b, func(v View) (Runs, error) {
		picked, err := v.pickRuns(ctx, f)
		if err != nil {
			return Runs{}, err
		}
		return v.receipts(ctx, picked, f.Paging, f.AllTasks)
	})
}

// ChartRuns does that in this view for all tasks, and also splits each day.
func (v View) ChartRuns(ctx context.Context, f RunFilter) (Runs, error) {
	picked, err := v.pickRuns(ctx, f)
	if err != nil {
		return Runs{}, err
	}
	page, err := v.receipts(ctx, picked, f.Paging, true)
	if err != nil {
		return Runs{}, err
	}
	sums, err := v.SumRuns(picked, store.ByDay, store.ByAgent, store.ByOutcome)
	page.Totals.DailyCost, page.Totals.DailyRuns = map[string]map[string]float64{}, map[task.Outcome]map[string]float64{}
	for _, sum := range sums {
		addDaily(page.Totals.DailyRuns, sum.Outcome, sum.Day, float64(sum.Listed))
		addDaily(page.Totals.DailyCost, sum.Agent, sum.Day, sum.CostUSD)
	}
	return page, err
}

func (v View) pickRuns(ctx context.Context, f RunFilter) (picked store.RunFilter, err error) {
	t, err := v.optional(f.ID)
	if err != nil {
		return picked, err
	}
	picked = store.RunFilter{Task: t.ID, Agent: strings.TrimPrefix(f.Agent, "@")}
	if t.Type == task.Plan {
		picked.Task, picked.Family = "", t.ID
	}
	if f.Since > 0 {
		picked.Since = v.Facts.Now.Add(-time.Duration(f.Since))
	}
	if f.Day != "" {
		date, err := time.Parse(time.DateOnly, f.Day)
		if err != nil || f.Since > 0 {
			return picked, task.Invalid("a day is a date such as 2027-01-31, and goes with no other period")
		}
		picked.Since, picked.Before = v.dayOf(date)
	}
	picked.Tasks, err = v.Resolve(ctx, f.Filter)
	return picked, err
}

// RunsOf reads up to limit of one task's own runs, and their sum.
func (v View) RunsOf(ctx context.Context, id task.ID, limit int) ([]task.Run, store.RunSum, error) {
	if err := v.board.clone.ReadReceipts(ctx, v.View); err != nil {
		return nil, store.RunSum{}, err
	}
	f := store.RunFilter{Task: id, Limit: limit}
	runs, err := v.Runs(f)
	if err != nil {
		return nil, store.RunSum{}, err
	}
	sum, err := v.TotalOf(f)
	return runs, sum, err
}

// receipts reads one page of runs, those that only git had among them, and the totals of all.
func (v View) receipts(ctx context.Context, f store.RunFilter, p Paging, allTasks bool) (Runs, error) {
	totals, listed, err := v.totalsByAgent(ctx, f)
	if err != nil || listed == 0 {
		return v.pageOf(nil, 0, totals), err
	}
	days, err := v.SumRuns(f, store.ByDay)
	if err != nil {
		return Runs{}, err
	}
	for _, day := range days {
		addTo(totals.ByDay, day.Day, day.Total)
	}
	if err := v.splitByTask(&totals, f, allTasks); err != nil {
		return Runs{}, err
	}
	f.Limit, f.Offset = p.Limit, p.Offset
	runs, err := v.Runs(f)
	return v.pageOf(runs, listed, totals), err
}

// totalsByAgent also says how many runs a list would have.
func (v View) totalsByAgent(ctx context.Context, f store.RunFilter) (totals Totals, listed int, err error) {
	if err := v.board.clone.ReadReceipts(ctx, v.View); err != nil {
		return Totals{}, 0, err
	}
	totals = newTotals()
	shares, err := v.SumRuns(f, store.ByAgent)
	for _, share := range shares {
		totals.Join(share.Total)
		addTo(totals.ByAgent, share.Agent, share.Total)
		listed += share.Listed
	}
	return totals, listed, err
}

// splitByTask adds the totals of the costliest tasks, or of all.
func (v View) splitByTask(totals *Totals, f store.RunFilter, all bool) error {
	limit := costliestTasks
	if all {
		limit = math.MaxInt - 1
	}
	sums, err := v.CostliestTasks(f, limit+1)
	totals.MoreTasks = len(sums) > limit
	for _, sum := range Page(sums, limit, 0) {
		totals.ByTask[string(sum.Task)] = sum.Total
	}
	return err
}

func (v View) pageOf(runs []task.Run, listed int, totals Totals) Runs {
	page := Runs{[]Run{}, listed, totals, v.Policy.Zone}
	for _, run := range runs {
		log := v.board.clone.RunLog(run.ID)
		if _, err := os.Stat(log); err != nil {
			log = ""
		}
		page.Runs = append(page.Runs, Run{run, log})
	}
	return page
}

// totalsOf adds up runs that are at hand.
func (v View) totalsOf(runs []task.Run) Totals {
	totals := newTotals()
	for _, run := range runs {
		var one task.Total
		one.Add(run)
		totals.Join(one)
		addTo(totals.ByAgent, run.Agent, one)
		addTo(totals.ByTask, string(run.Task), one)
		addTo(totals.ByDay, run.Started.In(v.Policy.Zone).Format(time.DateOnly), one)
	}
	return totals
}

func newTotals() Totals {
	return Totals{ByAgent: map[string]task.Total{}, ByTask: map[string]task.Total{}, ByDay: map[string]task.Total{}}
}

func addTo(group map[string]task.Total, key string, more task.Total) {
	if more.Runs > 0 {
		total := group[key]
		total.Join(more)
		group[key] = total
	}
}

func addDaily[K comparable](sums map[K]map[string]float64, key K, day string, amount float64) {
	if sums[key] == nil {
		sums[key] = map[string]float64{}
	}
	sums[key][day] += amount
}
