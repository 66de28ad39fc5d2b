package task_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// TestMain seeds the properties. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// start is a Monday, an hour before the NYSE opens.
func start() time.Time { return time.Date(2027, time.January, 4, 13, 30, 0, 0, time.UTC) }

// actor knows one person, ada.
func actor(name string) task.Actor { return task.Actor{Name: name, Person: name == "ada"} }

// world is one task and the little that the store keeps around it.
type world struct {
	task.Task
	facts task.Facts
	// run is the latest dispatched run, and last the latest change.
	run task.Run
	// began are the marks that it began with.
	began task.Marks
	runs  int
	last  task.Change
}

// move is something that is done to a world, and may be refused.
type move func(*world) error

func newWorld() *world {
	w := &world{facts: task.Facts{Now: start(), Clone: "here", People: []string{"ada"}, Market: "NYSE", Failures: 5, Lease: 2 * time.Hour}}
	w.Task = task.Task{ID: "t-1", Spec: task.Defaults(), Marks: task.Marks{Status: task.Todo}, Since: start()}
	w.Title, w.Assignee, w.Created = "Research", "@bot", start()
	return w
}

func (w *world) step(e task.Event) error {
	change, err := task.Step(w.Task, e, w.facts)
	if err != nil {
		return err
	}
	w.Task, w.last = change.Task, change
	if e.Action == task.ActionStart {
		w.run, w.began = change.Runs[len(change.Runs)-1], w.Marks
	}
	w.Running = e.Action == task.ActionStart || w.Running && e.Action != task.ActionFinish
	return change.Refused
}

// state is the status that people see, then "ready" or why not, then the inbox entry if there is one.
func (w *world) state() string {
	text := string(w.Status()) + " ready"
	if _, wait := task.Ready(w.Task, w.facts); wait != nil && wait.Code == string(w.Status()) {
		text = wait.Code
	} else if wait != nil {
		text = string(w.Status()) + " " + wait.Code
	}
	if need := w.Attention().Kind; need != "" {
		text += " inbox:" + string(need)
	}
	return text
}

func by(name string, action task.Action) move {
	return send(name, task.Event{Action: action, Text: "words"})
}

func send(name string, e task.Event) move {
	e.Actor = actor(name)
	return func(w *world) error { return w.step(e) }
}

func dispatch(w *world) error { return w.dispatch(false) }

func (w *world) dispatch(force bool) error {
	w.runs++
	id := fmt.Sprint("r-", w.runs)
	return w.step(task.Event{Action: task.ActionStart, Actor: actor("bot"), Token: id, Force: force, Run: task.Run{ID: task.RunID(id)}})
}

func end(outcome task.Outcome) move {
	return func(w *world) error {
		run := w.run
		run.Outcome, run.Detail = outcome, "the detail"
		return w.step(task.Event{Action: task.ActionFinish, Actor: actor("bot"), Run: run, Began: w.began, Text: "output"})
	}
}

func after(d time.Duration) move {
	return func(w *world) error {
		w.facts.Now = w.facts.Now.Add(d)
		return w.step(task.Event{Action: task.ActionTick, Actor: task.System()})
	}
}

func set(change func(*world)) move {
	return func(w *world) error {
		change(w)
		return nil
	}
}

func then(moves ...move) move {
	return func(w *world) error {
		for i, m := range moves {
			if err := m(w); err != nil {
				return fmt.Errorf("move %d: %w", i+1, err)
			}
		}
		return nil
	}
}

func hourly(w *world) error {
	w.When = schedule.When{Kind: schedule.Every, Value: "1h", TZ: "UTC"}
	return nil
}

func reviewed(w *world) error {
	w.RequireApproval = true
	return nil
}

func approval(w *world) error {
	w.Type, w.Then, w.Assignee = task.Approval, "@bot", ""
	return after(0)(w)
}

func gainBlocker(w *world) error {
	w.BlockedBy = append(w.BlockedBy, task.ID(fmt.Sprint("b-", len(w.BlockedBy))))
	w.OpenBlockers++
	return nil
}

func blockerDone(w *world) error {
	w.OpenBlockers = max(0, w.OpenBlockers-1)
	return nil
}

// failHours makes an hourly task fail n times.
func failHours(n int) move {
	moves := []move{hourly}
	for range n {
		moves = append(moves, after(time.Hour), dispatch, end(task.Failed))
	}
	return then(moves...)
}
