package testscript

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// expectSound wants no lock or temporary file of a landing, and no complaint from `git fsck` or `check`.
func (w world) expectSound() {
	w.Helper()
	w.awaitRepack()
	w.must("git", "fsck", "--strict", "--no-dangling")
	w.must("taskboard", "check")
	_ = filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, _ error) error {
		name := entry.Name()
		ownLock := strings.Contains(path, "/.git/taskboard/")
		if strings.HasSuffix(name, ".lock") && !ownLock || name == "intent" || name == "taskboard-index" || strings.HasPrefix(name, ".taskboard-landing.tmp") {
			w.Errorf("%s is left behind", path)
		}
		return nil
	})
}

// awaitRepack waits for a repack in the background, which holds a lock on this file.
func (w world) awaitRepack() {
	w.Helper()
	if f, err := os.Open(w.path(".git/taskboard/untidy")); err == nil {
		noError(w, errors.Join(syscall.Flock(int(f.Fd()), syscall.LOCK_EX), syscall.Flock(int(f.Fd()), syscall.LOCK_UN), f.Close()))
	}
}

// expectSameAfterRebuild deletes the database, and wants the same tasks and receipts from git alone.
func (w world) expectSameAfterRebuild() {
	w.Helper()
	describe := func() string {
		var lines []string
		for _, row := range w.allRows() {
			lines = append(lines, fmt.Sprintf("%+v", row))
		}
		for _, run := range ask[api.Runs](w, "runs").Runs {
			if run.Outcome != task.Missed {
				lines = append(lines, strings.Join([]string{string(run.ID), run.Occurrence, string(run.Outcome)}, " "))
			}
		}
		slices.Sort(lines)
		return strings.Join(lines, "\n")
	}
	before := describe()
	noError(w, os.Remove(w.path(".git/taskboard/board.db")))
	if after := describe(); after != before {
		w.Errorf("the board was\n%s\nand from git alone is\n%s", before, after)
	}
}

// uncommitted gives the changed lines of the index and of the work tree, and the untracked files.
func (w world) uncommitted() string {
	w.Helper()
	var changes strings.Builder
	for line := range strings.Lines(w.must("git", "-c", "diff.mnemonicPrefix=true", "status", "-vv", "--untracked-files=all")) {
		if strings.ContainsAny(line[:1], "+-\t") {
			changes.WriteString(line)
		}
	}
	return strings.TrimSpace(changes.String())
}

func (w world) countComments(id, text string) (n int) {
	w.Helper()
	for _, c := range w.show(id).Comments {
		if c.Text == text {
			n++
		}
	}
	return n
}

// watchAgents makes the FIFO "alive" in the workspace, and returns whether no
// process has it open. Unlike a pid, that covers children and ignores zombies.
func (w world) watchAgents() (gone func() bool) {
	path := w.path("../alive")
	noError(w, syscall.Mkfifo(path, 0o666))
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	noError(w, err)
	w.Cleanup(func() { _ = syscall.Close(fd) })
	return func() bool {
		_, err := syscall.Read(fd, make([]byte, 1))
		return err == nil
	}
}

// awaitNoRun waits for the watcher of a killed scanner to let go of its run.
func (w world) awaitNoRun() {
	w.Helper()
	if !eventually(func() bool {
		return !slices.ContainsFunc(ask[api.Runs](w, "runs").Runs, func(r api.Run) bool { return r.Outcome == task.Running })
	}) {
		w.Fatal("a dead run still counts as running")
	}
}
