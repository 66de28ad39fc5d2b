package testscript

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// crashVictim is a command to kill, on a board where a person has uncommitted work.
type crashVictim struct {
	name string
	argv []string
	// hook is the git hook that dies, if the command is git's.
	hook string
	// steps are the first words of the names of the steps at which it is killed.
	steps   []string
	prepare func(world)
	// count says how often the command's change is on the board.
	count func(world) int
	// repeatable commands are run again even if their change has arrived.
	repeatable bool
	// daysLater is how long after the kill the board is next used.
	daysLater int
	verify    func(world)

	once     sync.Once
	template world
	edits    string
}

// crashClock is a time that many days after the workspaces were prepared.
func crashClock(days int) string {
	return fmt.Sprintf("TASKBOARD_NOW=2027-01-%02dT09:%02d:00Z", 4+days, 10*days)
}

func (v *crashVictim) prepareTemplate() {
	v.template.must("taskboard", "init", "tasks")
	w := v.template.in("tasks").with(crashClock(0))
	w.must("taskboard", "agent", "add", "worker", "--", "sh", "-c", `exec 9>alive; sleep 600 & echo $TASKBOARD_TASK >> ran; echo result`)
	w.must("taskboard", "create", "Bystander", "--id", "bystander")
	w.must("taskboard", "comment", "bystander", "-m", "before the kill")
	w.must("taskboard", "create", "Edited", "--id", "edited", "--body", "first\n\nmiddle\n\nlast\n\nend")
	if v.prepare != nil {
		v.prepare(w)
	}
	if v.hook != "" {
		w.write(".git/hooks.previous/"+v.hook, "#!/bin/sh\necho hook $PPID >&2\n")
	}
	path := ask[api.Task](w, "show", "edited").Path
	if v.hook != "post-commit" {
		w.write("missed.md", "---\nid: missed\ntitle: No hook saw this commit\n---\n")
		w.must("git", "add", "missed.md")
		w.must("git", "-c", "core.hooksPath=/dev/null", "commit", "-q", "-m", "Unseen", "missed.md")
	}
	w.write(path, strings.Replace(w.read(path), "first", "staged", 1))
	w.must("git", "add", path)
	w.write(path, strings.Replace(w.read(path), "last", "unstaged", 1))
	w.write("untracked.txt", "mine")
	v.edits = w.uncommitted()
	if !strings.Contains(v.edits, "+staged") || !strings.Contains(v.edits, "+unstaged") {
		w.Fatalf("the person's edits do not show in\n%s", v.edits)
	}
	if v.hook != "" {
		w.write("typed.md", "---\nid: typed\ntitle: Handwritten\n---\n")
	}
}

func crashVictims(t *testing.T) []*crashVictim {
	listed := func(args ...string) func(world) int {
		return func(w world) int {
			return ask[api.List[api.Row]](w, append([]string{"list", "--all"}, args...)...).Total
		}
	}
	byHand := func(hook string) *crashVictim {
		return &crashVictim{
			name: hook, hook: hook, argv: []string{"git", "commit", "-q", "-m", "By hand", "typed.md"}, steps: []string{"import"},
			prepare: func(w world) {
				w.write("typed.md", "---\nid: typed\ntitle: Draft\n---\n")
				w.commit("Draft")
			},
			count: listed("Handwritten"),
		}
	}
	victims := []*crashVictim{{
		name: "create", argv: []string{"taskboard", "create", "Newborn"}, steps: []string{"operation", "writeback", "build", "land"},
		count: listed("Newborn"),
	}, {
		name: "claim", argv: []string{"taskboard", "claim", "edited", "--as", "puller"}, steps: []string{"import", "operation"},
		count: listed("--status", "in_progress"),
		verify: func(w world) {
			if r := w.run("taskboard", "claim", "edited", "--as", "rival"); r.code != 3 || !strings.Contains(r.stderr, "puller") {
				w.Errorf("a second claim: %+v", r)
			}
		},
	}, {
		name: "done", argv: []string{"taskboard", "done", "edited", "-m", "finished"}, steps: []string{"writeback", "land"},
		count: func(w world) int { return w.countComments("edited", "finished") },
		verify: func(w world) {
			if status := ask[api.Task](w, "show", "edited").Status; status != task.Done {
				w.Errorf("the task is %s", status)
			}
		},
	}, {
		name: "scan", argv: []string{"taskboard", "scan"}, steps: []string{"dispatch"}, repeatable: true,
		prepare: func(w world) {
			w.must("taskboard", "create", "Once", "--id", "once", "--assignee", "@worker")
			w.must("taskboard", "create", "Daily", "--id", "daily", "--assignee", "@worker", "--cron", "0 8 * * *", "--tz", "UTC")
		},
		count: func(w world) int { return ask[api.Runs](w, "runs", "once").Total },
		verify: func(w world) {
			w.must("taskboard", "scan")
			w.expectOneRun("once")
			w.expectOneRun("daily")
		},
	}, {
		name: "poll", argv: []string{"taskboard", "scan"}, steps: []string{"poll"}, repeatable: true,
		// A killed poll has spent its occurrence but not moved its cursor, so the next one brings the news.
		daysLater: 1,
		prepare: func(w world) {
			w.must("taskboard", "tool", "add", "mail", "--", "sh", "-c", `test -s "$TASKBOARD_JOB_STATE" || echo news | tee "$TASKBOARD_JOB_STATE"`)
			w.must("taskboard", "create", "Mail", "--id", "mail", "--type", "tool_job", "--tool-name", "mail", "--assignee", "@worker", "--cron", "0 8 * * *", "--tz", "UTC")
		},
		count:  func(w world) int { return w.countComments("mail", "news") },
		verify: func(w world) { w.expectOneRun("mail") },
	}, {
		name: "migrate", argv: []string{"taskboard", "migrate"}, steps: []string{"migrate"}, repeatable: true,
		prepare: func(w world) {
			w.write("../coordination/task_a.md", "# Task: Alpha\n")
			w.write("../coordination/task_b.md", "# Task: Beta\n")
		},
		count: listed("Alpha"),
		verify: func(w world) {
			for pattern, want := range map[string]int{"coordination/task_*": 0, "coordination/migrated/*": 2, ".*partial*": 0} {
				if found, _ := filepath.Glob(w.path("../" + pattern)); len(found) != want {
					w.Errorf("%s: %q", pattern, found)
				}
			}
			if backups, _ := filepath.Glob(w.path("../coordination.backup-*/task_a.md")); len(backups) == 0 || listed("Beta")(w) != 1 {
				w.Errorf("backups %q, and %d tasks from the second note", backups, listed("Beta")(w))
			}
		},
	}, {
		name: "sync", argv: []string{"taskboard", "sync"}, steps: []string{"sync"}, repeatable: true,
		prepare: func(w world) {
			w.must("git", "clone", "-q", "--bare", ".", "../remote.git")
			w.must("git", "remote", "add", "origin", "../remote.git")
			w.must("git", "clone", "-q", "../remote.git", "../other")
			other := w.in("../other")
			other.must("taskboard", "comment", "bystander", "-m", "theirs")
			other.must("git", "push", "-q")
			w.must("taskboard", "comment", "bystander", "-m", "ours")
		},
		count: func(w world) int { return w.countComments("bystander", "theirs") },
		verify: func(w world) {
			if pushed := w.in("../remote.git").must("git", "grep", "-hE", "^(> )?(ours|theirs)$", "main"); len(strings.Split(pushed, "\n")) != 2 {
				w.Errorf("the remote has %q", pushed)
			}
		},
	}, byHand("pre-commit"), byHand("post-commit")}
	for _, v := range victims {
		v.template = newWorld(t)
	}
	return victims
}

// expectOneRun wants one receipt of the task, and no more work or results than that tells of.
func (w world) expectOneRun(id string) {
	w.Helper()
	runs, started, results := ask[api.Runs](w, "runs", id).Runs, strings.Count(w.read("../ran"), id), w.countComments(id, "result")
	switch {
	case len(runs) == 1 && runs[0].Outcome == task.Succeeded && started == 1 && results == 1:
	case len(runs) == 1 && runs[0].Outcome == task.Interrupted && started <= 1 && results == 0:
	default:
		w.Errorf("%s: its agent started %d times and left %d results; receipts: %+v", id, started, results, runs)
	}
}
