// Package board is the operations that every front end shares. Each one
// imports, applies and writes back. It knows nothing of flags, tools or pages,
// and starts no agent.
package board

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Board is an open board. It is safe for concurrent use.
type Board struct {
	*gitsync.Link
	// Log is told what the board does or finds on its own.
	Log *slog.Logger

	gate     gate
	verifier Verifier
}

// Options are what a board needs from the process.
type Options struct {
	Clock    func() time.Time
	Log      *slog.Logger
	Progress func(done, total int)
	// Arbiter is a connection string that takes the place of the one in the local settings.
	Arbiter string
	// Verify runs `verify` tools. Without it, only a run or a person's override finishes a task that names one.
	Verify Verifier
	// Reading says that nothing will be changed. If the sidecar cannot be
	// used, as on a full or read-only disk, the board is then read from git alone.
	Reading bool
}

// Open opens the board in dir.
func Open(ctx context.Context, dir string, o Options) (*Board, error) {
	repo, err := git.Open(dir)
	if errors.Is(err, git.ErrNotRepo) {
		return nil, task.Invalid("the board %s is not a git repository of its own", dir).Mended(task.Remedy{Means: task.ByMakingBoard, Value: dir, Effect: "makes it one"})
	}
	if err != nil {
		return nil, err
	}
	b := &Board{Link: &gitsync.Link{Repo: repo, Clock: o.Clock, Progress: o.Progress}, Log: o.Log}
	b.gate.given, b.verifier = o.Arbiter, o.Verify
	err = b.openSidecar()
	if err == nil && o.Reading {
		_, err = b.Look(ctx)
	}
	err = b.Recover(ctx, err, func() error { return nil })
	if err != nil && o.Reading && !errors.Is(err, store.ErrNewer) && !errors.Is(err, config.ErrNewer) && !errors.Is(err, task.ErrInvalid) {
		err = b.openMemory(ctx, err)
	}
	if err != nil {
		_ = b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Board) openSidecar() error {
	local, err := b.Local()
	if err == nil && local.Clone == "" {
		local, err = b.Configure(func(*config.Local) error { return nil })
	}
	if err != nil {
		return err
	}
	b.Clone = local.Clone
	b.Store, err = store.Open(b.Repo.Home())
	return err
}

func (b *Board) openMemory(ctx context.Context, cause error) (err error) {
	if b.Store != nil {
		_ = b.Store.Close()
	}
	if b.Store, err = store.Memory(); err == nil {
		_, err = b.Look(ctx)
	}
	if err != nil {
		return cause
	}
	b.Log.Warn("the database cannot be used, so this is the board as of its last commit", "cause", cause)
	return nil
}

// Flush commits the outbox, from a rebuilt database if it finds this one
// damaged. An error says why something is still pending.
func (b *Board) Flush(ctx context.Context) error {
	flush := func() error { return b.Link.Flush(ctx) }
	return b.Recover(ctx, flush(), flush)
}

// Recover is the one answer to a damaged database. If err says that some work
// met damage, it rebuilds the database and does the work again; any other err
// is returned. The work must have its input in hand, and have stored nothing.
func (b *Board) Recover(ctx context.Context, err error, again func() error) error {
	if !store.Damaged(err) {
		return err
	}
	if err := b.repair(ctx); err != nil {
		return err
	}
	return again()
}

// repair replaces a damaged database by one rebuilt from git, and keeps the
// damaged file. Whatever can still be read of the outbox is carried over.
func (b *Board) repair(ctx context.Context) error {
	_ = b.Link.Flush(ctx)
	owed, unread := b.Store.Read().Outbox()
	kept, err := b.Store.SetAside(b.Clock())
	if err != nil {
		return fmt.Errorf("the database is damaged and cannot be replaced: %w", err)
	}
	if kept == "" {
		return nil
	}
	b.Log.Warn("the database was damaged, and is rebuilt from git", "kept", kept)
	if unread != nil {
		b.Log.Warn("any change whose commit was still pending is lost")
	}
	err = b.Write(ctx, func(tx *gitsync.Tx) error {
		for _, e := range owed {
			files, err := tx.FilesOf(e.Task)
			if err == nil && e.Task != "" && (e.Create == nil || len(files) == 0) {
				err = tx.Enqueue(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	_ = b.Link.Flush(ctx) // if git is busy, the next write or tick does it
	return err
}

// Close releases the board's files.
func (b *Board) Close() error {
	b.gate.close()
	if b.Store == nil {
		return b.Repo.Close()
	}
	return errors.Join(b.Store.Close(), b.Repo.Close())
}

// Dir is the board's folder.
func (b *Board) Dir() string { return b.Repo.Dir }

// Workspace is the folder that holds the board, where agents work.
func (b *Board) Workspace() string { return filepath.Dir(b.Dir()) }

// LockPath is the file of the lock with this name, which may hold any text.
func (b *Board) LockPath(kind string, name ...string) string {
	return b.Repo.Home("locks", kind+"-"+task.Digest(name...))
}

// RunLog is the path of a run's log. The file exists only in the clone that ran it.
func (b *Board) RunLog(id task.RunID) string {
	return b.Repo.Home("logs", filepath.Base(string(id))+".log")
}

// Local reads this clone's settings as they are now.
func (b *Board) Local() (config.Local, error) { return config.LoadLocal(b.Repo.Home("local.yaml")) }

// Configure changes them.
func (b *Board) Configure(change func(*config.Local) error) (config.Local, error) {
	local, err := config.UpdateLocal(b.Repo.Home("local.yaml"), change)
	if err == nil && b.Store != nil {
		b.Store.Signal()
	}
	return local, err
}

// Look returns a view of the board as it is now, in which no dead run counts as alive.
func (b *Board) Look(ctx context.Context) (gitsync.View, error) {
	v, err := b.Link.Look(ctx)
	if err != nil {
		return v, err
	}
	return v, b.reap(ctx, v)
}
