package board

import (
	"cmp"
	"context"
	"errors"
	"time"

	"taskboard/gitsync"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Check is a result that a task's `verify` tool is to look at.
type Check struct {
	Task    task.Task
	Result  string
	Timeout time.Duration
}

// Verifier runs the tool, and returns why it does not accept the result.
type Verifier func(ctx context.Context, b *Board, tool config.Tool, c Check) error

// same reports whether the tool would be asked the same question.
func (c Check) same(other Check) bool {
	return c.Task.Verify == other.Task.Verify && c.Task.Acceptance == other.Task.Acceptance && c.Result == other.Result
}

// checkOf gives the check that finishing t with this text calls for.
func (op *operation) checkOf(t task.Task, text string) (Check, error) {
	c := Check{Task: t, Result: text, Timeout: cmp.Or(t.Timeout, op.Policy.Limits.Timeout)}
	if text != "" {
		return c, nil
	}
	comments, err := op.Comments(t.ID)
	c.Result = task.Result(comments)
	return c, err
}

// write runs the operation's transaction. If that would finish a task
// unverified, it is undone, the tool runs under no lock, and it is run again.
func (op *operation) write(work func(*gitsync.Tx) error) error {
	err := op.board.Write(op.ctx, work)
	if !errors.As(err, new(task.Unverified)) {
		return err
	}
	if err := op.verify(op.check); err != nil {
		return err
	}
	op.passed, op.Outcome = op.check, Outcome{}
	err = op.board.Write(op.ctx, work)
	if errors.As(err, new(task.Unverified)) {
		return task.Conflict("%s changed while its result was checked; finish it again", op.check.Task.ID)
	}
	return err
}

func (op *operation) verify(c Check) error {
	b, t := op.board, c.Task
	local, err := b.Local()
	if err != nil {
		return err
	}
	var override task.Remedy
	if op.actor.Person {
		override = t.Remedy(task.ByOverriding, "finishes it unchecked, on record")
	}
	tool, known := local.Tools[t.Verify]
	if !known || b.verifier == nil {
		return task.Conflict("cannot finish %s: this clone has no tool %s to verify it, until a person adds one", t.ID, t.Verify).Mended(override)
	}
	failure := b.verifier(op.ctx, b, tool, c)
	if failure == nil {
		return nil
	}
	if err := op.ctx.Err(); err != nil {
		return err
	}
	return task.Conflict("cannot finish %s: verify %s: %v", t.ID, t.Verify, failure).Mended(override)
}
