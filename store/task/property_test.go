package task_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

func drawWorld(t *rapid.T) *world {
	w := newWorld()
	w.When = rapid.SampledFrom([]schedule.When{
		{}, {Kind: schedule.Every, Value: "1h", TZ: "UTC"}, {Kind: schedule.Cron, Value: "*/45 * * * *", TZ: "Europe/Berlin"},
		{Kind: schedule.At, Value: "2027-01-04T15:00:00", TZ: "UTC"},
	}).Draw(t, "when")
	rarely := rapid.SampledFrom([]bool{false, false, false, true})
	w.RequireApproval, w.OnlyWhenMarketOpen, w.CatchUp = rarely.Draw(t, "review"), rarely.Draw(t, "market"), !rarely.Draw(t, "no catching up")
	w.facts.Failures = 2
	return w
}

// drawMove also names the move, and says whether whoever makes it has a right to end the claim.
func drawMove(t *rapid.T, w *world) (name string, m move, mayEnd bool) {
	name = rapid.SampledFrom([]string{"dispatch", "end", "time", "event", "event", "dispatch", "end", "claim", "run", "gain", "free", "free", "pass"}).Draw(t, "move")
	who := rapid.SampledFrom([]string{"bot", "bob", "ada"})
	switch name {
	case "dispatch", "run":
		return name, func(w *world) error { return w.dispatch(name == "run") }, false
	case "claim":
		return name, by(who.Draw(t, "who"), task.ActionClaim), false
	case "end":
		if !w.Running {
			return name, then(), false
		}
		return name, end(rapid.SampledFrom([]task.Outcome{task.Succeeded, task.Failed, task.TimedOut, task.Interrupted}).Draw(t, "outcome")), w.Marks.Run == w.run.ID
	case "time":
		d := time.Duration(rapid.SampledFrom([]int{60, 1, 180, -90, 24 * 60}).Draw(t, "minutes")) * time.Minute
		return name, after(d), w.Marks.Run == "" && !w.facts.Now.Add(d).Before(w.Claim.Expires)
	case "gain":
		return name, gainBlocker, false
	case "free":
		return name, blockerDone, false
	case "pass":
		return name, by("taskboard", task.ActionSkip), false
	}
	e := task.Event{Force: rapid.IntRange(0, 5).Draw(t, "force") == 5, Text: rapid.SampledFrom([]string{"words", ""}).Draw(t, "text")}
	e.Action = rapid.SampledFrom([]task.Action{
		task.ActionReopen, task.ActionDone, task.ActionRelease, task.ActionRenew, task.ActionApprove, task.ActionReject, task.ActionComment, task.ActionBlock, task.ActionShelve, task.ActionCancel,
	}).Draw(t, "action")
	from := who.Draw(t, "who")
	decides := slices.Contains([]task.Action{task.ActionReopen, task.ActionBlock, task.ActionShelve}, e.Action)
	return string(e.Action), send(from, e), e.Force || from == w.Marks.Holder || e.Action == task.ActionCancel || from == "ada" && decides
}

func TestAnyEventsKeepTheInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		dispatched, recorded := map[string]bool{}, map[string]bool{}
		// asked says that something since the last dispatch gives reason for one outside the schedule.
		asked := w.When.IsZero()
		for range rapid.IntRange(20, 80).Draw(t, "moves") {
			was := *w
			w.last = task.Change{}
			name, m, mayEnd := drawMove(t, w)
			err := m(w)

			changed := w.Marks != was.Marks
			if changed && (err != nil || w.Marks.Compare(was.Marks) <= 0 || w.Marks.Merge(was.Marks) != w.Marks) {
				t.Fatalf("%s (%v) took the marks from %v to %v, which a merge would undo", name, err, was.Marks, w.Marks)
			}
			if changed && was.Marks.Status == task.InProgress && (!mayEnd || w.Marks.Status == task.InProgress) {
				t.Fatalf("%s ended or replaced the live claim %v", name, was.Marks)
			}
			if changed && w.Marks.Status == task.InProgress && (was.Marks.Status != task.Todo || was.OpenBlockers > 0 || was.Running) {
				t.Fatalf("%s claimed a task that was %s", name, was.state())
			}
			if w.Marks.Rewinds > was.Marks.Rewinds {
				// A person has said that what lies ahead is to run.
				maps.DeleteFunc(recorded, func(at string, _ bool) bool { return at > w.facts.Now.Format(time.RFC3339) })
				maps.DeleteFunc(dispatched, func(at string, _ bool) bool { return at[0] != 'r' && at[:20] > w.facts.Now.Format(time.RFC3339) })
			}
			for _, run := range w.last.Runs {
				if name != "end" && run.Occurrence[0] != 'r' {
					if recorded[run.Occurrence] {
						t.Fatalf("%s has a second run or record: %+v", run.Occurrence, run)
					}
					recorded[run.Occurrence] = true
				}
			}

			asked = asked || err == nil && slices.Contains([]string{"run", "reopen", "reject", "claim", "gain"}, name) || w.OpenBlockers > 0
			if err != nil || name != "dispatch" && name != "run" {
				continue
			}
			// A recurring task may owe several runs in one round, each for another occurrence.
			key, unplanned := w.run.Occurrence, w.run.Occurrence[0] == 'r'
			if w.When.Recurring() {
				key = fmt.Sprint(key, w.Marks.Spent)
			}
			if dispatched[key] || unplanned && !asked {
				t.Fatalf("%s was dispatched again, or unasked", key)
			}
			dispatched[key], asked = true, false
		}
	})
}

func anyMarks() *rapid.Generator[task.Marks] {
	hour := rapid.SampledFrom([]time.Time{{}, start().Add(time.Hour), start().Add(2 * time.Hour), start().Add(3 * time.Hour)})
	return rapid.Custom(func(t *rapid.T) task.Marks {
		m := task.Marks{
			Status: rapid.SampledFrom(task.Statuses()).Draw(t, "status"),
			Round:  rapid.IntRange(0, 1).Draw(t, "round"), Step: rapid.IntRange(0, 2).Draw(t, "step"),
			Spent: hour.Draw(t, "spent"), Again: rapid.Bool().Draw(t, "again"), Fails: rapid.IntRange(0, 1).Draw(t, "fails"),
			Holder: rapid.SampledFrom([]string{"", "bob", "eve"}).Draw(t, "holder"),
		}
		if floor := hour.Draw(t, "floor"); floor.After(m.Spent) {
			m.Floor = floor
		}
		return m
	})
}

func anyRewoundMarks() *rapid.Generator[task.Marks] {
	return rapid.Custom(func(t *rapid.T) task.Marks {
		m := anyMarks().Draw(t, "marks")
		m.Rewinds = rapid.IntRange(0, 2).Draw(t, "rewinds")
		return m
	})
}

func TestMergeIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := anyRewoundMarks().Draw(t, "a"), anyRewoundMarks().Draw(t, "b"), anyRewoundMarks().Draw(t, "c")
		for law, pair := range map[string][2]task.Marks{
			"commutative": {a.Merge(b), b.Merge(a)},
			"associative": {a.Merge(b).Merge(c), a.Merge(b.Merge(c))},
			"idempotent":  {a.Merge(a), a},
			"absorbing":   {a.Merge(b).Merge(b), a.Merge(b)},
		} {
			if pair[0] != pair[1] {
				t.Errorf("not %s: %v and %v", law, pair[0], pair[1])
			}
		}
	})
}

func TestMergeNeverMakesASpentOccurrenceDue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := anyMarks().Draw(t, "a"), anyMarks().Draw(t, "b")
		w := newWorld()
		_ = hourly(w)
		w.Marks = a.Merge(b)
		w.Marks.Status = task.Todo
		w.facts.Now = start().Add(time.Duration(rapid.IntRange(1, 4).Draw(t, "hours")) * time.Hour)
		turn, wait := task.Ready(w.Task, w.facts)
		spent := slices.ContainsFunc([]time.Time{a.Spent, a.Floor, b.Spent, b.Floor}, func(used time.Time) bool { return !used.Before(w.facts.Now) })
		if due := wait == nil && !turn.Planned.IsZero(); due == spent {
			t.Fatalf("with %v the occurrence at %v is spent: %v, and due: %v", w.Marks, w.facts.Now, spent, due)
		}
	})
}

func TestOrderOfMarks(t *testing.T) {
	later := start().Add(time.Hour)
	ascending := []task.Marks{
		{Status: task.InProgress, Spent: start(), Step: 1, Holder: "bob"},
		{Status: task.InProgress, Spent: start(), Step: 1, Holder: "eve"},
		{Status: task.Todo, Spent: start(), Step: 1},
		{Status: task.Blocked, Spent: start(), Step: 10},
		{Status: task.Todo, Spent: later},
		{Status: task.Done},
		{Status: task.Backlog, Round: 1},
	}
	for i, earlier := range ascending {
		for _, m := range ascending[i+1:] {
			if earlier.Compare(m) >= 0 || m.Compare(earlier) <= 0 {
				t.Errorf("%v is not before %v", earlier, m)
			}
		}
	}
}
