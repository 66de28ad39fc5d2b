package board

import (
	"cmp"
	"time"

	"taskboard/store/task"
)

// Check is a result that a task's `verify` tool is to look at.
type Check struct {
	Task    task.Task
	Result  string
	Timeout time.Duration
}

// same reports whether the tool would be asked the same question.
func (c Check) same(other Check) bool {
	return c.Task.Verify == other.Task.Verify && c.Task.Acceptance == other.Task.Acceptance && c.Result == other.Result
}

// checkOf gives the check that finishing t with this text calls for.
func (op *Operation) checkOf(t task.Task, text string) (Check, error) {
	c := Check{Task: t, Result: text, Timeout: cmp.Or(t.Timeout, op.tx.Policy.Limits.Timeout)}
	if text != "" {
		return c, nil
	}
	comments, err := op.tx.Comments(t.ID)
	c.Result = task.Result(comments)
	return c, err
}
