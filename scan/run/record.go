package run

import (
	"context"
	"errors"
	"os"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/store/task"
)

// record stores the run's end. If that fails for good, the run is later found dead and recorded as interrupted.
func (r *Run) record(ctx context.Context) {
	r.Over.Store(true)
	b := r.Board
	if r.result.Lost {
		r.outcome.Detail = task.OneLine("Its conversation was lost, so it started fresh. "+r.outcome.Detail, 500)
	}
	if r.moved {
		r.outcome.Detail = task.OneLine("Its conversation began in another folder, so it started fresh. "+r.outcome.Detail, 500)
	}
	r.Receipt.Ended = b.Now().UTC().Truncate(time.Second)
	if !r.unprepared {
		r.affectAgent()
	}
	err := r.Persist(func() error { return b.Write(context.WithoutCancel(ctx), r.end) })
	if err != nil {
		b.Log().Error("the end of a run could not be stored", "task", r.Task.ID, "error", err)
	}
	proc.Step("dispatch.ended")

	r.Receipt = r.receipt()
	log := b.RunLog(r.Receipt.ID)
	agent.LogEnd(log, r.Receipt)
	_ = os.Chtimes(log, r.Receipt.Ended, r.Receipt.Ended) // logs age by the board's clock
	attrs := []any{"task", r.Task.ID, "agent", r.Name, "run", r.Receipt.ID}
	if r.outcome.Detail != "" {
		attrs = append(attrs, "detail", r.outcome.Detail)
	}
	b.Log().Info(string(r.Receipt.Outcome), attrs...)
}

// receipt is the run's receipt with its outcome so far.
func (r *Run) receipt() task.Run {
	receipt := r.Receipt
	receipt.Outcome, receipt.Detail, receipt.Usage = r.outcome.Cause.Outcome(), r.outcome.Detail, r.result.Usage
	return receipt
}

// ending is the event that ends the run.
func (r *Run) ending() task.Event {
	return task.Event{Action: task.ActionFinish, Actor: task.Actor{Name: r.Name, Pool: r.Agent.Pool}, Run: r.receipt(), Began: r.Task.Marks}
}

// charge gives the run an estimate for what its program may have spent and did not report.
func (r *Run) charge(tx *gitsync.Tx) error {
	if r.result.Unanswered || r.result.Cause == agent.BadSettings {
		return nil
	}
	usage, err := tx.Estimate(r.Name, r.Agent, r.result.Usage)
	if err == nil {
		r.result.Usage = usage
	}
	return err
}

// end stores receipt, result and conversation.
func (r *Run) end(tx *gitsync.Tx) error {
	if err := r.charge(tx); err != nil {
		return err
	}
	t, err := tx.Find(r.Task.ID)
	if err != nil {
		return err
	}
	if t.ID == "" {
		return tx.SaveRun(r.receipt()) // the database was rebuilt, and the task deleted, during the run
	}
	if t.Marks.Compare(r.Task.Marks) < 0 {
		// The database was rebuilt before the run's start reached git. The occurrence is spent all the same.
		t, err = tx.Learn(t, r.Task.Marks)
		if err != nil {
			return err
		}
	}
	if err := r.endConversation(tx.Tx.Tx); err != nil {
		return err
	}
	r.failIfUnverified(t, tx.Facts)
	if r.outcome.Cause == agent.NoFailure {
		t.Briefed = r.briefed
	}
	e := r.ending()
	e.Text, e.Denied = r.result.Text, r.result.Denied
	e.CheckFailed, e.Unanswered = r.outcome.Cause == agent.CheckFailed, r.result.Unanswered || r.neverStarted()
	e.Unserved, e.Bypass = r.unserved, r.bypass
	if r.unverified == nil && t.WorkIn == r.Task.WorkIn {
		e.Tested = r.tested
	}
	change, err := tx.Apply(t, e)
	if err != nil {
		return err
	}
	owed := change.Task.Marks.Status == task.Todo && change.Task.Marks.Again
	r.outcome.GoesOn = owed && (e.CheckFailed || e.Tested.Verdict == task.WorkReturned || t.Halted(r.Receipt.ID))
	return r.reportCheck(tx, change.Task)
}

func (r *Run) neverStarted() bool {
	return r.result.Cause == agent.Missing || r.result.Cause == agent.BadSettings
}

// failIfUnverified keeps a result that has not passed its check from finishing the task, which is now t.
func (r *Run) failIfUnverified(t task.Task, f task.Facts) {
	if t.Verify != "" && t.Verify != r.Task.Verify {
		r.testsFailed = false
		r.Task.Verify, r.unverified = t.Verify, errors.New("it was set during the run, so it did not check the result")
	}
	if r.unverified != nil && r.finishes(t, f) {
		r.outcome.Cause = agent.CheckFailed
		why := r.unverified.Error()
		if !r.testsFailed {
			why = "verify " + r.Task.Verify + ": " + why
		}
		r.outcome.Detail = task.OneLine(why+" "+r.outcome.Detail, 500)
	}
}

// reportCheck leaves what a failed check printed on the task, where the next prompt finds it.
func (r *Run) reportCheck(tx *gitsync.Tx, t task.Task) error {
	printed := agent.Printed(r.unverified)
	if printed == "" || r.outcome.Cause != agent.CheckFailed || t.Archived {
		return nil
	}
	comment := task.Comment{Author: r.Task.Verify, At: tx.Facts.Now, Kind: task.KindFailure, Run: r.Receipt.ID}
	comment.Text = "The check " + r.Task.Verify + " failed, and printed:\n\n" + printed
	if r.testsFailed {
		comment.Author, comment.Text = task.System().Name, "The check in "+r.Task.WorkIn+" failed, and printed:\n\n"+printed
	}
	_, err := tx.Apply(t, task.Event{Action: task.ActionRemark, Actor: task.System(), Comments: []task.Comment{comment}})
	return err
}
