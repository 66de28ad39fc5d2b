package run

import (
	"context"
	"errors"

	"taskboard/scan/agent"
	"taskboard/store/task"
)

// prepareTree makes the work tree of a task in a repository. If it cannot, the run has ended, and its agent is not at fault.
func (r *Run) prepareTree(ctx context.Context) (ready bool) {
	if r.Repo == nil {
		return true
	}
	r.Starting(ctx)
	agent.BeginTranscript(r.limits().Log)
	work, err := r.Repo.Prepare(ctx, r.Task, r.limits())
	if err == nil {
		r.brief.Work = work
		r.Agent.Resume = anchored(r.Agent.Resume, Folder(r.Board, r.Agent.Tool))
		r.Agent.Tool = portable(r.Board, r.Agent.Tool)
		return true
	}
	r.unprepared, r.unserved = true, errors.As(err, new(unservedError))
	detail := task.OneLine(r.Board.Masker().Mask("its work tree could not be prepared: "+err.Error()), 500)
	r.result = agent.Result{Cause: agent.ProgramFailed, Detail: detail, Text: agent.Printed(err), Unanswered: true}
	r.outcome = Outcome{Cause: r.result.Cause, Detail: detail}
	return false
}

// saveTree commits what the agent has left, however it ended.
func (r *Run) saveTree(ctx context.Context) error {
	if r.Repo == nil {
		return nil
	}
	err := r.Repo.Save(ctx, r.Task)
	if err != nil {
		r.Board.Log().Warn("the work stays uncommitted in its tree", "task", r.Task.ID, "error", r.Board.Masker().Mask(err.Error()))
	}
	return err
}

// noteBypass finds a target that the agent has moved itself, however the run ended. The check has fetched a remote's.
func (r *Run) noteBypass(ctx context.Context) {
	if r.Repo == nil {
		return
	}
	var err error
	r.bypass, err = r.Repo.Bypass(ctx, r.Task.ID)
	if r.bypass != "" {
		err = errors.New(r.bypass)
	}
	if err != nil && r.outcome.Cause == agent.NoFailure {
		r.unverified, r.testsFailed = err, true
	}
}
