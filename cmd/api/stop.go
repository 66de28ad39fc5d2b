package api

import (
	"context"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// stopPatience is how long a caller waits for the run from which it has taken a task.
const stopPatience = 10 * time.Second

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
