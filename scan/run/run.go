// Package run takes one run of an agent through its stages: prepare, execute,
// check and record, and work in a code repository on to its landing. It does not decide what is due, or who takes it.
package run

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Run is one run of an agent. Prepare and Claimed come first, and then Finish.
type Run struct {
	Board *gitsync.Clone
	Name  string
	Agent config.Agent
	// Fresh says that the run does not use the agent's standing conversation.
	Fresh bool
	// ToolOutput is what polls have left for the agent.
	ToolOutput string
	// Verify is the tool that the task's `verify` names.
	Verify  config.Tool
	Timeout time.Duration
	// Failures is how many different tasks in a row the agent may fail on before it is paused.
	Failures int
	// Lock is held for as long as a process of the run lives.
	Lock *proc.Lock
	// Repo is set if the task is done in a code repository.
	Repo *Repo
	// Starting is called before the run does anything, and again before the agent's program starts.
	Starting func(context.Context)
	// Persist repeats a step on which finished work depends.
	Persist func(step func() error) error

	// Task is as the claim left it.
	Task    task.Task
	Receipt task.Run
	// Took is how long the agent's program ran.
	Took time.Duration
	// Over is set once the run has only its end left to store, and so nothing to stop.
	Over atomic.Bool

	brief        agent.Brief
	conversation agent.Conversation
	// moved says that the saved conversation was left, because it began in another folder.
	moved bool
	// briefed is the position of the last comment in the prompt.
	briefed int64
	result  agent.Result
	outcome Outcome
	// unverified is why the result must not finish the task, if it has `verify` or tests.
	unverified error
	// tested is the verdict on the work in a repository, and testsFailed says that unverified comes from there.
	tested      task.Tested
	testsFailed bool
	// bypass says how the agent has moved the target itself.
	bypass string
	// unprepared says that the agent was not started, for want of a work tree.
	unprepared bool
	// unserved says that the agent rests or is paused for this run's end, and owes the task its run.
	unserved bool
}

// Outcome is how a run ended. The zero value is success.
type Outcome struct {
	Cause agent.Cause
	// Detail words the cause on one line.
	Detail string
	// GoesOn says that the next run follows at once: after a failed check, or an interrupting comment.
	GoesOn bool
}

// Unserved reports whether the run's agent could not serve it, so that another might.
func (o Outcome) Unserved() bool { return o.Cause == agent.Limited || o.Cause.Unfit() }

// Stopped is the cause with which the scanner ends the context of a single run.
type Stopped struct {
	Cause agent.Cause
	Why   string
}

func (s Stopped) Error() string { return s.Why }

// Finish takes a claimed run through its remaining stages. It is recorded even if ctx ends.
func (r *Run) Finish(ctx context.Context) Outcome {
	if r.prepareTree(ctx) {
		r.execute(ctx)
		unsaved := r.saveTree(ctx)
		switch {
		case r.outcome.Cause != agent.NoFailure:
		case unsaved != nil:
			r.unverified, r.testsFailed = unsaved, true
		case r.Task.Verify != "" || r.Repo != nil:
			r.unverified = r.check(ctx)
		}
		r.noteBypass(ctx)
	}
	cause := context.Cause(ctx)
	stopped, singledOut := errors.AsType[Stopped](cause)
	switch {
	case cause == nil, r.outcome.Cause == agent.NoFailure && r.unverified == nil:
	case singledOut:
		r.outcome = Outcome{Cause: stopped.Cause, Detail: stopped.Why}
	case !r.outcome.Unserved(): // a run that was refused already loses nothing by the scanner's stopping
		r.outcome = Outcome{Cause: agent.Killed, Detail: "the scanner was stopped"}
	}
	r.record(ctx)
	return r.outcome
}

func (r *Run) limits() Limits {
	return Limits{Timeout: r.Timeout, Lock: r.Lock, Log: r.Board.RunLog(r.Receipt.ID)}
}
