package scan_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"taskboard/scan"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

func hourly(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := newRig(t, utc("2027-01-04 08:30:00"), map[string]config.Tool{"bot": sh("echo ok")}, nil)
	r.create("ada", "hourly", cron("0 * * * *", "UTC"), keys{"assignee": "@bot"})
	return r
}

func ran(at, planned string) string {
	return line(utc(at), "hourly", task.Succeeded, stamp(utc(planned)))
}

type logLines chan string

func (l logLines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

// server is a rig whose scanner serves until the test ends.
type server struct {
	*rig
	log logLines
}

func (r *rig) serve() server {
	s := server{r, make(logLines, 1000)}
	*r.Log() = *slog.New(slog.NewTextHandler(s.log, nil))
	ctx, stop := context.WithCancel(r.t.Context())
	ended := make(chan error)
	go func() {
		_, err := scan.Run(ctx, r.Clone, scan.Options{Mode: scan.Serve})
		ended <- err
	}()
	r.t.Cleanup(func() {
		stop()
		r.check(<-ended)
	})
	return s
}

// await makes the loop tick until it has logged the text.
func (s server) await(text string) {
	s.t.Helper()
	giveUp := time.After(time.Minute)
	for {
		must(s.Configure(func(*config.Local) error { return nil })) // it signals a change
		select {
		case logged := <-s.log:
			if strings.Contains(logged, text) {
				return
			}
		case <-time.After(50 * time.Millisecond):
		case <-giveUp:
			s.t.Fatalf("the scanner never logged %q", text)
		}
	}
}

// idle returns when whole ticks have run at the present time. A question is
// announced only after a tick, so the second is after one that began later than the first.
func (s server) idle() {
	s.t.Helper()
	for range 2 {
		id := task.ID(store.NewID("q"))
		s.create("ada", id, schedule.When{}, keys{"type": "human_input"})
		s.await(string(id))
	}
}

func TestDispatchWaitsThirtySecondsAfterASleep(t *testing.T) {
	s := hourly(t).serve()
	s.idle()
	s.set(utc("2027-01-04 11:20:00"))
	s.await("slept")
	s.set(utc("2027-01-04 11:20:29"))
	s.idle()
	sameLines(t, "runs 29 s after waking", s.lines())

	s.set(utc("2027-01-04 11:20:30"))
	s.await("succeeded")
	sameLines(t, "runs", s.lines(), ran("2027-01-04 11:20:30", "2027-01-04 11:00:00"),
		line(utc("2027-01-04 11:20:30"), "hourly", task.Missed, "2027-01-04T09:00:00Z"))
}

func TestAClockSetBackRunsNothingTwice(t *testing.T) {
	r := hourly(t)
	r.scanAt(utc("2027-01-04 09:00:00"))
	r.set(utc("2027-01-04 10:00:00"))
	s := r.serve()
	s.await("succeeded")

	for _, now := range []string{"2027-01-04 09:59:50", "2027-01-04 10:00:00", "2027-01-04 09:00:00"} {
		s.set(utc(now))
		s.idle()
	}
	// Work without a schedule does not wait for the clock to catch up.
	s.create("ada", "once", schedule.When{}, keys{"assignee": "@bot"})
	s.await("succeeded")

	s.set(utc("2027-01-04 10:59:30"))
	s.await("slept")
	s.set(utc("2027-01-04 11:00:00"))
	s.await("succeeded")
	sameLines(t, "runs", s.lines(),
		ran("2027-01-04 09:00:00", "2027-01-04 09:00:00"), ran("2027-01-04 10:00:00", "2027-01-04 10:00:00"),
		line(utc("2027-01-04 09:00:00"), "once", task.Succeeded, "round 0"), ran("2027-01-04 11:00:00", "2027-01-04 11:00:00"))
}

func TestLogsLastThirtyDaysSkipsNinetyAndReceiptsForGood(t *testing.T) {
	r := hourly(t)
	first := utc("2027-01-04 10:00:00")
	r.scanAt(first)
	r.do(task.ActionCancel, "hourly", "")
	receipt, missed := ran("2027-01-04 10:00:00", "2027-01-04 10:00:00"), line(first, "hourly", task.Missed, "2027-01-04T09:00:00Z")
	log := r.RunLog(r.runs()[0].ID)

	// The first scan has its clock a year ahead.
	r.scanAt(first.AddDate(1, 0, 0))
	for day := 1; day <= 91; day++ {
		r.scanAt(first.AddDate(0, 0, day))
		if _, err := os.Stat(log); (err == nil) != (day <= 30) {
			t.Fatalf("after %d days the log is kept: %v", day, err == nil)
		}
		runs := []string{receipt, missed}
		if day > 90 {
			runs = runs[:1]
		}
		sameLines(t, fmt.Sprint("runs after day ", day), r.lines(), runs...)
	}
}

func TestTheOldestLogsGoPastOneGibibyte(t *testing.T) {
	r := hourly(t)
	now := r.Now()
	r.check(os.MkdirAll(r.Home("logs"), 0o777))
	for age, id := range []task.RunID{"r-2", "r-1", "r-3"} {
		r.check(os.WriteFile(r.RunLog(id), nil, 0o666))
		r.check(os.Truncate(r.RunLog(id), 400<<20))
		r.check(os.Chtimes(r.RunLog(id), now, now.Add(-time.Duration(age)*time.Hour)))
	}
	r.scanAt(now)
	var kept []string
	for _, entry := range must(os.ReadDir(r.Home("logs"))) {
		kept = append(kept, entry.Name())
	}
	sameLines(t, "logs", kept, "r-1.log", "r-2.log")
}

func TestNothingIsMadeUpFromBeforeAReleaseOrANewSchedule(t *testing.T) {
	for name, edits := range map[string][2]board.Edit{
		"left backlog": {{Status: "backlog"}, {Status: "todo"}},
		"new schedule": {{When: cron("0 0 1 6 *", "UTC")}, {When: cron("0 * * * *", "UTC")}},
	} {
		for _, rebuilt := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", rebuilt ", rebuilt), func(t *testing.T) {
				r := hourly(t)
				r.update("hourly", edits[0])
				r.set(utc("2027-01-04 12:20:00"))
				r.update("hourly", edits[1])
				if rebuilt {
					r.loseDatabase()
				}
				r.scanAt(utc("2027-01-04 12:30:00"))
				r.scanAt(utc("2027-01-04 13:00:00"))
				sameLines(t, "runs", r.lines(), ran("2027-01-04 13:00:00", "2027-01-04 13:00:00"))
			})
		}
	}
}

func TestATaskThatLosesItsScheduleRunsOnce(t *testing.T) {
	r := hourly(t)
	r.scanAt(utc("2027-01-04 09:00:00"))
	r.update("hourly", board.Edit{Set: keys{"when": ""}})
	sameLines(t, "inbox", r.inbox())
	r.scanAt(utc("2027-01-04 09:10:00"))
	r.scanAt(utc("2027-01-04 10:00:00"))
	if runs := r.runs(); len(runs) != 2 || !runs[0].Started.Equal(utc("2027-01-04 09:10:00")) {
		t.Errorf("got %q, want the run of 09:00 and one at 09:10", r.lines())
	}
}

func TestAStretchSeenByManyScansIsOneRecord(t *testing.T) {
	r := hourly(t)
	r.update("hourly", board.Edit{Set: keys{"assignee": "@absent"}})
	for hour := range 4 {
		r.scanAt(utc("2027-01-04 09:00:00").Add(time.Duration(hour) * time.Hour))
	}
	r.update("hourly", board.Edit{Set: keys{"assignee": "@bot"}})
	r.scanAt(utc("2027-01-04 12:10:00"))
	sameLines(t, "runs", r.lines(), ran("2027-01-04 12:10:00", "2027-01-04 12:00:00"),
		line(utc("2027-01-04 12:10:00"), "hourly", task.Missed, "2027-01-04T09:00:00Z"))
}
