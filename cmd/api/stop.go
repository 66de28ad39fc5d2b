package api

import (
	"context"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/board"
	"taskboard/store/task"
)

// stopPatience is how long a caller waits for the run from which it has taken a task.
const stopPatience = 10 * time.Second

// Stop ends the task's run, and returns once its processes are gone.
func (b *Board) Stop(ctx context.Context, r Request) (Changed, error) {
	return b.halt(ctx, task.ActionStop, r)
}

// Interrupt adds a comment, ends the task's run, and has the next go on with that comment.
func (b *Board) Interrupt(ctx context.Context, r Request) (Changed, error) {
	return b.halt(ctx, task.ActionInterrupt, r)
}

func (b *Board) halt(ctx context.Context, action task.Action, r Request) (Changed, error) {
	return b.change(ctx, action, func(op *board.Operation) error { return op.Halt(r.ID, r.Run, r.event(action)) })
}

// awaitStop waits for the scanner to stop a run, and reports whether it has.
func (b *Board) awaitStop(ctx context.Context, run task.RunID) bool {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	for proc.Held(b.clone.RunLock(run)) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
