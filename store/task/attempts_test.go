package task

import (
	"testing"
	"time"
)

// attempted starts a run of the task once it is due, and ends it as the event says.
func attempted(t *testing.T, was Task, f *Facts, end Event) Task {
	t.Helper()
	due, _ := was.Due()
	f.Now = later(f.Now, due)
	start, err := Step(was, Event{Action: ActionStart, Actor: Actor{Name: "bot"}, Run: Run{ID: "r-1"}}, *f)
	if err != nil {
		t.Fatal(err)
	}
	end.Actor.Name, end.Run.ID = "bot", "r-1"
	if end.Action == ActionInterrupt {
		end.Actor.Name = "other"
	}
	ended, err := Step(start.Task, end, *f)
	if err != nil {
		t.Fatal(err)
	}
	return ended.Task
}

func TestRunsAreBounded(t *testing.T) {
	ending := func(o Outcome, unanswered bool) Event {
		return Event{Action: ActionFinish, Run: Run{Outcome: o}, Unanswered: unanswered}
	}
	interrupt := Event{Action: ActionInterrupt, Text: "again", Force: true}
	for name, c := range map[string]struct {
		id   ID
		end  Event
		runs int
	}{
		"failed":                    {"work", ending(Failed, false), MostAttempts},
		"timed out":                 {"work", ending(TimedOut, false), MostAttempts},
		"killed":                    {"work", ending(Interrupted, false), MostAttempts},
		"interrupted by an agent":   {"work", interrupt, DefaultRestarts + 1},
		"follow-up failed":          {FollowUp("ask"), ending(Failed, false), 1},
		"follow-up timed out":       {FollowUp("ask"), ending(TimedOut, false), 1},
		"follow-up killed":          {FollowUp("ask"), ending(Interrupted, false), 1},
		"follow-up limited":         {FollowUp("ask"), ending(Limited, false), 1},
		"follow-up interrupted":     {FollowUp("ask"), interrupt, 1},
		"follow-up that had no say": {FollowUp("ask"), ending(Failed, true), MostAttempts},
	} {
		f := Facts{Now: time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC), Clone: "here", Attempts: MostAttempts}
		now := Task{ID: c.id, Spec: Spec{Type: Work, Assignee: "@bot", Parent: "ask"}, Marks: Marks{Status: Todo}}
		runs := 0
		for ; now.owed() && runs <= MostAttempts; runs++ {
			now = attempted(t, now, &f, c.end)
			if now.Marks.NotBefore.Sub(f.Now) > longestRetryWait {
				t.Errorf("%s: run %d is followed at %s", name, runs, now.Marks.NotBefore)
			}
		}
		if runs != c.runs || now.Attention().Kind == "" {
			t.Errorf("%s: %d runs, want %d; then the inbox has %+v", name, runs, c.runs, now.Attention())
		}
	}
}

func TestAnAgentCannotGiveAStartedTaskMoreAttempts(t *testing.T) {
	started := Task{ID: "t-1", Spec: Spec{MaxAttempts: 2}, Marks: Marks{Status: Todo, Spent: time.Unix(1, 0)}}
	// With none of its own, the task would have the policy's number.
	for attempts, allowed := range map[int]bool{0: false, 1: true, 2: true, 3: false} {
		if err := GuardSpec(started, Spec{MaxAttempts: attempts}, nil); (err == nil) != allowed {
			t.Errorf("max_attempts %d: %v", attempts, err)
		}
	}
}
