// Package api is every request and query once: a method of Board that takes one struct and gives what
// `--json` prints, whose fields are only ever added. It finds, makes, opens and repairs a board.
// It knows nothing of how arguments are typed or results shown.
package api

import (
	"cmp"
	"context"
	"log/slog"

	"taskboard/gitsync"
	"taskboard/scan/advice"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Board is an open board, as one caller uses it. It is safe for concurrent use.
type Board struct {
	clone   *gitsync.Clone
	caller  Caller
	wording task.Wording
}

// Options are what a board needs from the process.
type Options = gitsync.Options

// Stage is a kind of work whose progress Options can follow.
type Stage = gitsync.Stage

// Importing is the stage that counts files. The others count commits.
const Importing = gitsync.Importing

// Caller is what a front end knows of whoever asks.
type Caller = board.Caller

// Open opens the board in dir, for git's user.
func Open(ctx context.Context, dir string, o Options) (*Board, error) {
	clone, err := gitsync.Open(ctx, dir, o)
	if err != nil {
		return nil, err
	}
	return New(clone), nil
}

// New gives the board of an open clone, for git's user.
func New(clone *gitsync.Clone) *Board { return &Board{clone: clone, wording: advice.Shell} }

// As gives the same board for another caller, to whom results give remedies in that wording.
func (b *Board) As(c Caller, w task.Wording) *Board { return &Board{b.clone, c, w} }

// Worded is As for the same caller.
func (b *Board) Worded(w task.Wording) *Board { return b.As(b.caller, w) }

// Named is As for the same caller under another name, or with "" under its own.
func (b *Board) Named(name string, w task.Wording) *Board {
	c := b.caller
	c.Name = cmp.Or(name, c.Name)
	return b.As(c, w)
}

// Close releases the board's files, for all its callers.
func (b *Board) Close() error { return b.clone.Close() }

// Dir is the board's folder.
func (b *Board) Dir() string { return b.clone.Dir() }

// Home gives the path of one of this clone's own files.
func (b *Board) Home(name string) string { return b.clone.Home(name) }

// Logger is told what the board does or finds on its own.
func (b *Board) Logger() *slog.Logger { return b.clone.Log() }

// repaired does work, and if that meets a damaged database, rebuilds it and does the work again.
// Every request and query goes through it, with its arguments in hand, so no front end tries anything twice.
func repaired[R any](ctx context.Context, b *Board, work func() (R, error)) (result R, err error) {
	try := func() (err error) {
		result, err = work()
		return err
	}
	err = b.clone.Recover(ctx, try(), try)
	return result, err
}

// View is the board at one moment, for reading.
type View struct {
	gitsync.View
	board *Board
}

func query[R any](ctx context.Context, b *Board, read func(View) (R, error)) (R, error) {
	return repaired(ctx, b, func() (none R, _ error) {
		v, err := b.clone.Look(ctx)
		if err != nil {
			return none, err
		}
		return read(View{v, b})
	})
}

// Read is for a page that shows the answers to many questions at once. After a repair read is called again.
func (b *Board) Read(ctx context.Context, read func(View) error) error {
	_, err := query(ctx, b, func(v View) (struct{}, error) { return struct{}{}, read(v) })
	return err
}

// Me says who the caller is.
func (b *Board) Me(ctx context.Context) (task.Actor, error) {
	return query(ctx, b, func(v View) (task.Actor, error) { return v.me(ctx) })
}

func (v View) me(ctx context.Context) (task.Actor, error) {
	return v.board.clone.Actor(ctx, v.board.caller, v.Policy)
}

// mustBePerson refuses every agent what only a person may do.
func (b *Board) mustBePerson(ctx context.Context, what string) error {
	me, err := b.Me(ctx)
	if err != nil {
		return err
	}
	if !me.Person {
		return task.Conflict("%s is an agent, and cannot %s; ask a person", me.Name, what)
	}
	return nil
}
