package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// ErrHeld says that someone else has the lock.
var ErrHeld = errors.New("the lock is held")

// Lock is an exclusive lock on a file. The system frees it when the last
// process that has it ends, however it ends.
type Lock struct {
	file *os.File
}

// TryLock takes the lock at path, creating the file and its folder. It never
// waits for a holder, in this process or another: the error is then ErrHeld.
func TryLock(path string) (*Lock, error) {
	file, err := take(path, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	return &Lock{file}, nil
}

// AwaitLock takes the lock at path, however long its holder needs, unless ctx ends first.
func AwaitLock(ctx context.Context, path string) (*Lock, error) {
	for {
		lock, err := TryLock(path)
		if !errors.Is(err, ErrHeld) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Release frees the lock and removes its file. It does nothing to a lock that
// is nil or already released.
func (l *Lock) Release() {
	if l == nil || l.file == nil {
		return
	}
	if folder, err := enter(l.file.Name()); err == nil {
		defer unlock(folder)
		_ = os.Remove(l.file.Name())
	}
	unlock(l.file)
	l.file = nil
}

// Share takes a lock at path that any number of processes can have at once,
// and that Held sees. The file stays after release.
func Share(path string) (release func(), err error) {
	file, err := take(path, syscall.LOCK_SH)
	if err != nil {
		return nil, err
	}
	return func() { unlock(file) }, nil
}

// Held reports whether anyone has a lock at path from TryLock or Share. A
// missing file is not held. One that cannot be examined is, because taking a
// live holder for dead does more harm than asking again later.
func Held(path string) bool {
	folder, err := enter(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer unlock(folder)
	file, err := lock(path, os.O_RDONLY, syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	unlock(file)
	return false
}

// Sweep removes from a folder of locks the files that nobody holds, as killed processes leave them.
// It does its best, and nobody who asks for a lock meanwhile is refused because of it.
func Sweep(dir string) {
	folder, err := lock(dir, os.O_RDONLY, syscall.LOCK_EX)
	if err != nil {
		return
	}
	defer unlock(folder)
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if file, err := lock(filepath.Join(dir, name), os.O_RDONLY, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = os.Remove(file.Name())
			unlock(file)
		}
	}
}

func take(path string, how int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	folder, err := enter(path)
	if err != nil {
		return nil, err
	}
	defer unlock(folder)
	return lock(path, os.O_RDONLY|os.O_CREATE, how|syscall.LOCK_NB)
}

// enter locks the folder of path, for the few system calls that one operation
// takes. flock can be tested only by taking it, so without this a probe would
// look like a holder, and a file could be removed between an open and a flock.
func enter(path string) (*os.File, error) {
	return lock(filepath.Dir(path), os.O_RDONLY, syscall.LOCK_EX)
}

func lock(path string, flag, how int) (*os.File, error) {
	file, err := os.OpenFile(path, flag, 0o666)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), how)
	}
	if err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrHeld
	}
	return nil, fmt.Errorf("locking %s: %w", path, err)
}

// unlock does not rely on Close: a child that another goroutine is starting
// has a copy of every descriptor until it execs, and would keep the lock.
func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}
