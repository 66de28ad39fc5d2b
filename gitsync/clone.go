// Package gitsync keeps the two truths in step: import takes the committed
// files into the database, write-back takes the outbox into commits, and sync
// takes commits to and from a remote. It knows nothing of commands or agents.
package gitsync

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/memo"
	"taskboard/store/task"
)

// Clone is one clone of a board, open: its repository, its sidecar and its local settings.
// It is safe for concurrent use.
type Clone struct {
	repo     *git.Repo
	store    *store.Store
	id       string
	clock    func() time.Time
	log      *slog.Logger
	progress func(stage Stage, done, total int)
	gate     gate
	// settings and rules spare a scanner parsing the same texts for every transaction.
	settings memo.File[config.Local]
	rules    atomic.Pointer[parsedRules]
	user     gitUser
	// committing is the write-back that is under way in this process.
	committing singleflight.Group
}

// Options are what a clone needs from the process.
type Options struct {
	Clock func() time.Time
	// Log is told what the board does or finds on its own.
	Log *slog.Logger
	// Progress, if set, is told how far long work has come.
	Progress func(stage Stage, done, total int)
	// Arbiter is a connection string that takes the place of the one in the local settings.
	Arbiter string
	// Reading says that nothing will be changed. If the sidecar cannot be
	// used, as on a full or read-only disk, the board is then read from git alone.
	Reading bool
}

// Stage is a kind of work that can take long.
type Stage string

// The stages.
const (
	// Importing counts files.
	Importing Stage = "importing"
	// Counting finds the commits that are not indexed, so its total is 0. Indexing follows it.
	Counting Stage = "counting commits"
	Indexing Stage = "reading history"
)

func (cl *Clone) report(stage Stage, done, total int) {
	if cl.progress != nil {
		cl.progress(stage, done, total)
	}
}

// Unopened gives a clone with no sidecar, which can only check what is staged.
func Unopened(repo *git.Repo, o Options) *Clone {
	return &Clone{repo: repo, clock: o.Clock, log: o.Log, progress: o.Progress, gate: gate{given: o.Arbiter}}
}

// OpenCopy opens the board on a copy of its database in the folder scratch, so that nothing is changed.
// damage says what is wrong with the database, in which case the copy is an empty one.
func OpenCopy(repo *git.Repo, scratch string, o Options) (cl *Clone, damage, err error) {
	cl = Unopened(repo, o)
	local, _ := cl.Local() // whatever needs the settings says what is wrong with them
	cl.id = local.Clone
	cl.store, err = store.Snapshot(repo.Home(), scratch)
	if err == nil {
		err = cl.store.Check()
	}
	if store.Damaged(err) {
		damage, _ = err, cl.store.Close()
		cl.store, err = store.Open(filepath.Join(scratch, "empty"))
	}
	return cl, damage, err
}

// Open opens the board in dir.
func Open(ctx context.Context, dir string, o Options) (*Clone, error) {
	repo, err := git.Open(dir)
	if errors.Is(err, git.ErrNotRepo) {
		return nil, task.Invalid("the board %s is not a git repository of its own", dir).WithRemedy(task.Remedy{Means: task.ByMakingBoard, Value: dir, Effect: "makes it one"})
	}
	if err != nil {
		return nil, err
	}
	cl := Unopened(repo, o)
	err = cl.openSidecar()
	if err == nil && o.Reading {
		_, err = cl.Look(ctx)
	}
	err = cl.Recover(ctx, err, func() error { return nil })
	if err != nil && o.Reading && !errors.Is(err, store.ErrNewer) && !errors.Is(err, config.ErrNewer) && !errors.Is(err, task.ErrInvalid) {
		err = cl.openMemory(ctx, err)
	}
	if err != nil {
		_ = cl.Close()
		return nil, err
	}
	return cl, nil
}

func (cl *Clone) openSidecar() error {
	local, err := cl.Local()
	fresh := err == nil && local.Clone == ""
	if fresh {
		local, err = cl.Configure(func(*config.Local) error { return nil })
	}
	if err != nil {
		return err
	}
	cl.id = local.Clone
	cl.store, err = store.Open(cl.repo.Home())
	if err != nil || !fresh && !cl.repo.HasRemote() {
		return err
	}
	return cl.ownID()
}

func (cl *Clone) openMemory(ctx context.Context, cause error) (err error) {
	if cl.store != nil {
		_ = cl.store.Close()
	}
	cl.store, err = store.Memory()
	if err == nil {
		_, err = cl.Look(ctx)
	}
	if err != nil {
		return cause
	}
	cl.log.Warn("the database cannot be used, so this is the board as of its last commit", "cause", cause)
	return nil
}

// Close releases the board's files.
func (cl *Clone) Close() error {
	cl.gate.close()
	if cl.store == nil {
		return cl.repo.Close()
	}
	return errors.Join(cl.store.Close(), cl.repo.Close())
}

// Dir is the board's folder.
func (cl *Clone) Dir() string { return cl.repo.Dir }

// Workspace is the folder that holds the board, where agents work.
func (cl *Clone) Workspace() string { return filepath.Dir(cl.Dir()) }

// LockPath is the file of the lock with this name, which may hold any text.
func (cl *Clone) LockPath(kind string, name ...string) string {
	return cl.repo.Home("locks", kind+"-"+task.Digest(name...))
}

// RunLog is the path of a run's log. The file exists only in the clone that ran it.
func (cl *Clone) RunLog(id task.RunID) string {
	return cl.repo.Home("logs", filepath.Base(string(id))+".log")
}

// Local reads this clone's settings as they are now.
func (cl *Clone) Local() (config.Local, error) {
	return config.RecallLocal(cl.repo.Home("local.yaml"), &cl.settings)
}

// Configure changes them.
func (cl *Clone) Configure(change func(*config.Local) error) (config.Local, error) {
	var before map[string]config.Agent
	local, err := config.UpdateLocal(cl.repo.Home("local.yaml"), func(l *config.Local) error {
		before = maps.Clone(l.Agents)
		return change(l)
	})
	if err != nil {
		return local, err
	}
	if err := cl.followSettings(before, local.Agents); err != nil {
		cl.log.Warn("the settings are saved, but an agent's pause may still stand", "error", err)
	}
	if cl.store != nil {
		cl.store.Signal()
	}
	return local, nil
}

// Look returns a view of the board as it is now, in which no dead run counts as alive.
func (cl *Clone) Look(ctx context.Context) (View, error) {
	v, err := cl.Import(ctx)
	if err != nil {
		return v, err
	}
	if err := cl.showStates(v); err != nil {
		return v, err
	}
	return v, cl.reap(ctx, v)
}

// Now is the time by the board's clock.
func (cl *Clone) Now() time.Time { return cl.clock() }

// Log is told what the board does or finds on its own.
func (cl *Clone) Log() *slog.Logger { return cl.log }

// Home gives a path in the folder of this clone's own files.
func (cl *Clone) Home(names ...string) string { return cl.repo.Home(names...) }

// Read reads the sidecar as the last import has left it.
func (cl *Clone) Read() store.Reader { return cl.store.ReadImported() }

// Note stores what only this clone knows, and no import can bear on.
func (cl *Clone) Note(work func(*store.Tx) error) error { return cl.noteBy(cl.store.Write, work) }

func (cl *Clone) noteBy(by writer, work func(*store.Tx) error) error {
	return by(func(tx *store.Tx) error {
		tx.Facts.Now = cl.clock()
		return work(tx)
	})
}

// setAlert puts an alert in the inbox or, if it has no message, takes it out.
func (cl *Clone) setAlert(alert store.Alert) error {
	return cl.Note(func(tx *store.Tx) error {
		_, err := tx.SetAlert(alert)
		return err
	})
}

// CheckDatabase reads the whole sidecar. Its error is store.Damaged if the file is.
func (cl *Clone) CheckDatabase() error { return cl.store.Check() }

// Git runs a git command in the board's repository, and returns its output.
func (cl *Clone) Git(ctx context.Context, args ...string) ([]byte, error) {
	return cl.repo.Run(ctx, args...)
}
