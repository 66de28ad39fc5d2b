package scan_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan"
	"taskboard/scan/advice"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// TestMain lets this binary be the watcher of the runs that it starts.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == proc.WatchArg {
		os.Exit(proc.Watch(os.Args[2:]))
	}
	for key, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		if err := os.Setenv(key, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func utc(text string) time.Time { return must(time.Parse(time.DateTime, text)) }

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func sh(script string) config.Tool { return config.Tool{Command: []string{"sh", "-c", script}} }

func cron(line, zone string) schedule.When {
	return schedule.When{Kind: schedule.Cron, Value: line, TZ: zone}
}

type keys = map[task.Key]string

// rig is a real board whose clock moves only when it is set. Its one person is ada.
type rig struct {
	*gitsync.Clone
	t   *testing.T
	now atomic.Int64
}

func newRig(t *testing.T, start time.Time, agents, tools map[string]config.Tool) *rig {
	t.Helper()
	r := &rig{t: t}
	r.set(start)
	dir := filepath.Join(t.TempDir(), "tasks")
	r.check(os.Mkdir(dir, 0o777))
	r.check(os.WriteFile(filepath.Join(dir, config.PolicyFile), []byte("format: 1\nbranch: main\ntimezone: UTC\npeople: [ada]\nmarket: NYSE\n"), 0o666))
	clock := func() time.Time { return time.Unix(r.now.Load(), 0) }
	options := api.Options{Clock: clock, Log: slog.New(slog.DiscardHandler)}
	r.check(api.Init(t.Context(), dir, options))
	r.Clone = must(gitsync.Open(t.Context(), dir, options))
	t.Cleanup(func() { r.check(r.Close()) })
	must(r.Configure(func(local *config.Local) error {
		local.Agents, local.Tools = map[string]config.Agent{}, tools
		for name, command := range agents {
			local.Agents[name] = config.Agent{Tool: command}
		}
		return nil
	}))
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("at %s: %v", stamp(time.Unix(r.now.Load(), 0)), err)
	}
}

func (r *rig) set(now time.Time) { r.now.Store(now.Unix()) }

func (r *rig) as(name string) *api.Board {
	return api.New(r.Clone).As(api.Caller{Name: name}, advice.Shell)
}

// event makes any event happen, also one that no front end can ask for.
func (r *rig) event(actor task.Actor, id task.ID, e task.Event) error {
	must(r.Look(r.t.Context()))
	err := r.Write(r.t.Context(), func(tx *gitsync.Tx) error {
		return cmp.Or(tx.Operate(board.Caller{}, actor, board.Checked{}).Do(string(id), e), tx.Tick())
	})
	return cmp.Or(err, r.WriteBack(r.t.Context()))
}

func (r *rig) create(actor string, id task.ID, when schedule.When, set keys) {
	r.t.Helper()
	set["title"] = string(id)
	_, err := r.as(actor).Create(r.t.Context(), api.Edit{Request: api.Request{ID: string(id)}, When: when, Set: set})
	r.check(err)
}

func (r *rig) do(action task.Action, id task.ID, text string) {
	r.t.Helper()
	r.check(r.event(task.Actor{Name: "ada", Person: true}, id, task.Event{Action: action, Text: text}))
}

func (r *rig) update(id task.ID, e board.Edit) {
	r.t.Helper()
	_, err := r.as("ada").Update(r.t.Context(), api.Edit{Request: api.Request{ID: string(id)}, Set: e.Set, When: e.When, Status: e.Status})
	r.check(err)
}

// scanAt runs all that is due at a time.
func (r *rig) scanAt(now time.Time) {
	r.t.Helper()
	r.set(now)
	_, err := scan.Run(r.t.Context(), r.Clone, scan.Options{Mode: scan.Drain})
	r.check(err)
}

// loseDatabase leaves git as the only truth.
func (r *rig) loseDatabase() {
	r.t.Helper()
	r.check(os.Remove(r.Home("board.db")))
}

// line is one run or record: when it was made, and what became of which occurrence.
func line(at time.Time, id task.ID, outcome task.Outcome, occurrence string) string {
	return fmt.Sprintf("%s %s %s %s", stamp(at), id, outcome, occurrence)
}

func (r *rig) runs() []task.Run { return must(r.Read().Runs(store.RunFilter{})) }

func (r *rig) lines() (lines []string) {
	for _, run := range r.runs() {
		lines = append(lines, line(run.Started, run.Task, run.Outcome, run.Occurrence))
	}
	return lines
}

func (r *rig) inbox() (entries []string) {
	v := must(r.Look(r.t.Context()))
	for _, item := range must(v.Inbox()) {
		entries = append(entries, fmt.Sprint(item.Task.ID, " ", item.Kind))
	}
	return entries
}

// sameLines compares two lists in any order, and names only the lines that differ.
func sameLines(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	got = slices.Clone(got)
	for _, wanted := range want {
		if i := slices.Index(got, wanted); i >= 0 {
			got = slices.Delete(got, i, i+1)
		} else {
			t.Errorf("%s: missing    %s", what, wanted)
		}
	}
	for _, extra := range got {
		t.Errorf("%s: unexpected %s", what, extra)
	}
}
