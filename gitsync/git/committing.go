package git

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"taskboard/store/durable"
)

// A plain `git commit` holds no lock during its hooks and the editor, and fails
// if the branch moves meanwhile. So each leaves a mark in commitsDir, named by its pid.
const commitsDir = "commits"

const (
	// commitLimit ends a mark whose pid has passed to another process.
	commitLimit = 6 * time.Hour
	// landingPatience bounds a wait for a landing's processes.
	landingPatience = 10 * time.Second
)

func commitMark(pid int) string { return commitsDir + "/" + strconv.Itoa(pid) }

// BeginCommit holds landings back until EndCommit, or until the `git commit`
// with this pid is gone. It waits for a landing in progress.
func (r *Repo) BeginCommit(pid int) error {
	// `git commit -a` and `git commit PATH` put this index in place unsynced, whatever core.fsync says.
	_ = durable.Sync(checkout{gitDir: r.GitDir}.indexLock())
	marks, _ := os.ReadDir(r.Home(commitsDir))
	for _, mark := range marks {
		if !live(mark) {
			_ = os.Remove(r.Home(commitsDir + "/" + mark.Name()))
		}
	}
	f, err := r.openOwn(commitMark(pid), os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	// A landing locks its intent and then looks for marks, so one of the two sees the other.
	await(context.Background(), landingPatience, func() bool {
		intent, err := os.Open(r.Home(intentFile))
		if err != nil {
			return true
		}
		defer func() { _ = intent.Close() }()
		return flock(intent, syscall.LOCK_SH|syscall.LOCK_NB) == nil
	})
	return f.Close()
}

// EndCommit ends what BeginCommit began.
func (r *Repo) EndCommit(pid int) error { return remove(r.Home(commitMark(pid))) }

func (r *Repo) committing() error {
	marks, _ := os.ReadDir(r.Home(commitsDir))
	for _, mark := range marks {
		if live(mark) {
			return fmt.Errorf("%w: a commit is under way (process %s); finish or abort it", ErrBusy, mark.Name())
		}
	}
	return nil
}

func live(mark os.DirEntry) bool {
	pid, _ := strconv.Atoi(mark.Name())
	info, err := mark.Info()
	return err == nil && time.Since(info.ModTime()) < commitLimit && alive(pid)
}
