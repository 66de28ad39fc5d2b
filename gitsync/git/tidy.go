package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// untidyFile grows by a byte for each block written since the last repack.
	untidyFile = "untidy"
	blockSize  = 4096
	// packCharge is the least that a new pack counts for, since each slows every lookup.
	packCharge = 1 << 20
	// tidyAfter keeps the packs fewer than the 50 at which git would start a whole gc.
	tidyAfter = 32 * packCharge
	// smallStore is repacked in a moment. Close waits for that,
	// so that whoever copies or deletes a small board next finds it at rest.
	smallStore = 4 << 20
	// repackNiceness yields to commands, but not so far that busy writers outrun the repack.
	repackNiceness = 5
	// gcLimit is the age at which git takes gc.pid for stale, whoever it names.
	gcLimit = 12 * time.Hour
)

// repackScript takes its turn as `git gc` does, by naming itself in gc.pid: of two
// repacks at once, each can delete the copy of an object that the other relies on.
// It outlives this process, hence the shell. $1 is that file, and $2 what follows the pid.
// In a partial clone an older git cannot repack geometrically.
const repackScript = `set -C
repack() { git -c core.fsmonitor=false repack -d -l -n -q --no-write-bitmap-index --window=3 --threads=1 "$@"; }
echo "$$ $2" >"$1" || exit
test -e "$1.lock" || test "$(cat "$1")" != "$$ $2" ||
	repack --geometric=2 || { ls "${1%/*}"/objects/pack/*.promisor && repack -a --keep-unreachable; }
test "$(cat "$1")" != "$$ $2" || rm "$1"`

// ourTurn ends the line that we write to gc.pid. Git reads no further than the host.
const ourTurn = " taskboard"

// tidy starts a repack in the background once enough has been written, unless one
// is running. Nothing is pruned, reachable or not. It follows each landing, also one
// that failed: git's plumbing never starts a gc, and gc itself does not count bytes.
func (r *Repo) tidy() {
	f, err := r.openOwn(untidyFile, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return
	}
	defer func() { _ = f.Close() }()
	_, _ = f.Write(make([]byte, r.untidy.Swap(0)/blockSize))
	// The repack inherits this flock, and holds it for as long as it lives.
	info, err := f.Stat()
	if err != nil || info.Size()*blockSize < tidyAfter || flock(f, syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return
	}
	host, err := os.Hostname()
	turn := filepath.Join(r.CommonDir, "gc.pid")
	if err != nil || gcRuns(turn, host) || younger(filepath.Join(r.objects.dir, "maintenance.lock"), gcLimit) {
		return
	}
	small := r.objects.small()
	cmd := program(context.Background(), r.Dir, nil, "sh", "-c", repackScript, "taskboard-repack", turn, host+ourTurn)
	cmd.Stderr, cmd.ExtraFiles = nil, []*os.File{f}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if f.Truncate(0) != nil || cmd.Start() != nil {
		return
	}
	reap := func() { _ = cmd.Wait() }
	if small {
		r.repacks.Go(reap)
		return
	}
	_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, repackNiceness)
	go reap()
}

// small reports whether all the objects together take less than smallStore.
func (s *objectStore) small() bool {
	var size int64
	_ = filepath.WalkDir(s.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += max(info.Size(), blockSize)
			}
		}
		if size >= smallStore {
			return fs.SkipAll
		}
		return nil
	})
	return size < smallStore
}

// gcRuns judges gc.pid by git's rule, and removes one that is stale. No repack of ours is running.
func gcRuns(path, host string) bool {
	if !exists(path) {
		return false
	}
	pid, where, _ := strings.Cut(firstLine(path), " ")
	n, _ := strconv.Atoi(pid)
	if younger(path, gcLimit) && !strings.HasSuffix(where, ourTurn) && (where != "" && where != host || alive(n)) {
		return true
	}
	return remove(path) != nil
}

func younger(path string, limit time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < limit
}
