package api

import (
	"context"
	"time"

	"taskboard/scan"
	"taskboard/scan/run"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Tasks is one page of tasks.
type Tasks struct {
	List[Row]
	Quarantine
}

// List lists or searches tasks.
func (b *Board) List(ctx context.Context, f Filter) (Tasks, error) {
	return b.tasks(ctx, f, View.List)
}

// Ready lists what can be claimed now, best first.
func (b *Board) Ready(ctx context.Context, f Filter) (Tasks, error) {
	return b.tasks(ctx, f, func(v View, f store.Filter) ([]store.Row, int, error) { return v.Ready(f, v.Facts) })
}

func (b *Board) tasks(ctx context.Context, f Filter, list func(View, store.Filter) ([]store.Row, int, error)) (Tasks, error) {
	return query(ctx, b, func(v View) (Tasks, error) {
		resolved, err := v.Resolve(ctx, f)
		if err != nil {
			return Tasks{}, err
		}
		rows, total, err := list(v, resolved)
		if err != nil {
			return Tasks{}, err
		}
		quarantine, err := quarantineOf(v.Reader)
		return Tasks{listOf(rows, total), quarantine}, err
	})
}

// Ref names a task by its id, a unique prefix of that, or its file's name.
type Ref struct {
	ID string `json:"id"`
}

func queryTask[R any](ctx context.Context, b *Board, ref string, read func(View, task.Task) (R, error)) (R, error) {
	return query(ctx, b, func(v View) (none R, _ error) {
		t, err := v.Get(ref)
		if err != nil {
			return none, err
		}
		return read(v, t)
	})
}

// Shown is a task with what a front end needs to put it in words.
type Shown struct {
	Detail
	// Workdir is the work tree of a task that is claimed in this clone.
	Workdir string `json:"workdir,omitzero"`
	Family
	// Wait is nil if the task is ready.
	Wait      *task.Wait     `json:"-"`
	ForPerson bool           `json:"-"`
	Zone      *time.Location `json:"-"`
}

// Show reads a task with its comments and children.
func (b *Board) Show(ctx context.Context, r Ref) (Shown, error) {
	return queryTask(ctx, b, r.ID, func(v View, t task.Task) (Shown, error) {
		detail, err := v.Detail(t)
		if err != nil {
			return Shown{}, err
		}
		family, err := v.Family(t.ID)
		_, wait := task.Ready(t, v.Facts)
		shown := Shown{Detail: detail, Family: family, Wait: wait, ForPerson: t.ForPerson(v.Facts.People), Zone: v.Policy.Zone}
		tree := b.place(ctx, t)
		if tree != nil {
			shown.Workdir = tree.Dir
		}
		return shown, err
	})
}

// Brief gives what a task's holder is told.
func (b *Board) Brief(ctx context.Context, r Ref) (string, error) {
	return queryTask(ctx, b, r.ID, func(v View, t task.Task) (string, error) { return run.BriefIn(v.View, t, b.place(ctx, t)) })
}

// Verdict says why a task is not running.
type Verdict = scan.Verdict

// Explained is a task's verdict, and how far its children are.
type Explained struct {
	Verdict
	Family
}

// Why says why a task is not running.
func (b *Board) Why(ctx context.Context, r Ref) (Explained, error) {
	return queryTask(ctx, b, r.ID, func(v View, t task.Task) (Explained, error) {
		verdict, err := scan.Why(ctx, b.clone, v.View, t, true, b.wording)
		if err != nil {
			return Explained{}, err
		}
		family, err := v.Family(t.ID)
		return Explained{verdict, family}, err
	})
}

// Why gives a task's verdict in this view.
func (v View) Why(ctx context.Context, t task.Task) (Verdict, error) {
	return scan.Why(ctx, v.board.clone, v.View, t, false, v.board.wording)
}

// Work is what is under way on the board, and what the caller would claim next.
type Work struct {
	Actor      string    `json:"actor"`
	InProgress []Row     `json:"in_progress"`
	Ready      List[Row] `json:"ready"`
}

// Work reads that, with one page of the ready tasks.
func (b *Board) Work(ctx context.Context, p Paging) (Work, error) {
	return query(ctx, b, func(v View) (Work, error) {
		me, err := v.me(ctx)
		if err != nil {
			return Work{}, err
		}
		held, _, err := v.List(store.Filter{Statuses: []task.Status{task.InProgress}})
		if err != nil {
			return Work{}, err
		}
		ready, total, err := v.Ready(board.Claimable(store.Filter{Limit: p.Limit, Offset: p.Offset}, me), v.Facts)
		return Work{me.Name, listOf(held, len(held)).Tasks, listOf(ready, total)}, err
	})
}
