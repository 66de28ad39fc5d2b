package api

import (
	"cmp"
	"context"
	"errors"

	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store/board"
	"taskboard/store/task"
)

// verified runs an operation's transaction. If that would finish a task unverified
// or untested, it is undone, the check is made under no lock, and it is run again.
func (b *Board) verified(ctx context.Context, actor task.Actor, write func(board.Checked) (board.Result, error)) (board.Result, error) {
	var checked board.Checked
	result, err := write(checked)
	if errors.As(err, new(task.Unverified)) {
		if err := b.verify(ctx, actor, result.Check); err != nil {
			return result, err
		}
		checked.Result = result.Check
		result, err = write(checked)
	}
	if untested, is := errors.AsType[task.Untested](err); is {
		checked.Repo = untested.Task.WorkIn
		checked.Tested, err = b.test(ctx, actor, untested.Task)
		if err != nil {
			return result, err
		}
		result, err = write(checked)
	}
	if errors.As(err, new(task.Unverified)) || errors.As(err, new(task.Untested)) {
		return result, task.Conflict("%s changed while its result was checked; finish it again", cmp.Or(checked.Result.Task.ID, "the task"))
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
	stop := b.keepClaim(ctx, t)
	failure := run.Verify(ctx, b.clone, tool, c)
	stop()
	if failure == nil {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return task.Conflict("cannot finish %s: verify %s: %s", t.ID, t.Verify, b.withOutput(failure.Error(), agent.Printed(failure))).WithRemedy(override)
}
