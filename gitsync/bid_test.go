package gitsync

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"taskboard/gitsync/arbiter"
	"taskboard/store/task"
)

// lockWatcher is a keeper that notes its calls, and fails the test if one is made under the write lock.
type lockWatcher struct {
	arbiter.Keeper
	f     fixture
	calls []string
}

func (w *lockWatcher) note(call string) {
	w.calls = append(w.calls, call)
	lock := must(os.Open(w.f.Home("db.lock")))
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		w.f.t.Errorf("%s was called under the write lock: %v", call, err)
	}
}

func (w *lockWatcher) Propose(_ context.Context, proposals []arbiter.Proposal) ([]arbiter.Answer, error) {
	w.note("Propose")
	return slices.Repeat([]arbiter.Answer{{Won: true}}, len(proposals)), nil
}

func (w *lockWatcher) Marks(context.Context, task.ID) (task.Marks, error) {
	w.note("Marks")
	return task.Marks{}, nil
}

func (w *lockWatcher) Close() {}

func TestTheArbiterIsNeverAwaitedUnderTheWriteLock(t *testing.T) {
	f := newFixture(t, "format: 2\narbiter: team\n")
	f.commit("a.md", taskText("a", ""))
	f.commit("b.md", taskText("b", "blocked_by: [a]\n"))
	watcher := &lockWatcher{f: f}
	f.gate = gate{given: "watcher", open: watcher, to: [2]string{"watcher", "team"}}

	f.check(f.claim("a"))
	if err := f.claim("b"); !errors.Is(err, task.ErrConflict) {
		t.Errorf("claiming a blocked task gave %v", err)
	}
	f.check(f.WriteBack(t.Context()))
	if !slices.Contains(watcher.calls, "Propose") || !slices.Contains(watcher.calls, "Marks") {
		t.Errorf("the arbiter heard only %v", watcher.calls)
	}
	f.wantCommitted("a.md", "status: in_progress")
}
