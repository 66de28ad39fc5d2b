package api

import (
	"fmt"
	"os"
	"time"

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
}

// Runs is one page of receipts.
type Runs struct {
	Runs   []Run  `json:"runs"`
	Total  int    `json:"total"`
	Totals Totals `json:"totals"`
}

// RunsOf gives one page of the runs, and the totals of all.
func RunsOf(b *Board, runs []task.Run, zone *time.Location, limit, offset int) Runs {
	totals := Totals{ByAgent: map[string]task.Total{}, ByTask: map[string]task.Total{}, ByDay: map[string]task.Total{}}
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
		add(totals.ByDay, run.Started.In(zone).Format(time.DateOnly))
	}
	page := Runs{[]Run{}, len(runs), totals}
	for _, run := range Page(runs, limit, offset) {
		log := b.RunLog(run.ID)
		if _, err := os.Stat(log); err != nil {
			log = ""
		}
		page.Runs = append(page.Runs, Run{run, log})
	}
	return page
}

// Dollars shows cents, and more digits only where cents would hide the amount.
func Dollars(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}
