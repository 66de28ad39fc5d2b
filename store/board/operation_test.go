package board

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"taskboard/store"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// desk does operations on a real store. Its one person is ada.
type desk struct {
	s *store.Store
	f task.Facts
}

func newDesk(t *testing.T) *desk {
	d := &desk{open(t, t.TempDir()), monday()}
	d.f.Restarts = 2
	return d
}

func (d *desk) try(name string, work func(*Operation) error) (t task.Task, err error) {
	err = write(d.s, d.f, func(tx *Tx) error {
		op := tx.Operate(Caller{Name: name}, task.Actor{Name: name, Person: name == "ada"}, Checked{})
		defer func() { t = op.Task }()
		return work(op)
	})
	return t, err
}

func (d *desk) create(name string, id task.ID, when schedule.When) task.Task {
	return must(d.try(name, func(op *Operation) error {
		return op.Create(Edit{ID: id, When: when, Set: map[task.Key]string{"title": "Untitled"}})
	}))
}

func (d *desk) do(name string, action task.Action, id task.ID) task.Task {
	return must(d.try(name, func(op *Operation) error { return op.Do(string(id), task.Event{Action: action}) }))
}

func TestTheFeedHasEachChangeAndItsEffectsInOrder(t *testing.T) {
	d := newDesk(t)
	start := must(d.s.Read().FeedEnd())
	d.create("bot-"+apiKey, "asker", schedule.When{})
	d.do("bob", task.ActionClaim, "asker")
	if _, err := d.try("eve", func(op *Operation) error { return op.Do("asker", task.Event{Action: task.ActionClaim}) }); err == nil {
		t.Fatal("a second claim won")
	}
	create(d.s, d.f, "buy", func(spec *task.Spec) { spec.Type, spec.Then, spec.Parent = task.Approval, "@trader", "asker" })
	d.do("ada", task.ActionApprove, "buy")
	d.f.Now = d.f.Now.Add(3 * time.Hour)
	d.do("ada", task.ActionTouch, "buy")

	var got []string
	for _, e := range must(d.s.Read().Feed(start, 100)) {
		got = append(got, fmt.Sprintf("%s %s %s: %s>%s", e.Actor, e.Action, e.Task, e.Was, e.Status))
	}
	want := []string{
		"bot-*** create asker: >todo",
		"bob claim asker: todo>in_progress",
		"taskboard create buy: >todo",
		"taskboard ask buy: todo>in_review",
		"ada approve buy: in_review>done",
		"ada create " + string(task.FollowUp("buy")) + ": >todo",
		"ada comment asker: in_progress>in_progress",
		"taskboard expire asker: in_progress>todo",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestWhatAPullingAgentCreatesMeetsTheLimitsOnDelegation(t *testing.T) {
	for name, braked := range map[string]bool{"bob": true, "ada": false} {
		d := newDesk(t)
		last := d.create("ada", "t0", schedule.When{})
		for depth := 1; depth <= 3; depth++ {
			held := d.do(name, task.ActionClaim, last.ID)
			last = d.create(name, task.ID(fmt.Sprint("t", depth)), schedule.When{})
			d.do(name, task.ActionDone, held.ID)
			if last.Braked() != (braked && depth == 3) {
				t.Errorf("%s's task at depth %d is %s: %s", name, depth, last.Status(), last.Reason)
			}
		}

		d.do(name, task.ActionClaim, d.create(name, "wide", schedule.When{}).ID)
		for n := 1; n <= 4; n++ {
			last = d.create(name, task.ID(fmt.Sprint("w", n)), schedule.When{})
			if last.Braked() != (braked && n == 4) {
				t.Errorf("%s's task number %d is %s: %s", name, n, last.Status(), last.Reason)
			}
		}
	}
}

func TestAScheduleThatAnAgentSetsAtWorkRunsOnlyUntilTheBrake(t *testing.T) {
	hourly := schedule.When{Kind: schedule.Every, Value: "1h", TZ: "UTC"}
	for name, set := range map[string]func(*desk){
		"create": func(d *desk) { d.create("bob", "loop", hourly) },
		"update": func(d *desk) {
			d.create("ada", "loop", schedule.When{})
			must(d.try("bob", func(op *Operation) error { return op.Update("loop", Edit{When: hourly}) }))
		},
	} {
		d := newDesk(t)
		runs := func() (n int) {
			for ; n < 6 && !must(d.s.Read().Find("loop")).Braked(); n++ {
				d.f.Now = d.f.Now.Add(time.Hour)
				run := task.Run{ID: task.RunID(store.NewID("r")), Task: "loop", Started: d.f.Now}
				must(apply(d.s, d.f, "loop", task.Event{Action: task.ActionStart, Actor: task.Actor{Name: "bob"}, Run: run}))
				run.Outcome = task.Succeeded
				must(apply(d.s, d.f, "loop", task.Event{Action: task.ActionFinish, Actor: task.Actor{Name: "bob"}, Run: run}))
			}
			return n
		}
		d.do("bob", task.ActionClaim, d.create("ada", "work", schedule.When{}).ID)
		set(d)
		if n := runs(); n != 3 {
			t.Errorf("%s: it ran %d times, want once and two restarts", name, n)
		}
		d.do("ada", task.ActionReopen, "loop")
		if n := runs(); n != 6 {
			t.Errorf("%s: once a person had released it, it was stopped after %d runs", name, n)
		}
	}
}
