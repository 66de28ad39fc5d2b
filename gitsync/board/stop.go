package board

import (
	"context"
	"fmt"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// stopPatience is how long a caller waits for the run from which it has taken a task.
const stopPatience = 10 * time.Second

// displaced gives the run that a change takes its task from, or "". A run cannot wait for its own end.
func (op *operation) displaced(was, now task.Task) task.RunID {
	if was.Running && was.Marks.Run != op.caller.Run && now.TakenFrom(was.Marks) {
		return was.Marks.Run
	}
	return ""
}

// awaitStop returns when the scanner has stopped the run that the operation displaced, if there is one.
func (op *operation) awaitStop() {
	if op.stopping == "" {
		return
	}
	ctx, cancel := context.WithTimeout(op.ctx, stopPatience)
	defer cancel()
	for proc.Held(op.board.RunLock(op.stopping)) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			op.Warnings = append(op.Warnings, fmt.Sprintf("run %s has not stopped yet; %s starts no other until it has", op.stopping, op.Task.ID))
			return
		}
	}
}
