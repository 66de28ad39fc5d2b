package task_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"taskboard/store/task"
)

// read imports one version of the file.
func (w *world) read(file task.Filed) (request task.Marks) {
	w.last = task.Change{}
	w.Task, request = task.Read(w.Task, file, w.facts)
	if request != (task.Marks{}) {
		w.last = task.Request(w.Task, request, w.facts)
		w.Task = w.last.Task
	}
	return request
}

func (w *world) written() task.Filed {
	return task.Filed{Status: w.Marks.Status, Marks: w.Marks, Reason: w.Reason}
}

func (w *world) edited(status task.Status) task.Filed {
	file := w.written()
	file.Status = status
	return file
}

func TestStatusEditedByHand(t *testing.T) {
	for _, c := range []struct {
		name string
		// The file is opened after `before`, and saved after `meanwhile`.
		before, meanwhile move
		status            task.Status
		want              string
		answered          bool
	}{
		{"done", then(), then(), task.Done, "done", false},
		{"over a claim", then(), by("bob", task.ActionClaim), task.Canceled, "canceled", false},
		{"a claim has no lease", then(), then(), task.InProgress, "in_progress", false},
		{"todo is a new round", then(dispatch, end(task.Succeeded)), then(), task.Todo, "todo ready", false},
		{"a stale buffer asks nothing", then(), then(dispatch, end(task.Succeeded)), task.Todo, "done", false},
		{"overtaken", then(), then(by("ada", task.ActionCancel), by("ada", task.ActionReopen)), task.Done, "todo ready", true},
		{"done behind a blocker", gainBlocker, then(), task.Done, "blocked blockers", true},
		{"in_progress behind a blocker", gainBlocker, then(), task.InProgress, "blocked blockers", true},
		{"done without its review", reviewed, then(), task.Done, "in_review inbox:review", true},
		{"done after its review", then(reviewed, by("bob", task.ActionDone)), then(), task.Done, "done", false},
		{"done, but it recurs", then(hourly, after(time.Hour)), then(), task.Done, "todo not_due", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			w.read(w.written())
			errBefore := c.before(w)
			file := w.edited(c.status)
			w.read(w.written())
			if err := c.meanwhile(w); err != nil || errBefore != nil {
				t.Fatal(errBefore, err)
			}
			w.read(w.written())
			w.read(file)
			if w.state() != c.want || (len(w.last.Comments) == 1) != c.answered || !w.Wake().IsZero() {
				t.Errorf("got %q, %+v and wake %v; want %q and an answer: %v", w.state(), w.last.Comments, w.Wake(), c.want, c.answered)
			}
		})
	}
}

func TestReadingAFileTwiceAsksOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		status := rapid.SampledFrom(task.Statuses())
		versions := []task.Filed{w.written()}
		if rapid.Bool().Draw(t, "typed by hand") {
			versions[0].Marks = task.Marks{}
		}
		w.read(versions[0])
		for range rapid.IntRange(1, 12).Draw(t, "edits") {
			for range rapid.IntRange(0, 3).Draw(t, "moves") {
				_, m, _ := drawMove(t, w)
				_ = m(w)
			}
			if w.Lags() && rapid.Bool().Draw(t, "written back") {
				marks := w.Marks
				versions = append(versions, w.written())
				if request := w.read(w.written()); request != (task.Marks{}) || w.Marks != marks || w.Lags() {
					t.Fatalf("the board's own %v asked for %v, and left %v", marks, request, w.Marks)
				}
			}

			file := versions[len(versions)-1-rapid.IntRange(0, len(versions)-1).Draw(t, "age")]
			if rapid.Bool().Draw(t, "edited") {
				file.Status = status.Draw(t, "status")
			}
			was, twin := w.Marks, *w
			twin.facts.Clone = "there"
			request := w.read(file)
			if w.Marks.Compare(was) < 0 || w.Marks.Used().Before(was.Used()) {
				t.Fatalf("reading %+v took the marks back from %v to %v", file, was, w.Marks)
			}
			twin.read(file)
			if twin.Marks != w.Marks {
				t.Fatalf("two clones read %+v as %v and %v", file, w.Marks, twin.Marks)
			}

			// A new blocker would make it another file.
			if name, m, _ := drawMove(t, w); name != "gain" {
				_ = m(w)
			}
			once := w.Marks
			if again := w.read(file); again != (task.Marks{}) || w.Marks != once {
				t.Fatalf("%+v asked for %v and then for %v, and %v became %v", file, request, again, once, w.Marks)
			}
		}
	})
}

func TestTwoDecisionsInOneRoundAreNoHandEdit(t *testing.T) {
	inReview := then(reviewed, by("bob", task.ActionDone))
	for name, c := range map[string]struct {
		before         move
		earlier, later task.Action
	}{
		"blocked and reopened":  {by("ada", task.ActionShelve), task.ActionBlock, task.ActionReopen},
		"approved and rejected": {inReview, task.ActionApprove, task.ActionReject},
		"shelved and canceled":  {then(), task.ActionShelve, task.ActionCancel},
	} {
		here, there := newWorld(), newWorld()
		if err := cmp.Or(then(c.before, by("ada", c.earlier))(here), then(c.before, by("ada", c.later))(there)); err != nil {
			t.Fatal(err)
		}
		here.read(here.written())
		here.read(there.written())
		if here.Marks != there.Marks {
			t.Errorf("%s: got %v, want the later marks as they are, %v", name, here.Marks, there.Marks)
		}
	}
}

func TestASearchAndReplaceIsARequest(t *testing.T) {
	for name, c := range map[string]struct {
		before   move
		want     string
		followUp bool
	}{
		"released, and to be reviewed": {then(reviewed, by("bob", task.ActionClaim), by("bob", task.ActionRelease)), "in_review inbox:review", false},
		"a blocked approval":           {then(approval, by("ada", task.ActionBlock)), "done", true},
		"reopened behind a blocker":    {then(by("ada", task.ActionShelve), by("ada", task.ActionReopen), gainBlocker), "blocked blockers", false},
	} {
		w := newWorld()
		if err := c.before(w); err != nil {
			t.Fatal(err)
		}
		file := w.written()
		w.read(file)
		file.Status, file.Marks.Status = task.Done, task.Done
		w.read(file)
		created := slices.ContainsFunc(w.last.Effects, func(e task.Effect) bool { _, ok := e.(task.CreateTask); return ok })
		if w.state() != c.want || created != c.followUp {
			t.Errorf("%s: got %q and a follow-up: %v", name, w.state(), created)
		}
	}
}

func TestAStaleCopyAsksNothingOfAFreshClone(t *testing.T) {
	first, fresh := newWorld(), newWorld()
	if err := then(dispatch, end(task.Succeeded))(first); err != nil {
		t.Fatal(err)
	}
	fresh.read(first.written())
	fresh.read(task.Filed{Status: task.Todo})
	if fresh.Marks != first.Marks {
		t.Errorf("got %v, want %v", fresh.Marks, first.Marks)
	}
}
