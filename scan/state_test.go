package scan_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/scan"
	"taskboard/scan/advice"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

func TestACopyOfARunningTasksFileHarmsNeither(t *testing.T) {
	t.Parallel()
	now := utc("2027-01-04 09:00:00")
	r := newRig(t, now, map[string]config.Tool{"bot": sh(`cat "$TASKBOARD_DIR"/first*.md > copied; echo ok`)}, nil)
	r.create("ada", "first", schedule.When{}, keys{"assignee": "@bot"})
	r.scanAt(now)

	copied := strings.Replace(string(must(os.ReadFile(filepath.Join(r.Workspace(), "copied")))), "id: first", "id: second", 1)
	r.check(os.WriteFile(filepath.Join(r.Dir(), "second.md"), []byte(copied), 0o666))
	must(r.Git(t.Context(), "add", "second.md"))
	must(r.Git(t.Context(), "-c", "user.name=ada", "-c", "user.email=ada@example.com", "commit", "-m", "Copy a task"))
	r.scanAt(now)

	v := must(r.Look(t.Context()))
	if comments := must(v.Comments("first")); len(comments) != 1 {
		t.Errorf("the original has %d comments, want only its result", len(comments))
	}
	if status := must(v.Get("second")).Status(); status == task.InProgress {
		t.Error("the copy is still held by a run that has ended")
	}
	if runs := r.runs(); runs[len(runs)-1].Outcome != task.Succeeded {
		t.Errorf("the original's receipt was changed: %q", r.lines())
	}
}

func TestSettingTodoRestartsAnInterruptedTask(t *testing.T) {
	t.Parallel()
	now := utc("2027-01-04 09:00:00")
	r := newRig(t, now, map[string]config.Tool{"bot": sh("echo ok")}, nil)
	r.create("ada", "once", schedule.When{}, keys{"assignee": "@bot"})
	// No process holds this run's lock, so it is found dead.
	err := r.event(task.Actor{Name: "bot"}, "once", task.Event{Action: task.ActionStart, Run: task.Run{ID: "r-1", Started: now}})
	r.check(err)
	r.scanAt(now)
	sameLines(t, "inbox", r.inbox(), "once interrupted")

	r.update("once", board.Edit{Status: "todo"})
	r.scanAt(now)
	sameLines(t, "runs", r.lines(), line(now, "once", task.Interrupted, "round 0"), line(now, "once", task.Succeeded, "round 1"))
}

func TestWhyCountsOnlyTheOpenBlockersThatItDoesNotName(t *testing.T) {
	t.Parallel()
	r := newRig(t, utc("2027-01-04 09:00:00"), nil, nil)
	ids := strings.Fields("b1 b2 b3 b4 b5 b6 b7 b8 b9")
	for _, id := range ids {
		r.create("ada", task.ID(id), schedule.When{}, keys{})
	}
	r.create("ada", "last", schedule.When{}, keys{"blocked_by": strings.Join(ids, ",")})
	endsIn := func(want string) {
		t.Helper()
		v := must(r.Look(t.Context()))
		why := must(scan.Why(t.Context(), r.Clone, v, must(v.Get("last")), false, advice.Shell)).Why
		if !strings.HasSuffix(why, want) {
			t.Errorf("%q does not end in %q", why, want)
		}
	}
	endsIn("b8 (todo) and 1 more")
	r.update("b9", board.Edit{Status: "done"})
	endsIn("b8 (todo)")
}
