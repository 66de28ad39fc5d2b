package store

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"taskboard/store/task"
)

// explainer notes SQLite's plan for each query that passes through it.
type explainer struct {
	db    *sql.DB
	steps *[]string
}

func (e explainer) Query(query string, args ...any) (*sql.Rows, error) {
	steps, err := all(Reader{db: e.db}, func(rows *sql.Rows) (step string, err error) {
		var unused int
		err = rows.Scan(&unused, &unused, &unused, &step)
		return step, err
	}, "EXPLAIN QUERY PLAN "+query, args...)
	if err != nil {
		return nil, err
	}
	*e.steps = append(*e.steps, steps...)
	return e.db.Query(query, args...)
}

// A new index can draw a query away from the one that keeps it from reading every run or commit there has been.
func TestReadsTakeTheirIndexes(t *testing.T) {
	s := must(Memory())
	t.Cleanup(func() { _ = s.Close() })
	now := time.Now()
	runs := func(f RunFilter) func(Reader) { return func(r Reader) { must(r.Runs(f)) } }
	for _, c := range []struct {
		read func(Reader)
		want string
	}{
		{func(r Reader) { must(r.Find("a")) }, "runs_live"},
		{func(r Reader) { must(r.LatestRun("a")) }, "runs_task"},
		{runs(RunFilter{Task: "a", Limit: 1}), "runs_task"},
		{runs(RunFilter{Family: "a", Limit: 1}), "runs_task"},
		{runs(RunFilter{Agent: "a", Limit: 1}), "runs_agent"},
		{runs(RunFilter{EndedSince: now}), "runs_ended"},
		{func(r Reader) { must(r.TotalOf(RunFilter{Task: "a"})) }, "run_sums_task"},
		{func(r Reader) { must(r.TotalOf(RunFilter{Agent: "a", Since: now, Before: now})) }, "runs_agent (agent=? AND started>? AND started<?)"},
		{func(r Reader) { must(r.TotalOf(RunFilter{Task: "a", Since: now})) }, "runs_task (task=? AND started>? AND started<?)"},
		{func(r Reader) { must(r.SumRuns(RunFilter{}, ByDay)) }, "run_days"},
		{func(r Reader) { must(r.SumRuns(RunFilter{Since: now}, ByAgent)) }, "run_days"},
		{func(r Reader) { must(r.CostliestTasks(RunFilter{}, 1)) }, "run_tasks_cost"},
		{func(r Reader) { must(r.Unstarted([]Demand{{}}, now, now, "", 1)) }, "tasks_names (names=? AND since<?)"},
		{func(r Reader) { must(r.AtWork([]Demand{{}}, now)) }, "runs_ended"},
		{func(r Reader) { must(r.HasWorked("a")) }, "feed_claims"},
		{func(r Reader) { must(r.HasWorked("a")) }, "comments_results"},
		{func(r Reader) { must(r.CommitsSince(now)) }, "touches_commit"},
		{func(r Reader) { _, _, _ = r.PlaceOf([20]byte{}, now) }, "commits_at (at=? AND <expr>=?)"},
		{func(r Reader) { must(r.namelessCommits(task.Task{ID: "a"}, 0)) }, "touches_vacated"},
	} {
		var steps []string
		c.read(Reader{db: explainer{s.db, &steps}})
		plan := strings.Join(steps, "\n")
		if !strings.Contains(plan, c.want) {
			t.Errorf("%s is not in the plan:\n%s", c.want, plan)
		}
		for _, table := range []string{"runs", "run_sums", "commits", "touches", "edit"} {
			if strings.Contains(plan+" ", "SCAN "+table+" ") || strings.Contains(plan, "SCAN "+table+"\n") {
				t.Errorf("all of %s is read:\n%s", table, plan)
			}
		}
	}
}
