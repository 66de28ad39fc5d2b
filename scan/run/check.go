package run

import (
	"context"
	"errors"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Verify checks a result that comes from no run, as a run's is checked. agent.Printed has a failure's output.
func Verify(ctx context.Context, b *gitsync.Clone, tool config.Tool, c board.Check) (err error) {
	var code *Repo
	if c.Task.InRepo() {
		code, err = OpenRepo(ctx, b, c.Task.WorkIn)
		if err != nil {
			return err
		}
	}
	return verify(ctx, b, code, tool, c.Task, Limits{Timeout: c.Timeout}, c.Result)
}

// verify has a tool judge a result. With a repository, it runs in the task's work tree.
func verify(ctx context.Context, b *gitsync.Clone, code *Repo, tool config.Tool, t task.Task, l Limits, result string) error {
	call := ToolCall(b, tool, t, l)
	if code != nil {
		call.Tool, call.Dir = portable(b, tool), code.Git.TreeDir(string(t.ID))
	}
	return agent.Verify(ctx, call, result)
}

// check judges the agent's work in a repository, and then what it printed, after what it gave with `done`.
func (r *Run) check(ctx context.Context) error {
	r.testsFailed = r.Repo != nil
	var v gitsync.View
	err := r.Persist(func() (err error) {
		v, err = r.Board.Look(context.WithoutCancel(ctx))
		return err
	})
	if err != nil {
		return err
	}
	t, err := v.Find(r.Task.ID)
	if err != nil {
		return err
	}
	if !r.finishes(t, v.Facts) {
		return errors.New("the task changed as the run ended, so its result was not checked")
	}
	if r.Repo != nil {
		r.tested, err = r.Repo.Check(ctx, r.Task, r.limits())
		r.testsFailed = err != nil
		if err != nil || r.Task.Verify == "" || r.tested.Verdict == task.WorkReturned {
			return err
		}
	}
	comments, err := v.CommentsAfter(t.ID, r.briefed)
	if err != nil {
		return err
	}
	comments = append(comments, task.Comment{Kind: task.KindResult, Run: r.Receipt.ID, Text: r.result.Text})
	return verify(ctx, r.Board, r.Repo, r.Verify, r.Task, r.limits(), task.Result(comments))
}

// finishes reports whether the run's end would finish t. It would not if the agent has delegated, say.
func (r *Run) finishes(t task.Task, f task.Facts) bool { return task.Finishes(t, r.ending(), f) }
