package api

import (
	"context"
	"fmt"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Outcome is the result of an operation that has been stored.
type Outcome struct {
	Task task.Task
	// Pending is why the change is not in git yet, if it is not. The next write or tick commits it.
	Pending error
	// Warnings are things that the caller would want to know.
	Warnings []string
}

// operate imports, runs the work of an action and writes back.
func (b *Board) operate(ctx context.Context, c board.Caller, action task.Action, work func(*board.Operation) error) (Outcome, error) {
	actor, err := b.Identify(ctx, c)
	if err != nil {
		return Outcome{}, err
	}
	// What Look imports stays imported even if work is refused.
	v, err := b.Look(ctx)
	if err == nil && action == task.ActionClaim {
		err = b.Arbitrate(ctx, v)
	}
	if err != nil {
		return Outcome{}, err
	}
	result, err := b.verified(ctx, actor(v.Policy), func(passed board.Check) (board.Result, error) {
		op := new(board.Operation)
		err := b.Write(ctx, func(tx *gitsync.Tx) error {
			op = tx.Operate(c, actor(tx.Policy), passed)
			err := b.Writable(tx, func() error { return work(op) })
			if err != nil || op.Task.ID == "" {
				return err
			}
			// The caller is told the state after time has acted: a new approval is in_review.
			if err := tx.Tick(); err != nil {
				return err
			}
			op.Task, err = tx.Find(op.Task.ID)
			proc.Step("operation.applied")
			return err
		})
		return op.Result, err
	})
	if err != nil {
		return Outcome{}, err
	}
	o := Outcome{Task: result.Task, Pending: b.WriteBack(ctx), Warnings: result.Warnings}
	if o.Pending != nil && o.Task.ID != "" {
		// What is left may be other tasks' changes.
		if own, err := b.Read().Pending(o.Task.ID); err == nil && len(own) == 0 {
			o.Pending = nil
		}
	}
	if result.Stopping != "" && !b.awaitStop(ctx, result.Stopping) {
		o.Warnings = append(o.Warnings, fmt.Sprintf("run %s has not stopped yet; %s starts no other until it has", result.Stopping, o.Task.ID))
	}
	return o, result.Refused
}

// Do makes an event happen to the task that ref names. The event's actor is the caller.
func (b *Board) Do(ctx context.Context, c board.Caller, ref string, e task.Event) (Outcome, error) {
	return b.operate(ctx, c, e.Action, func(op *board.Operation) error { return op.Do(ref, e) })
}

// ClaimNext claims the best ready task that the filter picks and that is the caller's or nobody's.
func (b *Board) ClaimNext(ctx context.Context, c board.Caller, f store.Filter, e task.Event) (Outcome, error) {
	return b.operate(ctx, c, task.ActionClaim, func(op *board.Operation) error { return op.ClaimNext(f, e) })
}

// Create adds a task.
func (b *Board) Create(ctx context.Context, c board.Caller, e board.Edit) (Outcome, error) {
	return b.operate(ctx, c, "create", func(op *board.Operation) error { return op.Create(e) })
}

// Update changes a task's definition, its status, or both.
func (b *Board) Update(ctx context.Context, c board.Caller, ref string, e board.Edit) (Outcome, error) {
	return b.operate(ctx, c, "update", func(op *board.Operation) error { return op.Update(ref, e) })
}

// Reconcile brings database and files in line. With reread it trusts nothing that it has stored about the files.
func (b *Board) Reconcile(ctx context.Context, reread bool) (Outcome, error) {
	done, err := scan.Reconcile(ctx, b.Clone, reread)
	return Outcome{Warnings: done.Warnings, Pending: done.Pending}, err
}
