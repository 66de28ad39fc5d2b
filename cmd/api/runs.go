package api

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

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
	// ByDay has dates in the policy's time zone as keys.
	ByDay map[string]task.Total `json:"by_day"`
	// DailyCost is by agent and date, and DailyRuns by outcome and date.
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
	// Filter picks the runs by their tasks, closed ones too, and the page.
	Filter
}

// Runs lists receipts and adds up their cost.
func (b *Board) Runs(ctx context.Context, f RunFilter) (Runs, error) {
	return query(ctx, b, func(v View) (Runs, error) { return v.PickRuns(ctx, f) })
}

// PickRuns does that in this view.
func (v View) PickRuns(ctx context.Context, f RunFilter) (Runs, error) {
	t, err := v.optional(f.ID)
	if err != nil {
		return Runs{}, err
	}
	picked := store.RunFilter{Task: t.ID, Agent: f.Agent}
	if t.Type == task.Plan {
		picked.Task, picked.Family = "", t.ID
	}
	if f.Since > 0 {
		picked.Since = v.Facts.Now.Add(-time.Duration(f.Since))
	}
	if f.Day != "" {
		date, err := time.Parse(time.DateOnly, f.Day)
		if err != nil || f.Since > 0 {
			return Runs{}, task.Invalid("a day is a date such as 2027-01-31, and goes with no other period")
		}
		picked.Since, picked.Before = v.dayOf(date)
	}
	picked.Tasks, err = v.Resolve(ctx, f.Filter)
	if err != nil {
		return Runs{}, err
	}
	return v.receipts(ctx, picked, f.Paging)
}

// Receipts reads runs, those that only git has among them. An argument that is zero picks all.
func (v View) Receipts(ctx context.Context, id task.ID, agent string, since time.Time, p Paging) (Runs, error) {
	return v.receipts(ctx, store.RunFilter{Task: id, Agent: agent, Since: since}, p)
}

func (v View) receipts(ctx context.Context, f store.RunFilter, p Paging) (Runs, error) {
	if err := v.board.clone.ReadReceipts(ctx, v.View); err != nil {
		return Runs{}, err
	}
	f.Agent = strings.TrimPrefix(f.Agent, "@")
	runs, err := v.Runs(f)
	return v.runsOf(runs, p), err
}

// runsOf gives one page of the runs, and the totals of all.
func (v View) runsOf(runs []task.Run, p Paging) Runs {
	totals := Totals{
		ByAgent: map[string]task.Total{}, ByTask: map[string]task.Total{}, ByDay: map[string]task.Total{},
		DailyCost: map[string]map[string]float64{}, DailyRuns: map[task.Outcome]map[string]float64{},
	}
	for _, run := range runs {
		totals.Add(run)
		add := func(group map[string]task.Total, key string) {
			total := group[key]
			total.Add(run)
			if total.Runs > 0 {
				group[key] = total
			}
		}
		add(totals.ByAgent, run.Agent)
		add(totals.ByTask, string(run.Task))
		day := run.Started.In(v.Policy.Zone).Format(time.DateOnly)
		add(totals.ByDay, day)
		addDaily(totals.DailyRuns, run.Outcome, day, 1)
		if run.CostUSD != nil {
			addDaily(totals.DailyCost, run.Agent, day, *run.CostUSD)
		}
	}
	page := Runs{[]Run{}, len(runs), totals, v.Policy.Zone}
	for _, run := range Page(runs, p.Limit, p.Offset) {
		log := v.board.clone.RunLog(run.ID)
		if _, err := os.Stat(log); err != nil {
			log = ""
		}
		page.Runs = append(page.Runs, Run{run, log})
	}
	return page
}

func addDaily[K comparable](sums map[K]map[string]float64, key K, day string, amount float64) {
	if sums[key] == nil {
		sums[key] = map[string]float64{}
	}
	sums[key][day] += amount
}

// Dollars shows cents, and more digits only where cents would hide the amount.
func Dollars(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}
