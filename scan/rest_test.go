package scan_test

import (
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

func TestRestsDoubleAndEndInAPause(t *testing.T) {
	now := utc("2027-01-04 08:00:00")
	r := newRig(t, now, map[string]config.Tool{"bot": sh("exit 75")}, nil)
	r.create("ada", "job", schedule.When{}, keys{"assignee": "@bot"})
	minutes := []time.Duration{1, 2, 4, 8, 16, 32}
	for i := range 23 {
		r.scanAt(now)
		rest := time.Hour
		if i < len(minutes) {
			rest = minutes[i] * time.Minute
		}
		now = now.Add(rest)
		if until := must(r.States()).Agents["bot"].Rest.Until; !until.Equal(now) || len(r.runs()) != i+1 {
			t.Fatalf("rest %d ends at %s, after %d runs; want %s", i+1, stamp(until), len(r.runs()), stamp(now))
		}
		// The first five rests take 31 minutes, and the sixth passes the hour.
		if i < 5 {
			sameLines(t, "inbox", r.inbox())
		} else {
			sameLines(t, "inbox", r.inbox(), " resting")
		}
	}
	r.scanAt(now)
	r.scanAt(now.Add(48 * time.Hour))
	sameLines(t, "inbox", r.inbox(), " paused")
	if job := must(r.Read().Find("job")); job.Status() != task.Todo || len(r.runs()) != 24 {
		t.Fatalf("the task is %s after %d runs", job.Status(), len(r.runs()))
	}
	must(r.as("ada").Resume(t.Context(), api.Resuming{}))
	r.scanAt(now.Add(49 * time.Hour))
	if rest := must(r.States()).Agents["bot"].Rest; rest.Count != 1 {
		t.Errorf("after resuming: %+v", rest)
	}
}

func TestRunsSideBySideMeetOneLimit(t *testing.T) {
	at := utc("2027-01-04 08:00:00")
	run := func(end time.Duration) task.Run { return task.Run{Started: at, Ended: at.Add(end)} }
	state := task.AgentState{}.Limited(run(time.Second), at.Add(time.Hour)).Limited(run(2*time.Second), time.Time{}).Worked(run(time.Minute))
	if state.Rest.Count != 1 || !state.Rest.Until.Equal(at.Add(time.Hour)) {
		t.Errorf("got %+v", state.Rest)
	}
	if past := (task.AgentState{}).Limited(run(0), at.Add(-time.Hour)); !past.Rest.Until.Equal(at.Add(time.Minute)) {
		t.Errorf("a time in the past gave %+v", past.Rest)
	}
}
