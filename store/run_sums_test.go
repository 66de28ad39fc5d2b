package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"taskboard/store/task"
)

// wantSums holds the stored sums against the runs themselves.
func wantSums(t *testing.T, r Reader, zone *time.Location, f RunFilter) {
	t.Helper()
	type key struct {
		day, agent string
		task       task.ID
		outcome    task.Outcome
	}
	got, want := map[key]RunSum{}, map[key]RunSum{}
	for _, run := range must(r.Runs(f)) {
		k := key{run.Started.In(zone).Format(time.DateOnly), run.Agent, run.Task, run.Outcome}
		sum := RunSum{k.day, k.task, k.agent, k.outcome, want[k].Listed + 1, want[k].Total}
		sum.Add(run)
		want[k] = sum
	}
	for _, sum := range must(r.SumRuns(f, ByDay, ByTask, ByAgent, ByOutcome)) {
		got[key{sum.Day, sum.Agent, sum.Task, sum.Outcome}] = sum
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%+v in %v:\ngot  %v\nwant %v", f, zone, got, want)
	}

	// The sums without tasks, and those of the tasks alone, are stored apart.
	days, tasks := map[key]RunSum{}, map[task.ID]RunSum{}
	for k, sum := range want {
		if sum.Runs > 0 {
			whole := RunSum{Task: k.task, Total: tasks[k.task].Total}
			whole.Join(sum.Total)
			tasks[k.task] = whole
		}
		k.task = ""
		day := RunSum{k.day, "", k.agent, k.outcome, days[k].Listed + sum.Listed, days[k].Total}
		day.Join(sum.Total)
		days[k] = day
	}
	clear(got)
	for _, sum := range must(r.SumRuns(f, ByDay, ByAgent, ByOutcome)) {
		got[key{sum.Day, sum.Agent, "", sum.Outcome}] = sum
	}
	if !reflect.DeepEqual(got, days) {
		t.Fatalf("%+v by day:\ngot  %v\nwant %v", f, got, days)
	}
	ranked := slices.SortedFunc(maps.Values(tasks), func(a, b RunSum) int {
		return cmp.Or(cmp.Compare(b.CostUSD, a.CostUSD), b.Runs-a.Runs, cmp.Compare(b.Task, a.Task))
	})
	if top := must(r.CostliestTasks(f, 2)); !slices.Equal(top, ranked[:min(2, len(ranked))]) {
		t.Fatalf("%+v: the costliest are\n%v, of\n%v", f, top, ranked)
	}
}

func TestSumsAreThoseOfTheRuns(t *testing.T) {
	// The sidecar begins as one of format 1, with a run in it.
	dir := t.TempDir()
	old := must(sql.Open(driverName, filepath.Join(dir, "board.db")))
	must(old.Exec(string(must(migrations.ReadFile("schema/001.sql"))) + `; PRAGMA user_version = 1;
		INSERT INTO runs VALUES (1, 'r-01', 'a', 'x', 'c', '', 'succeeded', 1800000000, 1800000060, '', 1, 10, 20, 0.1, 0)`))
	if err := old.Close(); err != nil {
		t.Fatal(err)
	}
	s := must(Open(dir))
	t.Cleanup(func() { _ = s.Close() })

	random := rand.New(rand.NewPCG(1, 1))
	moment := func() time.Time { return time.Unix(1_800_000_000+random.Int64N(5*daySeconds), 0) }
	outcomes := []task.Outcome{task.Running, task.Running, task.Interrupted, task.Succeeded, task.Failed, task.Skipped}
	change := func(tx *Tx) error {
		for range 20 {
			n := random.IntN(100)
			run := task.Run{
				ID: task.RunID(fmt.Sprint("r-", n)), Task: task.ID("abc"[n%3:][:1]), Agent: "xy"[n%2:][:1],
				Outcome: outcomes[random.IntN(len(outcomes))], Started: moment(),
			}
			if run.Outcome != task.Skipped && n%5 > 0 {
				run.TokensIn, run.CostUSD, run.Estimated = new(random.Int64N(1000)), new(float64(random.IntN(1000))/1000), n%4 == 0
			}
			if err := tx.SaveRun(run); err != nil {
				return err
			}
		}
		return tx.ForgetSkips(moment())
	}
	for _, name := range []string{"UTC", "Asia/Kathmandu", "Pacific/Honolulu", "Asia/Kathmandu"} {
		zone := must(time.LoadLocation(name))
		// Runs go on being saved between the pieces.
		for !RunsDated(must(s.Read().Meta()), zone) {
			for _, work := range []func(*Tx) error{func(tx *Tx) error { return tx.DateRuns(zone, 30) }, change} {
				if err := s.Write(work); err != nil {
					t.Fatal(err)
				}
			}
		}
		for _, f := range []RunFilter{{}, {Task: "a"}, {Agent: "y", Since: moment()}, {Since: moment()}, {Since: moment(), Before: moment()}} {
			wantSums(t, s.Read(), zone, f)
		}
	}
}
