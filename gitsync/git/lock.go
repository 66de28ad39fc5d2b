package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"taskboard/store/durable"
)

const lockFile = "write.lock"

// Lock takes the board's own lock, which all work trees share and a process loses
// when it dies. Before it returns it undoes a landing that was interrupted.
func (r *Repo) Lock(ctx context.Context) (unlock func(), err error) {
	f, err := r.openOwn(lockFile, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	// A child between fork and exec shares f, so closing it is not enough.
	release := sync.OnceFunc(func() { _, _ = flock(f, syscall.LOCK_UN), f.Close() })
	got := make(chan error, 1)
	go func() { got <- flock(f, syscall.LOCK_EX) }()
	select {
	case <-ctx.Done():
		go func() { <-got; release() }()
		return nil, ctx.Err()
	case err = <-got:
	}
	if err == nil {
		err = r.recoverIfAble(ctx)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Recover undoes a landing that was interrupted, unless someone holds Lock.
func (r *Repo) Recover(ctx context.Context) error {
	if !exists(r.Home(intentFile)) {
		return nil
	}
	f, err := r.openOwn(lockFile, os.O_RDWR)
	if err != nil {
		return err
	}
	defer func() { _, _ = flock(f, syscall.LOCK_UN), f.Close() }()
	err = flock(f, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil
	}
	if err != nil {
		return err
	}
	return r.recoverIfAble(ctx)
}

// recoverIfAble leaves to Land the report that git is too busy for a recovery.
func (r *Repo) recoverIfAble(ctx context.Context) error {
	if err := r.recoverLanding(ctx); !errors.Is(err, ErrBusy) {
		return err
	}
	return nil
}

// openOwn opens one of the board's private files, and creates it if need be.
func (r *Repo) openOwn(name string, flag int) (*os.File, error) {
	f, err := os.OpenFile(r.Home(name), flag|os.O_CREATE, 0o666)
	if absent(err) && exists(r.CommonDir) {
		err = durable.MkdirAll(filepath.Dir(r.Home(name)), 0o777)
		if err == nil {
			f, err = os.OpenFile(r.Home(name), flag|os.O_CREATE, 0o666)
		}
	}
	return f, err
}

func flock(f *os.File, how int) error {
	for {
		if err := syscall.Flock(int(f.Fd()), how); err == nil {
			return nil
		} else if !errors.Is(err, syscall.EINTR) {
			return fmt.Errorf("locking %s: %w", f.Name(), err)
		}
	}
}

// await polls until done, and reports false if patience or ctx ends first.
func await(ctx context.Context, patience time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
