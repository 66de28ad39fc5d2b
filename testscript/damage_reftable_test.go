package testscript

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/cmd/api"
)

// reftableBoard makes a board with the git in the folder TASKBOARD_TEST_NEW_GIT, or else the one on PATH.
func reftableBoard(t *testing.T) world {
	w := newWorld(t)
	if dir := os.Getenv("TASKBOARD_TEST_NEW_GIT"); dir != "" {
		w = w.with("PATH=" + strings.Join([]string{binDir, dir, os.Getenv("PATH")}, string(filepath.ListSeparator)))
	}
	if w.run("sh", "-c", "git init -q --ref-format=reftable tasks").code != 0 {
		lacking(w, "git 2.45 or later, on PATH or in the folder that TASKBOARD_TEST_NEW_GIT names")
	}
	w.must("taskboard", "init", "tasks")
	return w.in("tasks")
}

// Git is called through the shell here, which finds it on the world's PATH.
func TestReftableBoard(t *testing.T) {
	t.Parallel()
	w := reftableBoard(t)
	sh := func(script string) string { return w.must("sh", "-ec", script) }
	w.must("taskboard", "agent", "add", "worker", "--", "sh", "-c", "echo $TASKBOARD_TASK >> ran; echo result")
	w.write("job.md", "---\nid: job\ntitle: Job\nstatus: finished?\n---\n")
	if r := w.run("sh", "-c", "git add . && git commit -q -m Faulty"); r.code == 0 || !strings.Contains(r.stderr, "job.md:4") {
		t.Errorf("a faulty commit: %+v", r)
	}
	w.write("job.md", "---\nid: job\ntitle: Job\nstatus: todo\nassignee: \"@worker\"\n---\n")
	sh("git commit -q -a -m Plan")
	w.must("taskboard", "scan")
	sh("git pack-refs --all; git checkout -q -b side; taskboard create Aside; git checkout -q main")

	if r := w.with("TASKBOARD_KILL_AT=land.index-replaced").run("taskboard", "create", "Killed"); !wasKilled(r) {
		t.Errorf("it was not killed: %+v", r)
	}
	w.must("taskboard", "scan")
	w.write(".git/hooks/post-index-change", "#!/bin/sh\nrm \"$0\"\ntaskboard create Raced\n")
	sh("git reset -q --hard; taskboard scan")

	if left := sh("git fsck --strict --no-dangling; git status --porcelain; find .git -name '*.lock' ! -path '*/taskboard/*'"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
	w.expectSameAfterRebuild()
	w.expectOneRun("job")
	if list := ask[api.List[api.Row]](w, "list"); list.Total != 3 {
		t.Errorf("open tasks: %+v", list.Tasks)
	}
}
