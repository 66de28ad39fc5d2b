package task_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"taskboard/store/task"
)

const landedCommit = "1111111111111111111111111111111111111111"

func inRepo(w *world) error {
	w.WorkIn = "shop"
	return nil
}

// tested gives each state of the task a commit of its own.
func (w *world) tested(verdict task.WorkVerdict) task.Tested {
	return task.Tested{Verdict: verdict, Commit: (strings.Repeat(task.Digest(w.Marks.String()), 4))[:40], Why: "a conflict"}
}

func endWith(verdict task.WorkVerdict) move {
	return func(w *world) error {
		run := w.run
		run.Outcome = task.Succeeded
		return w.step(task.Event{Action: task.ActionFinish, Actor: actor("bot"), Run: run, Began: w.began, Text: "output", Tested: w.tested(verdict)})
	}
}

func failTests(w *world) error {
	run := w.run
	run.Outcome = task.Failed
	return w.step(task.Event{Action: task.ActionFinish, Actor: actor("bot"), Run: run, Began: w.began, CheckFailed: true})
}

func landing(action task.Action) move {
	return func(w *world) error {
		tested := task.Tested{Commit: w.Marks.Work.Commit, Why: "a conflict"}
		return w.step(task.Event{Action: action, Actor: task.System(), Tested: tested, Landed: landedCommit, Text: "an edit is in the way"})
	}
}

func typed(to task.Status) move {
	return set(func(w *world) {
		w.Seen.Marks = w.Marks
		w.Task = task.Request(w.Task, w.Marks.Decided(to, w.Spec), w.facts).Task
	})
}

func TestWorkInARepository(t *testing.T) {
	pass, approve := then(dispatch, endWith(task.WorkPassed)), by("ada", task.ActionApprove)
	land, back := then(landing(task.ActionLand), landing(task.ActionLanded)), landing(task.ActionReturn)
	thrice := then(pass, back, dispatch, endWith(task.WorkReturned), pass, back)
	twoAttempts := set(func(w *world) { w.MaxAttempts = 2 })
	expiring := set(func(w *world) { w.Expires = start().Add(time.Hour) })
	for _, c := range []struct {
		name string
		do   move
		want string
	}{
		{"passed work waits to land", pass, "in_progress"},
		{"landed", then(pass, land), "done"},
		{"nothing changed", then(dispatch, endWith(task.WorkUnchanged)), "done"},
		{"a run that was not checked", then(dispatch, end(task.Succeeded)), "blocked inbox:failed"},
		{"failed tests", then(dispatch, failTests), "blocked inbox:failed"},
		{"failed tests use an attempt", then(twoAttempts, dispatch, failTests), "todo ready"},
		{"a return gives no attempt back", then(twoAttempts, dispatch, failTests, pass, back, dispatch, failTests), "blocked inbox:failed"},
		{"a return uses none", then(twoAttempts, thrice, dispatch, failTests), "todo ready"},
		{"a return is no restart", then(set(func(w *world) { w.facts.Restarts = 1 }), dispatch, endWith(task.WorkReturned), dispatch, endWith(task.WorkReturned)), "todo ready"},
		{"the fourth return", then(thrice, pass, back), "blocked inbox:failed"},
		{"a reopening counts returns anew", then(thrice, pass, back, by("ada", task.ActionReopen), thrice), "todo ready"},
		{"the target fails", then(dispatch, endWith(task.TargetFailing)), "in_progress"},
		{"the landing waits", then(pass, landing(task.ActionLandWait)), "in_progress inbox:landing"},
		{"and goes on", then(pass, landing(task.ActionLandWait), land), "done"},
		{"its agent says done", then(dispatch, by("bot", task.ActionDone)), "in_progress"},
		{"and forces that", then(dispatch, send("bot", task.Event{Action: task.ActionDone, Force: true})), "in_progress"},
		{"a person forces it", then(pass, send("ada", task.Event{Action: task.ActionDone, Force: true})), "done"},
		{"typed done", typed(task.Done), "todo ready"},
		{"typed done while it waits", then(pass, typed(task.Done)), "in_progress"},
		{"typed in_review", typed(task.InReview), "todo ready"},
		{"review", then(reviewed, pass), "in_review inbox:review"},
		{"approved", then(reviewed, pass, approve), "in_progress"},
		{"approved by typing", then(reviewed, pass, typed(task.Done), land), "done"},
		{"rejected", then(reviewed, pass, by("ada", task.ActionReject)), "todo ready"},
		{"returned work is reviewed again", then(reviewed, pass, approve, back, pass), "in_review inbox:review"},
		{"neither review nor landing expires", then(expiring, reviewed, pass, after(100*time.Hour), approve, after(100*time.Hour), land), "done"},
		{"recurring, landed", then(hourly, reviewed, after(time.Hour), pass, approve, land), "todo not_due"},
		{"recurring, returned", then(hourly, after(time.Hour), pass, back), "todo ready"},
		{"canceled as it landed", then(pass, by("ada", task.ActionCancel), landing(task.ActionLanded)), "canceled inbox:too_late"},
		{"its repository was taken out", then(pass, set(func(w *world) { w.WorkIn = "" })), "in_progress inbox:landing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			if err := then(inRepo, c.do)(w); err != nil || w.state() != c.want {
				t.Errorf("got %q (%v), want %q", w.state(), err, c.want)
			}
		})
	}
}

func TestWhatDoesNotLand(t *testing.T) {
	pass, land := then(dispatch, endWith(task.WorkPassed)), landing(task.ActionLand)
	redefine := func(edit func(*task.Spec)) move {
		return func(w *world) error {
			spec := w.Spec
			edit(&spec)
			return task.GuardSpec(w.Task, spec, w.facts.People)
		}
	}
	for _, c := range []struct {
		name           string
		given, refused move
	}{
		{"untested pulled work", by("bob", task.ActionClaim), by("bob", task.ActionDone)},
		{"work under review", then(reviewed, pass), land},
		{"unreviewed work that waited for its target", then(reviewed, dispatch, endWith(task.TargetFailing)), land},
		{"another clone's work", then(pass, set(func(w *world) { w.facts.Clone = "there" })), land},
		{"work behind a new blocker", then(pass, gainBlocker), land},
		{"other work than waits", pass, send("taskboard", task.Event{Action: task.ActionLand, Tested: task.Tested{Commit: landedCommit}})},
		{"an agent forces waiting work", pass, send("bot", task.Event{Action: task.ActionDone, Force: true})},
		{"an agent releases waiting work", pass, by("bot", task.ActionRelease)},
		{"an agent clears work_in", then(), redefine(func(s *task.Spec) { s.WorkIn = "" })},
		{"an agent makes it an approval", then(), redefine(func(s *task.Spec) { s.Type = task.Approval })},
		{"an agent retitles approved work", then(reviewed, pass, by("ada", task.ActionApprove)), redefine(func(s *task.Spec) { s.Title = "Other" })},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			if err := then(inRepo, c.given)(w); err != nil {
				t.Fatal(err)
			}
			if err := c.refused(w); !errors.Is(err, task.ErrConflict) {
				t.Errorf("got %v and %q, want a conflict", err, w.state())
			}
		})
	}
}

func TestOnlyALandingOrAnOverrideFinishesWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.WorkIn = "shop"
		// forced says that a person has overridden the check of what is under review.
		forced := false
		for range rapid.IntRange(20, 80).Draw(t, "moves") {
			was := *w
			w.last = task.Change{}
			name := rapid.SampledFrom([]string{"any", "any", "any", "check", "landing", "typed"}).Draw(t, "kind")
			m := then()
			switch {
			case name == "any":
				name, m, _ = drawMove(t, w)
			case name == "check" && w.Running:
				m = endWith(rapid.SampledFrom([]task.WorkVerdict{task.WorkPassed, task.WorkReturned, task.TargetFailing}).Draw(t, "verdict"))
			case name == "landing":
				m = rapid.SampledFrom([]move{then(landing(task.ActionLand), landing(task.ActionLanded)), landing(task.ActionReturn)}).Draw(t, "how")
			case name == "typed":
				m = typed(rapid.SampledFrom(task.Statuses()).Draw(t, "status"))
			}
			_ = m(w)

			onRecord := slices.ContainsFunc(w.last.Comments, func(c task.Comment) bool {
				return strings.HasPrefix(c.Text, "ada forced this: the board did not test")
			})
			forced = onRecord || forced && was.Marks.Status == task.InReview
			landed := w.last.Action == task.ActionLanded
			if w.Satisfies() && !was.Satisfies() && !landed && !forced {
				t.Fatalf("%s made it done from %v", name, was.Marks)
			}
			if landed && w.RequireApproval && !was.Marks.Work.Approved {
				t.Fatalf("%v landed unapproved", was.Marks)
			}
			if w.Marks != was.Marks && w.Marks.Compare(was.Marks) <= 0 || w.Marks.Returns > task.MostReturns || !w.Marks.Work.Sound() {
				t.Fatalf("%s took the marks from %v to %v", name, was.Marks, w.Marks)
			}
			if w.Marks.HasWork() && (w.Marks.Holder != "" || w.Marks.Run != "" || !w.Wake().IsZero()) {
				t.Fatalf("%v waits, and is held or expires", w.Marks)
			}
		}
	})
}
