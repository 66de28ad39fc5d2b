package agent

import (
	"context"
	"errors"

	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// Cause is why a run did not succeed.
type Cause int

// The causes. Run gives those up to Killed; the others are found around it.
const (
	NoFailure     Cause = iota
	BadSettings         // the agent's settings gave no command to start
	ProgramFailed       // the program exited with an error
	Reported            // the program's output says that it failed
	NoResult            // the program's output has no result
	Missing             // the program could not be started
	NotLoggedIn         // the program's output says that its service does not know the user
	Limited             // the program met a rate or usage limit, or an overloaded service
	TimedOut
	Killed // by a signal, or because the scanner stopped
	CheckFailed
	LeaseLost
	Taken // the task was taken from the run
)

// causeOf tells why a process failed with err.
func causeOf(ctx context.Context, err error) Cause {
	switch {
	case errors.Is(err, proc.ErrUnstarted):
		return Missing
	case errors.Is(err, proc.ErrTimeout):
		return TimedOut
	case errors.Is(err, proc.ErrKilled), errors.Is(err, context.Cause(ctx)):
		return Killed
	}
	return ProgramFailed
}

// Outcome is what a receipt says of a run that ended for this cause.
func (c Cause) Outcome() task.Outcome {
	switch c {
	case NoFailure:
		return task.Succeeded
	case Limited:
		return task.Limited
	case TimedOut:
		return task.TimedOut
	case Killed, LeaseLost:
		return task.Interrupted
	case Taken:
		return task.Stopped
	}
	return task.Failed
}

// Unfit reports whether the cause lies with the agent as this clone has it, so that no task would fare better.
func (c Cause) Unfit() bool { return c == BadSettings || c == Missing || c == NotLoggedIn }
