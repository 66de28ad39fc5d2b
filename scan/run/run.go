// Package run takes one run of an agent through its stages: prepare, execute,
// check and record, and work in a code repository on to its landing. It does not decide what is due, or who takes it.
package run

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Loop is what a run needs of the loop that started it.
type Loop interface {
	// Starting is called last before the agent's program starts.
	Starting(ctx context.Context)
	// Persist repeats a step on which finished work depends.
	Persist(step func() error) error
	// Stopped gives the outcome of a run whose context the loop ended with this cause.
	Stopped(cause error) Outcome
}

// Run is one run of an agent. Prepare and Claimed come first, and then Finish.
type Run struct {
	Board *gitsync.Clone
	Loop  Loop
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

// Finish takes a claimed run through its remaining stages. It is recorded even if ctx ends.
func (r *Run) Finish(ctx context.Context) Outcome {
	if r.prepareTree(ctx) {
		r.execute(ctx)
		unsaved := r.saveTree(ctx)
		if r.outcome.Cause == agent.NoFailure && unsaved != nil {
			r.unverified, r.testsFailed = unsaved, true
		} else if r.outcome.Cause == agent.NoFailure && (r.Task.Verify != "" || r.Repo != nil) {
			r.unverified = r.check(ctx)
		}
		r.noteBypass(ctx)
	}
	finished := r.outcome.Cause == agent.NoFailure && r.unverified == nil
	if ctx.Err() != nil && !finished {
		// A run that was refused already loses nothing by the scanner's stopping.
		stopped := r.Loop.Stopped(context.Cause(ctx))
		if stopped.Cause != agent.Killed || !r.outcome.Unserved() {
			r.outcome = stopped
		}
	}
	r.record(ctx)
	return r.outcome
}

// Folder gives the folder in which an agent or a tool runs.
func Folder(b *gitsync.Clone, tool config.Tool) string {
	if filepath.IsAbs(tool.Dir) {
		return tool.Dir
	}
	return filepath.Join(b.Workspace(), tool.Dir)
}

// ToolCall is a call of a tool for a task.
func ToolCall(b *gitsync.Clone, tool config.Tool, t task.Task, timeout time.Duration, lock *proc.Lock) agent.ToolCall {
	return agent.ToolCall{Tool: tool, Board: b.Dir(), Dir: Folder(b, tool), Task: t.ID, Spec: t.Spec, Timeout: timeout, Lock: lock, Masker: b.Masker()}
}
