package task_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

func TestStates(t *testing.T) {
	claim, succeed := by("bob", task.ActionClaim), then(dispatch, end(task.Succeeded))
	early := func(w *world) error {
		w.When, w.RequireApproval = schedule.When{Kind: schedule.At, Value: "2027-02-01T00:00:00", TZ: "UTC"}, true
		return w.dispatch(true)
	}
	assign := func(to task.Assignee) move { return set(func(w *world) { w.Assignee = to }) }
	releasedElsewhere := set(func(w *world) {
		w.Task = w.WithMarks(task.Marks{Status: task.Todo, Step: 2, Spent: start(), Again: true}, "", w.facts)
	})
	expiring := set(func(w *world) { w.Expires = start().Add(time.Hour) })
	for _, c := range []struct {
		name string
		do   move
		want string
	}{
		{"new", then(), "todo ready"},
		{"backlog rests", by("ada", task.ActionShelve), "backlog"},
		{"an open blocker", gainBlocker, "blocked blockers"},
		{"one of two blockers is done", then(gainBlocker, gainBlocker, blockerDone), "blocked blockers"},
		{"the last blocker is done", then(gainBlocker, blockerDone), "todo ready"},
		{"a reported blocker ends the claim and stays", then(claim, by("bob", task.ActionBlock), after(3*time.Hour)), "blocked inbox:blocked"},
		{"a reported blocker outlasts its run", then(dispatch, by("bot", task.ActionBlock), end(task.Succeeded)), "blocked inbox:blocked"},
		{"a reported blocker is reopened", then(by("bob", task.ActionBlock), by("ada", task.ActionReopen)), "todo ready"},
		{"claimed", claim, "in_progress"},
		{"dispatched, with no lease", then(dispatch, after(100*time.Hour)), "in_progress"},
		{"finished", succeed, "done"},
		{"anyone finishes an unclaimed task", by("eve", task.ActionDone), "done"},
		{"finished with require_approval", then(reviewed, succeed), "in_review inbox:review"},
		{"recurring, finished", then(hourly, after(time.Hour), succeed), "todo not_due"},
		{"recurring, next time", then(hourly, after(time.Hour), succeed, after(time.Hour)), "todo ready"},
		{"recurring, canceled", then(hourly, by("ada", task.ActionCancel), after(time.Hour)), "canceled"},
		{"failed", then(dispatch, end(task.Failed)), "blocked inbox:failed"},
		{"timed out", then(dispatch, end(task.TimedOut)), "blocked inbox:failed"},
		{"recurring, four failures", failHours(4), "todo not_due inbox:failed"},
		{"recurring, five failures", then(failHours(5), after(time.Hour)), "blocked inbox:brake"},
		{"a success resets the failures", then(failHours(4), after(time.Hour), succeed, failHours(4)), "todo not_due inbox:failed"},
		{"a reopening resets the failures", then(failHours(5), send("ada", task.Event{Action: task.ActionReopen}), failHours(4)), "todo not_due inbox:failed"},
		{"its process died", then(dispatch, end(task.Interrupted)), "todo spent inbox:interrupted"},
		{"its process died, reopened", then(dispatch, end(task.Interrupted), by("ada", task.ActionReopen)), "todo ready"},
		{"recurring, its process died", then(hourly, after(time.Hour), dispatch, end(task.Interrupted)), "todo not_due inbox:interrupted"},
		{"a lease in its last second", then(claim, after(2*time.Hour-time.Second)), "in_progress"},
		{"a lease has expired", then(claim, after(2*time.Hour)), "todo ready"},
		{"its holder's comment renews a lease", then(claim, after(time.Hour), by("bob", task.ActionComment), after(time.Hour)), "in_progress"},
		{"another's comment does not", then(claim, after(time.Hour), by("eve", task.ActionComment), after(time.Hour)), "todo ready"},
		{"a late holder finishes", then(claim, after(3*time.Hour), by("bob", task.ActionDone)), "done"},
		{"a late holder leaves the next occurrence due", then(hourly, after(time.Hour), claim, after(3*time.Hour), by("bob", task.ActionDone)), "todo ready"},
		{"released", then(claim, by("bob", task.ActionRelease)), "todo ready"},
		{"released by its own run", then(dispatch, by("bot", task.ActionRelease), end(task.Succeeded)), "todo spent inbox:interrupted"},
		{"gained a blocker in its run", then(dispatch, gainBlocker, end(task.Succeeded)), "blocked blockers"},
		{"that blocker is done", then(dispatch, gainBlocker, end(task.Succeeded), blockerDone), "todo ready"},
		{"that blocker was done before the run ended", then(dispatch, gainBlocker, blockerDone, end(task.Succeeded)), "todo ready"},
		{"released for a blocker that is done already", then(dispatch, gainBlocker, blockerDone, by("bot", task.ActionRelease), end(task.Succeeded)), "todo ready"},
		{"handed to a person in its run", then(dispatch, assign(task.Human), end(task.Succeeded)), "todo ready"},
		{"handed to another agent", then(dispatch, assign("@new:eve"), end(task.Succeeded)), "todo ready"},
		{"handed over and released", then(dispatch, assign("@eve"), by("bot", task.ActionRelease), end(task.Succeeded)), "todo ready"},
		{"only its conversation changes", then(dispatch, assign("@new:bot"), end(task.Succeeded)), "done"},
		{"recurring, reassigned in its run", then(hourly, after(time.Hour), dispatch, assign("@eve"), end(task.Succeeded)), "todo not_due"},
		{"released in another clone meanwhile", then(dispatch, releasedElsewhere, end(task.Succeeded)), "done"},
		{"the same, and its process died", then(dispatch, releasedElsewhere, end(task.Interrupted)), "todo spent inbox:interrupted"},
		{"what the agent set itself stands", then(dispatch, by("bot", task.ActionDone), end(task.Failed)), "done"},
		{"review approved", then(reviewed, succeed, by("ada", task.ActionApprove)), "done"},
		{"review rejected", then(reviewed, succeed, by("ada", task.ActionReject)), "todo ready"},
		{"recurring, review approved", then(hourly, reviewed, after(time.Hour), succeed, by("ada", task.ActionApprove)), "todo not_due"},
		{"recurring, review rejected", then(hourly, reviewed, after(time.Hour), succeed, by("ada", task.ActionReject)), "todo ready"},
		{"run before its time, review rejected", then(early, end(task.Succeeded), by("ada", task.ActionReject)), "todo ready"},
		{"an approval is asked for", approval, "in_review inbox:approval"},
		{"an approval waits for its blocker", then(gainBlocker, approval), "blocked blockers"},
		{"an approval is approved", then(approval, by("ada", task.ActionApprove)), "done"},
		{"an approval is rejected", then(approval, by("ada", task.ActionReject)), "canceled"},
		{"an approval is withdrawn", then(approval, by("bot", task.ActionCancel)), "canceled"},
		{"an approval expires", then(expiring, approval, after(time.Hour)), "canceled inbox:expired"},
		{"reopened", then(succeed, by("ada", task.ActionReopen)), "todo ready"},
		{"reopened during its run", then(dispatch, by("ada", task.ActionReopen)), "todo running"},
		{"a comment wakes nobody", then(succeed, by("ada", task.ActionComment)), "done"},
		{"canceled during its run", then(dispatch, by("ada", task.ActionCancel), end(task.Succeeded)), "canceled"},
		{"it waits for the market", set(func(w *world) { w.OnlyWhenMarketOpen = true }), "todo market_closed"},
		{"the market opens", then(set(func(w *world) { w.OnlyWhenMarketOpen = true }), after(time.Hour)), "todo ready"},
		{"no catching up, five minutes late", then(hourly, set(func(w *world) { w.CatchUp = false }), after(65*time.Minute)), "todo ready"},
		{"no catching up, later", then(hourly, set(func(w *world) { w.CatchUp = false }), after(65*time.Minute+time.Second)), "todo missed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			if err := c.do(w); err != nil || w.state() != c.want {
				t.Errorf("got %q (%v), want %q", w.state(), err, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	claim := send("bob", task.Event{Action: task.ActionClaim, Token: "first"})
	inReview := then(reviewed, dispatch, end(task.Succeeded))
	question := set(func(w *world) { w.Type = task.HumanInput })
	braked := set(func(w *world) { w.Marks.Status, w.Reason = task.Backlog, task.BrakePrefix+"too deep" })
	imported := set(func(w *world) { w.Marks.Status, w.Reason = task.Backlog, task.Imported })
	followUp := set(func(w *world) { w.ID, w.Parent = task.FollowUp("t-0"), "t-0" })
	for _, c := range []struct {
		name           string
		given, refused move
	}{
		{"a claim in backlog", by("ada", task.ActionShelve), claim},
		{"an agent releases an imported task", imported, by("bot", task.ActionReopen)},
		{"an agent cancels an imported task", imported, by("bot", task.ActionCancel)},
		{"an agent finishes an imported task", imported, by("bot", task.ActionDone)},
		{"a claim behind a blocker", gainBlocker, claim},
		{"a forced run behind a blocker", gainBlocker, func(w *world) error { return w.dispatch(true) }},
		{"finishing behind a blocker", gainBlocker, by("ada", task.ActionDone)},
		{"a second claim under the same name", claim, claim},
		{"a dispatch of a claimed task", claim, dispatch},
		{"a claim in quarantine", set(func(w *world) { w.Fault = "bad" }), claim},
		{"a claim of a deleted task", set(func(w *world) { w.Archived = true }), claim},
		{"finishing another's claim", claim, by("eve", task.ActionDone)},
		{"releasing another's claim", claim, by("ada", task.ActionRelease)},
		{"renewing another's claim", claim, by("eve", task.ActionRenew)},
		{"finishing with the wrong token", claim, send("bob", task.Event{Action: task.ActionDone, Token: "second"})},
		{"approving what has changed", approval, send("ada", task.Event{Action: task.ActionApprove, Version: newWorld().Version()})},
		{"approving twice", then(approval, by("ada", task.ActionApprove)), by("ada", task.ActionApprove)},
		{"reopening an approved request", then(approval, by("ada", task.ActionApprove)), by("ada", task.ActionReopen)},

		{"an agent approves", approval, by("bot", task.ActionApprove)},
		{"an agent rejects", inReview, by("bot", task.ActionReject)},
		{"an agent finishes an approval", approval, by("bot", task.ActionDone)},
		{"an agent finishes a review by force", inReview, send("eve", task.Event{Action: task.ActionDone, Force: true})},
		{"an agent reopens a review", inReview, by("bot", task.ActionReopen)},
		{"an agent cancels a review", inReview, by("bot", task.ActionCancel)},
		{"an agent asks again for what was approved", then(approval, by("ada", task.ActionApprove)), then(by("bot", task.ActionCancel), by("bot", task.ActionReopen))},
		{"an agent repeats what was approved once", then(followUp, dispatch, end(task.Succeeded)), by("bot", task.ActionReopen)},
		{"an agent answers a question", question, by("bot", task.ActionDone)},
		{"an agent is started for a question", question, dispatch},
		{"an agent claims for @human", set(func(w *world) { w.Assignee = task.Human }), claim},
		{"an agent answers for a named person", set(func(w *world) { w.Assignee = "@Ada" }), by("bot", task.ActionDone)},
		{"an agent reopens its running task", dispatch, by("bot", task.ActionReopen)},
		{"an agent finishes its running task and reopens it", then(dispatch, by("bot", task.ActionDone)), by("bot", task.ActionReopen)},
		{"an agent releases its running task and reopens it", then(dispatch, by("bot", task.ActionRelease)), by("bot", task.ActionReopen)},
		{"an agent reopens a paused task", failHours(5), by("bot", task.ActionReopen)},
		{"an agent finishes a paused task", failHours(5), by("eve", task.ActionDone)},
		{"an agent cancels a paused task and reopens it", failHours(5), then(by("bot", task.ActionCancel), by("bot", task.ActionReopen))},
		{"an agent releases what was delegated too deep", braked, by("bot", task.ActionReopen)},
		{"an agent finishes what was delegated too deep", braked, by("bot", task.ActionDone)},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			if err := c.given(w); err != nil {
				t.Fatal(err)
			}
			if err := c.refused(w); !errors.Is(err, task.ErrConflict) {
				t.Errorf("got %v and %q, want a conflict", err, w.state())
			}
		})
	}
}

func TestWhatAnAgentMayRedefine(t *testing.T) {
	followUp := set(func(w *world) { w.ID, w.Parent = task.FollowUp("t-0"), "t-0" })
	body := func(s *task.Spec) { s.Body = "Buy twice as much." }
	for _, c := range []struct {
		name    string
		given   move
		edit    func(*task.Spec)
		allowed bool
	}{
		{"ordinary work", reviewed, body, true},
		{"adding require_approval", then(), func(s *task.Spec) { s.RequireApproval = true }, true},
		{"dropping require_approval", reviewed, func(s *task.Spec) { s.RequireApproval = false }, false},
		{"a request under review", approval, body, false},
		{"nothing of a request under review", approval, func(*task.Spec) {}, true},
		{"a request that is not asked yet", then(gainBlocker, approval), body, true},
		{"the type of that request", then(gainBlocker, approval), func(s *task.Spec) { s.Type = task.HumanInput }, false},
		{"a person's assignee", set(func(w *world) { w.Assignee = "@ada" }), func(s *task.Spec) { s.Assignee = "@bot" }, false},
		{"an approved request's text", followUp, body, false},
		{"an approved request's priority", followUp, func(s *task.Spec) { s.Priority = 5 }, true},
		{"a paused task's schedule", failHours(5), func(s *task.Spec) { s.When = task.Spec{}.When }, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			if err := c.given(w); err != nil {
				t.Fatal(err)
			}
			spec := w.Spec
			c.edit(&spec)
			if err := task.GuardSpec(w.Task, spec, w.facts.People); (err == nil) != c.allowed {
				t.Errorf("got %v, want allowed: %v", err, c.allowed)
			}
		})
	}
}

func TestAReplacedHoldersResultIsOnlyAComment(t *testing.T) {
	w := newWorld()
	if err := then(by("bob", task.ActionClaim), after(3*time.Hour), by("eve", task.ActionClaim))(w); err != nil {
		t.Fatal(err)
	}
	held := w.Marks
	err := by("bob", task.ActionDone)(w)
	if comments := w.last.Comments; !errors.Is(err, task.ErrConflict) || w.Marks != held ||
		len(comments) != 1 || comments[0].Author != "bob" || task.Result(comments) != "" {
		t.Errorf("got %v, %v and %+v; want a conflict, %v and bob's comment", err, w.Marks, comments, held)
	}
}

func TestForceIsOnRecord(t *testing.T) {
	for name, given := range map[string]move{"over a claim": by("bob", task.ActionClaim), "over a blocker": gainBlocker} {
		w := newWorld()
		err := then(given, send("ada", task.Event{Action: task.ActionDone, Force: true}))(w)
		said := slices.ContainsFunc(w.last.Comments, func(c task.Comment) bool { return strings.Contains(c.Text, "ada forced this") })
		if err != nil || w.state() != "done" || !said {
			t.Errorf("%s: got %v, %q and %+v; want done and a remark", name, err, w.state(), w.last.Comments)
		}
	}
}
