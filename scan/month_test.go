package scan_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// Agents and tool leave their own traces, so that the receipts are checked against what really ran.
const (
	traced   = `echo "$TASKBOARD_TASK $TASKBOARD_RUN" >> started; `
	mailTool = `echo poll >> polled; touch mailbox; read -r seen < "$TASKBOARD_JOB_STATE"
tail -n "+$((seen + 1))" mailbox; wc -l < mailbox > "$TASKBOARD_JOB_STATE"`
)

func TestAMonthUnattended(t *testing.T) {
	t.Parallel()
	r := newRig(t, march(1, 0, 0), map[string]config.Tool{
		"analyst": sh(traced + "echo figures"),
		"trader":  sh(traced + "echo filled"),
		"crawler": sh(traced + "test -e mended"),
		"reader":  sh(traced + "grep -o 'letter-[a-z]*' | sort -u >> read"),
	}, map[string]config.Tool{"mailbox": sh(mailTool)})
	none := schedule.When{}
	r.create("ada", "digest", cron("30 2 * * *", "Europe/Berlin"), keys{"assignee": "@analyst"})
	r.create("ada", "quotes", cron("0 10 * * 1-5", "America/New_York"), keys{"assignee": "@new:analyst", "onlyWhenMarketOpen": "true"})
	r.create("ada", "standup", cron("0 13 * * mon-fri", "Europe/Berlin"), keys{"assignee": "@analyst", "catchUp": "false"})
	r.create("ada", "weekly", schedule.When{Kind: schedule.Every, Value: "1w", TZ: "Europe/Berlin"}, keys{"assignee": "@analyst"})
	r.create("ada", "crawl", cron("0 12 * * *", "UTC"), keys{"assignee": "@crawler"})
	r.create("ada", "mail", cron("0 12 * * *", "UTC"), keys{"assignee": "@reader", "type": "tool_job", "tool_name": "mailbox"})
	r.create("ada", "filing", schedule.When{Kind: schedule.At, Value: "2027-03-19T09:00:00", TZ: "Europe/Berlin"}, keys{"assignee": "@analyst"})

	path := func(name string) string { return filepath.Join(r.Workspace(), name) }
	traces := func(name string) []string {
		return strings.Split(strings.TrimSpace(string(must(os.ReadFile(path(name))))), "\n")
	}
	write := func(name, text string) { r.check(os.WriteFile(path(name), []byte(text), 0o666)) }
	ask := func(id task.ID, expires string) {
		r.create("analyst", id, none, keys{"type": "approval", "then": "@trader", "onlyWhenMarketOpen": "true", "expires": expires})
	}
	inbox := func(want ...string) { sameLines(t, "inbox at "+stamp(r.Now()), r.inbox(), want...) }
	story := map[time.Time]func(){
		march(3, 9, 0):   func() { write("mailbox", "letter-one\n") },
		march(4, 15, 0):  func() { ask("buy", "2d"); ask("sell", "2d"); ask("short", "1d") },
		march(4, 15, 15): func() { inbox("buy approval", "sell approval", "short approval", "crawl failed") },
		march(4, 15, 30): func() { r.do(task.ActionApprove, "buy", ""); r.do(task.ActionReject, "sell", "not now") },
		march(5, 15, 0):  func() { inbox("crawl brake", "short expired"); r.do(task.ActionComment, "short", "seen") },
		march(10, 9, 0):  func() { write("mailbox", "letter-one\nletter-two\nletter-three\n") },
		march(15, 8, 0): func() {
			r.create("ada", "report", none, keys{"assignee": "@analyst", "require_approval": "true"})
			r.create("ada", "publish", none, keys{"assignee": "@trader", "blocked_by": "report"})
		},
		march(16, 8, 0):  func() { inbox("report review", "crawl brake"); r.do(task.ActionReject, "report", "cite the source") },
		march(17, 8, 0):  func() { r.do(task.ActionApprove, "report", "") },
		march(24, 16, 0): func() { write("mended", ""); r.do(task.ActionReopen, "crawl", "") },
		march(25, 15, 0): func() { ask("hedge", "1w") },
		march(26, 15, 0): func() { r.do(task.ActionApprove, "hedge", "") },
	}

	want := planMonth()
	times := slices.AppendSeq(want.scans, maps.Keys(story))
	slices.SortFunc(times, time.Time.Compare)
	for _, now := range slices.Compact(times) {
		r.set(now)
		if story[now] != nil {
			story[now]()
		}
		if served(now).Equal(now) {
			r.scanAt(now)
		}
	}

	sameLines(t, "runs", r.lines(), want.lines...)
	var stretches, receipts []string
	for _, run := range r.runs() {
		if run.Outcome == task.Missed {
			stretches = append(stretches, fmt.Sprint(run.Task, " ", run.Detail))
		} else if run.Outcome != task.Skipped {
			receipts = append(receipts, fmt.Sprint(run.Task, " ", run.ID))
		}
	}
	sameLines(t, "missed stretches", stretches, want.stretches...)
	sameLines(t, "processes", traces("started"), receipts...)
	sameLines(t, "messages", traces("read"), "letter-one", "letter-two", "letter-three")
	if got := len(traces("polled")); got != len(polls()) {
		t.Errorf("the tool was run %d times, want %d", got, len(polls()))
	}
	inbox()
	if log := must(r.Git(t.Context(), "log", "--format=%s", "--grep=^Task: mail$")); strings.Count(string(log), "\n") != 5 {
		t.Errorf("want the poll's creation and the start and end of two runs, and no commit for a quiet poll; got\n%s", log)
	}

	// Git alone has every receipt, and repeats nothing. It has no cursor, so the mailbox is emptied.
	write("mailbox", "")
	r.loseDatabase()
	r.scanAt(march(31, 23, 0))
	sameLines(t, "runs from git", r.lines(), slices.DeleteFunc(want.lines, func(l string) bool {
		return strings.Contains(l, " missed ") || strings.Contains(l, " skipped ")
	})...)
	sameLines(t, "processes after the rebuild", traces("started"), receipts...)
}
