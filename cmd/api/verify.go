package api

import (
	"context"
	"errors"

	"taskboard/scan"
	"taskboard/store/board"
	"taskboard/store/task"
)

// verified runs an operation's transaction. If that would finish a task
// unverified, it is undone, the tool runs under no lock, and it is run again.
func (b *Board) verified(ctx context.Context, actor task.Actor, write func(passed board.Check) (board.Result, error)) (board.Result, error) {
	result, err := write(board.Check{})
	if !errors.As(err, new(task.Unverified)) {
		return result, err
	}
	check := result.Check
	if err := b.verify(ctx, actor, check); err != nil {
		return result, err
	}
	result, err = write(check)
	if errors.As(err, new(task.Unverified)) {
		return result, task.Conflict("%s changed while its result was checked; finish it again", check.Task.ID)
	}
	return result, err
}

func (b *Board) verify(ctx context.Context, actor task.Actor, c board.Check) error {
	t := c.Task
	local, err := b.clone.Local()
	if err != nil {
		return err
	}
	var override task.Remedy
	if actor.Person {
		override = t.Remedy(task.ByOverriding, "finishes it unchecked, on record")
	}
	tool, known := local.Tools[t.Verify]
	if !known {
		return task.Conflict("cannot finish %s: this clone has no tool %s to verify it, until a person adds one", t.ID, t.Verify).WithRemedy(override)
	}
	failure := scan.Verify(ctx, b.clone, tool, c)
	if failure == nil {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return task.Conflict("cannot finish %s: verify %s: %v", t.ID, t.Verify, failure).WithRemedy(override)
}
