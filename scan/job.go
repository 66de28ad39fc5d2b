package scan

import (
	"cmp"
	"context"
	"errors"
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
	// due is the task as it was picked, and task as the claim has left it.
	due, task task.Task
	to        route
	tools     map[string]config.Tool
	policy    config.Policy
	// began is a moment before the claim.
	began time.Time
	// tip is the branch as it was at the claim.
	tip  git.Hash
	stop context.CancelCauseFunc
	// slot is the agent's conversation or place; alive is handed to the watcher.
	slot, alive *proc.Lock
	// starting is set from the claim until the run's start is committed, if it is to be committed first.
	starting atomic.Bool

	runID task.RunID
	// firstRecord is the run's own, unless the claim has passed over missed occurrences.
	firstRecord task.Run
	// run is nil for a poll.
	run *run.Run
	// repo is set for a run in a code repository.
	repo    *run.Repo
	outcome run.Outcome
	// woke says that a poll has left output for the agent.
	woke bool
}

func (j *job) release() {
	j.alive.Release()
	j.slot.Release()
}

func (j *job) isPoll() bool { return store.Lane(j.due) == store.LaneTool }

func (j *job) timeout() time.Duration { return cmp.Or(j.task.Timeout, j.policy.Limits.Timeout) }

// reserveRun takes the agent's slot and the run's lock.
func (j *job) reserveRun(ctx context.Context, r router) (wait *task.Wait, err error) {
	b := j.scanner.board
	wait, err = j.scanner.atJobsLimit(r.Reader)
	if wait != nil || err != nil {
		return wait, err
	}
	j.slot, err = firstFree(r.slots(j.to)...)
	if j.slot == nil {
		return j.to.busy(), err
	}
	wait, err = j.reserveRepo(ctx, r)
	if wait != nil || err != nil {
		return wait, err
	}
	j.runID = task.RunID(store.NewID("r"))
	j.alive, err = proc.TryLock(b.RunLock(j.runID))
	return nil, err
}

// claimRun takes the task. Once the transaction is stored, the occurrence is spent for good.
func (j *job) claimRun(tx *gitsync.Tx, r router) (wait *task.Wait, err error) {
	r.View, j.tip = tx.View(), tx.Tip
	t, err := tx.Find(j.due.ID)
	if err != nil {
		return nil, err
	}
	if t.Diff(j.due.Spec) != nil || t.Woken != j.due.Woken || t.Unhandled != j.due.Unhandled {
		return nil, task.Conflict("%s changed while it was being started", t.ID)
	}
	wait, _, err = r.heldBack(j.to.name)
	if wait == nil && err == nil {
		wait, err = j.scanner.atJobsLimit(r.Reader)
	}
	if wait != nil || err != nil {
		return wait, err
	}
	j.run = &run.Run{
		Board: j.scanner.board, Name: j.to.name, Agent: j.to.agent, Fresh: j.to.fresh, ToolOutput: j.to.poll.Message,
		Task: j.due, Verify: j.tools[j.due.Verify], Timeout: j.timeout(), Failures: j.policy.Limits.Failures, Lock: j.alive, Repo: j.repo,
		Starting: j.commitStart, Persist: j.persist,
	}
	if j.repo != nil {
		if _, err := tx.SetAlert(behindAlert(t.ID, "")); err != nil {
			return nil, err
		}
	}
	if err := j.run.Prepare(r.View, t); err != nil {
		return nil, err
	}
	change, err := tx.Apply(t, task.Event{
		Action: task.ActionStart, Actor: task.Actor{Name: j.to.name, Pool: j.to.agent.Pool}, Force: j.scanner.only != "",
		Run: task.Run{ID: j.runID, Started: tx.Facts.Now}, Text: j.to.poll.Message,
	})
	if err != nil {
		return nil, err
	}
	j.task, j.firstRecord = change.Task, change.Runs[0]
	proc.Step("dispatch.claiming")
	return nil, j.run.Claimed(tx, change)
}

func (j *job) runAgent(ctx context.Context) {
	proc.Step("dispatch.claimed")
	if j.scanner.board.Arbitrated(j.policy) {
		go j.keepLease(ctx, j.began)
	}
	j.outcome = j.run.Finish(ctx)
}

// commitStart commits the run's start, if that is to come first.
func (j *job) commitStart(ctx context.Context) {
	if j.starting.Load() {
		_ = j.scanner.board.WriteBack(ctx) // the loop's next try says what is wrong
	}
	j.starting.Store(false)
}

// storeAttempts is how often a job tries, a second apart, when waiting longer may not help.
const storeAttempts = 10

// persist repeats a step on which finished work depends. The job holds its
// locks meanwhile, so nobody takes the run for dead or starts the task again.
func (j *job) persist(step func() error) error {
	attempts := 0
	for first := true; ; first = false {
		err := step()
		if err == nil {
			return nil
		}
		if first {
			j.scanner.log.Warn("the end of a run is held until it can be stored", "task", j.task.ID, "cause", err)
		}
		if !j.scanner.outwaits(err) {
			attempts++
		}
		if attempts == storeAttempts {
			return err
		}
		time.Sleep(retryNap)
	}
}

// outwaits reports whether the scanner waits for as long as this fault lasts.
// A scan has to end, so it does that only for room on the disk.
func (s *scanner) outwaits(err error) bool {
	select {
	case <-s.quit:
		return false
	default:
		return s.Mode == Serve || store.DiskFull(err)
	}
}

// firstFree takes one of the locks, or returns nil if all are held.
func firstFree(paths ...string) (*proc.Lock, error) {
	for _, path := range paths {
		lock, err := proc.TryLock(path)
		if !errors.Is(err, proc.ErrHeld) {
			return lock, err
		}
	}
	return nil, nil
}
