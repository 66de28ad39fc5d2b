package api

import (
	"context"
	"fmt"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Stored is what a request adds to its result.
type Stored struct {
	// Pending says that the change is stored but not committed yet, and PendingReason why. The next write or tick commits it.
	Pending       bool     `json:"pending"`
	PendingReason string   `json:"pending_reason,omitzero"`
	Warnings      []string `json:"warnings"`
}

// PendingNote tells a person that the commit is pending, or is "".
func (s Stored) PendingNote() string {
	if !s.Pending {
		return ""
	}
	return "saved; the commit is pending, and the next write or tick makes it: " + s.PendingReason
}

func storedOf(pending error, warnings []string) Stored {
	s := Stored{Pending: pending != nil, Warnings: append([]string{}, warnings...)}
	if s.Pending {
		s.PendingReason = pending.Error()
	}
	return s
}

// operate imports, runs the work of an action and writes back.
func (b *Board) operate(ctx context.Context, action task.Action, work func(*board.Operation) error) (task.Task, Stored, error) {
	result, err := repaired(ctx, b, func() (board.Result, error) { return b.transact(ctx, action, work) })
	if err != nil {
		return task.Task{}, Stored{}, err
	}
	if result.HandedIn {
		result = b.land(ctx, result)
	}
	t, pending := result.Task, b.clone.WriteBack(ctx)
	if pending != nil && t.ID != "" {
		// What is left may be other tasks' changes.
		own, err := b.clone.Read().Pending(t.ID)
		if err == nil && len(own) == 0 {
			pending = nil
		}
	}
	if result.Stopping != "" && !b.awaitStop(ctx, result.Stopping) {
		result.Warnings = append(result.Warnings, fmt.Sprintf("run %s has not stopped yet; %s starts no other until it has", result.Stopping, t.ID))
	}
	if result.Approved {
		result.Warnings = append(result.Warnings, b.unstaffed(ctx, t)...)
	}
	return t, storedOf(pending, result.Warnings), result.Refused
}

func (b *Board) transact(ctx context.Context, action task.Action, work func(*board.Operation) error) (board.Result, error) {
	actor, err := b.clone.Identify(ctx, b.caller)
	if err != nil {
		return board.Result{}, err
	}
	// What Look imports stays imported even if work is refused.
	v, err := b.clone.Look(ctx)
	if err == nil && action == task.ActionClaim {
		err = b.clone.Arbitrate(ctx, v)
	}
	if err != nil {
		return board.Result{}, err
	}
	return b.verified(ctx, actor(v.Policy), func(checked board.Checked) (board.Result, error) {
		op := new(board.Operation)
		err := b.clone.Write(ctx, func(tx *gitsync.Tx) error {
			op = tx.Operate(b.caller, actor(tx.Policy), checked)
			op.CanWork = b.canWork
			err := b.clone.Writable(tx, func() error { return work(op) })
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
}
