package scan

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/scan/run"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// job is one run of an agent, or one poll of a tool. It is claimed by the
// loop, and then belongs to its own goroutine until it is sent to ended.
type job struct {
	scanner *scanner
	task    task.Task
	to      route
	tools   map[string]config.Tool
	policy  config.Policy
	// began is a moment before the claim.
	began time.Time
	// tip is the branch as it was at the claim.
	tip  git.Hash
	stop context.CancelCauseFunc
	// slot is the agent's conversation or place; alive is handed to the watcher.
	slot, alive *proc.Lock
	// starting is set from the claim until the run's start is committed, if it is to be committed first.
	starting atomic.Bool

	// run is nil for a poll.
	run     *run.Run
	outcome run.Outcome
	// woke says that a poll has left output for the agent.
	woke bool
}

func (j *job) release() {
	j.alive.Release()
	j.slot.Release()
}

func (j *job) timeout() time.Duration { return cmp.Or(j.task.Timeout, j.policy.Limits.Timeout) }

// claimRun takes the agent's slot and then the task. When it returns without
// a wait or an error, the occurrence is spent for good.
func (j *job) claimRun(ctx context.Context, r router) (wait *task.Wait, err error) {
	b := j.scanner.board
	wait, err = j.scanner.crowded(r.Reader)
	if wait != nil || err != nil {
		return wait, err
	}
	j.slot, err = firstFree(r.slots(j.to)...)
	if j.slot == nil {
		return j.to.busy(), err
	}
	id := task.RunID(store.NewID("r"))
	j.alive, err = proc.TryLock(b.RunLock(id))
	if err != nil {
		return nil, err
	}
	j.run = &run.Run{
		Board: b, Loop: j, Name: j.to.name, Agent: j.to.agent, Fresh: j.to.fresh, ToolOutput: j.to.poll.Message,
		Task: j.task, Verify: j.tools[j.task.Verify], Timeout: j.timeout(), Failures: j.policy.Limits.Failures, Lock: j.alive,
	}
	err = b.Write(ctx, func(tx *gitsync.Tx) error {
		r.View, j.tip = tx.View(), tx.Tip
		t, err := tx.Find(j.task.ID)
		if err != nil {
			return err
		}
		if t.Diff(j.task.Spec) != nil || t.Woken != j.task.Woken || t.Unhandled != j.task.Unhandled {
			return task.Conflict("%s changed while it was being started", t.ID)
		}
		wait, err = r.heldBack(j.to.name)
		if wait == nil && err == nil {
			wait, err = j.scanner.crowded(r.Reader)
		}
		if wait != nil || err != nil {
			return err
		}
		if err := j.run.Prepare(r.View, t); err != nil {
			return err
		}
		change, err := tx.Apply(t, task.Event{
			Action: task.ActionStart, Actor: task.Actor{Name: j.to.name, Pool: j.to.agent.Pool}, Force: j.scanner.only != "",
			Run: task.Run{ID: id, Started: tx.Facts.Now}, Text: j.to.poll.Message,
		})
		if err != nil {
			return err
		}
		j.task = change.Task
		if missed := change.Runs[0]; missed.Outcome == task.Missed {
			b.Log().Info("missed", "task", t.ID, "detail", missed.Detail)
		}
		proc.Step("dispatch.claiming")
		return j.run.Claimed(tx, change)
	})
	// A start that git did not have would, with the database lost, be a run that nothing counts.
	counted := j.task.IsFollowUp() || j.task.AllowedAttempts(r.Facts) > 1
	j.starting.Store(err == nil && wait == nil && (j.scanner.pace.take() || counted))
	return wait, err
}

// Brief is what a dispatched agent would be told, worded for one that has claimed the task itself.
func Brief(v gitsync.View, t task.Task) (string, error) { return run.Brief(v, t) }

func (j *job) runAgent(ctx context.Context) {
	proc.Step("dispatch.claimed")
	if j.policy.Arbiter != "" {
		go j.keepLease(ctx, j.began)
	}
	j.outcome = j.run.Finish(ctx)
}

// Starting commits the run's start, if that is to come first.
func (j *job) Starting(ctx context.Context) {
	if j.starting.Load() {
		_ = j.scanner.board.WriteBack(ctx) // the loop's next try says what is wrong
	}
	j.starting.Store(false)
}
