package board

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"taskboard/store"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// machine is a real store under random operations.
type machine struct {
	s   *store.Store
	f   task.Facts
	ids []task.ID
	// dispatched holds the occurrences that have had a run.
	dispatched map[string]bool
}

func (m *machine) all() (tasks []task.Task) {
	rows, _, err := m.s.Read().List(store.Filter{All: true})
	for _, id := range slices.Sorted(slices.Values(rowIDs(must(rows, err)))) {
		tasks = append(tasks, must(m.s.Read().Find(id)))
	}
	return tasks
}

func (m *machine) draw(t *rapid.T) task.Task {
	return must(m.s.Read().Find(rapid.SampledFrom(m.ids).Draw(t, "task")))
}

// open counts a task's open blockers from the blockers themselves.
func (m *machine) open(x task.Task) (n int) {
	for _, id := range x.BlockedBy {
		if blocker := must(m.s.Read().Find(id)); blocker.Marks.Status != task.Done || blocker.Archived {
			n++
		}
	}
	return n
}

// drawSpec may name blockers that do not exist yet, and make cycles, as a merge can.
func (m *machine) drawSpec(t *rapid.T, s *task.Spec) {
	rarely := rapid.SampledFrom([]bool{false, false, false, true})
	s.When = rapid.SampledFrom([]schedule.When{
		{}, {}, {Kind: schedule.Every, Value: "1h", TZ: "UTC"}, {Kind: schedule.At, Value: "2027-01-04T15:00:00", TZ: "UTC"},
	}).Draw(t, "when")
	s.Type = rapid.SampledFrom([]task.Type{task.Work, task.Work, task.Work, task.Approval, task.HumanInput, task.ToolJob}).Draw(t, "type")
	if s.Type == task.ToolJob {
		s.When, s.ToolName = schedule.When{Kind: schedule.Every, Value: "1h", TZ: "UTC"}, "mail"
	}
	s.OnlyWhenMarketOpen, s.CatchUp, s.RequireApproval = rarely.Draw(t, "market"), !rarely.Draw(t, "no catching up"), rarely.Draw(t, "review")
	s.Expires = (time.Time{})
	if rarely.Draw(t, "expires") {
		s.Expires = m.f.Now.Add(3 * time.Hour)
	}
	s.BlockedBy = nil
	if rapid.Bool().Draw(t, "blocked") {
		s.BlockedBy = rapid.SliceOfNDistinct(rapid.SampledFrom([]task.ID{"t0", "t1", "t2", "t3"}), 1, 2, rapid.ID).Draw(t, "blockers")
	}
}

func (m *machine) write(t *rapid.T, work func(*Tx) error) {
	if err := write(m.s, m.f, work); err != nil {
		t.Fatal(err)
	}
}

func (m *machine) apply(t *rapid.T, id task.ID, e task.Event) (task.Change, bool) {
	change, err := apply(m.s, m.f, id, e)
	if err != nil && !errors.Is(err, task.ErrConflict) {
		t.Fatal(err)
	}
	return change, err == nil
}

func (m *machine) claim(t *rapid.T) {
	was := m.draw(t)
	e := task.Event{Action: task.ActionClaim, Actor: task.Actor{Name: "bob"}}
	if rapid.Bool().Draw(t, "dispatch") {
		e.Action, e.Run = task.ActionStart, task.Run{ID: task.RunID(store.NewID("r")), Started: m.f.Now}
		e.Force = rapid.IntRange(0, 4).Draw(t, "force") == 4
	}
	change, won := m.apply(t, was.ID, e)
	if _, wait := task.Ready(was, m.f); !won && wait == nil && was.Type == task.Work {
		t.Fatalf("%s is ready, and the claim lost", was.ID)
	}
	if !won {
		return
	}
	if was.Marks.Status != task.Todo || m.open(was) > 0 || was.Archived || was.Fault != "" {
		t.Fatalf("claimed %+v", was)
	}
	if _, again := m.apply(t, was.ID, e); again {
		t.Fatalf("%s was claimed twice", was.ID)
	}
	if e.Action == task.ActionStart {
		key := fmt.Sprint(was.ID, change.Runs[len(change.Runs)-1].Occurrence)
		if !was.When.IsZero() {
			key += change.Task.Marks.Spent.String()
		}
		if m.dispatched[key] {
			t.Fatalf("%s was dispatched twice", key)
		}
		m.dispatched[key] = true
	}
}

func (m *machine) end(t *rapid.T) {
	live := must(m.s.Read().LiveRuns())
	if len(live) == 0 {
		t.Skip()
	}
	run := live[0]
	run.Outcome = rapid.SampledFrom([]task.Outcome{task.Succeeded, task.Failed, task.Interrupted}).Draw(t, "outcome")
	if _, stored := m.apply(t, run.Task, task.Event{Action: task.ActionFinish, Actor: task.Actor{Name: "bob"}, Run: run}); !stored {
		t.Fatalf("the end of %+v was refused", run)
	}
}

func (m *machine) event(t *rapid.T) {
	action := rapid.SampledFrom([]task.Action{
		task.ActionDone, task.ActionReopen, task.ActionDone, task.ActionRelease, task.ActionRenew, task.ActionApprove, task.ActionReject, task.ActionSkip, task.ActionPoll, task.ActionBlock, task.ActionShelve, task.ActionCancel,
	}).Draw(t, "action")
	actor := rapid.SampledFrom([]task.Actor{{Name: "ada", Person: true}, {Name: "bob"}}).Draw(t, "actor")
	m.apply(t, m.draw(t).ID, task.Event{Action: action, Actor: actor, Text: "words"})
}

func (m *machine) update(t *rapid.T) {
	was := m.draw(t)
	spec := was.Spec
	m.drawSpec(t, &spec)
	m.write(t, func(tx *Tx) error {
		_, err := tx.Update(was, spec, task.System())
		return err
	})
}

// outside makes the changes that import and polls make.
func (m *machine) outside(t *rapid.T) {
	was := m.draw(t)
	x, what := was, rapid.SampledFrom([]string{"mended", "woken", "deleted", "quarantined"}).Draw(t, "what")
	x.Archived, x.Fault, x.Woken = what == "deleted", "", what == "woken" && x.Type == task.ToolJob && x.Passed.After(x.Marks.Used())
	if what == "quarantined" {
		x.Fault = "bad"
	}
	m.write(t, func(tx *Tx) error {
		_, err := tx.Save(was, x)
		return err
	})
}

func (m *machine) wait(t *rapid.T) {
	m.f.Now = m.f.Now.Add(time.Duration(rapid.SampledFrom([]int{60, 1, 120, -90, 24 * 60}).Draw(t, "minutes")) * time.Minute)
	m.write(t, func(*Tx) error { return nil })
}

// check holds each answer that SQL gives against task.Ready.
func (m *machine) check(t *rapid.T) {
	var ready []task.ID
	for _, x := range m.all() {
		if want := m.open(x); x.OpenBlockers != want {
			t.Fatalf("%s counts %d open blockers, want %d", x.ID, x.OpenBlockers, want)
		}
		_, wait := task.Ready(x, m.f)
		if wait == nil && x.Type != task.ToolJob {
			ready = append(ready, x.ID)
		}
		// The statement knows no calendars; those are left to the state machine.
		want := wait == nil || wait.Code == "market_closed" || wait.Code == "missed"
		err := m.s.Rehearse(func(tx *store.Tx) error {
			tx.Facts = m.f
			won, err := tx.Claim(x.ID, task.Event{Action: task.ActionClaim})
			if err == nil && won != want {
				err = fmt.Errorf("the statement says %v, and Ready says %v, of %+v", won, wait, x)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}

	rows, total, err := m.s.Read().Ready(store.Filter{}, m.f)
	listed := rowIDs(rows)
	if err != nil || total != len(ready) || !slices.Equal(slices.Sorted(slices.Values(listed)), ready) {
		t.Fatalf("listed %v of %d (%v), want %v", listed, total, err, ready)
	}
	// A page that is full, or past the end, takes its total from a counter.
	for _, offset := range []int{0, len(ready) + 1} {
		page, total, err := m.s.Read().Ready(store.Filter{Limit: 1, Offset: offset}, m.f)
		if want := listed[min(offset, len(listed)):min(offset+1, len(listed))]; err != nil || total != len(ready) || !slices.Equal(rowIDs(page), want) {
			t.Fatalf("the page at %d is %v of %d (%v), want %v of %d", offset, rowIDs(page), total, err, want, len(ready))
		}
	}
	live := map[task.ID]bool{}
	for _, run := range must(m.s.Read().LiveRuns()) {
		if live[run.Task] {
			t.Fatalf("%s overlaps itself", run.Task)
		}
		live[run.Task] = true
	}
}

func TestAnyOperationsKeepTheInvariantsAndSQLAgreesWithReady(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{s: must(store.Memory()), f: monday(), dispatched: map[string]bool{}}
		defer func() { _ = m.s.Close() }()
		add := func(t *rapid.T) {
			if len(m.ids) == 5 {
				t.Skip()
			}
			m.ids = append(m.ids, task.ID(fmt.Sprint("t", len(m.ids))))
			create(m.s, m.f, m.ids[len(m.ids)-1], func(s *task.Spec) { m.drawSpec(t, s) })
		}
		add(t)
		add(t)
		t.Repeat(map[string]func(*rapid.T){
			"": m.check, "add": add, "claim": m.claim, "claim too": m.claim, "end": m.end, "event": m.event, "event too": m.event,
			"outside": m.outside, "update": m.update, "wait": m.wait,
		})
	})
}
