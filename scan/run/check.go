package run

import (
	"context"
	"errors"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/store/task"
)

// Check has a tool judge a result, whether of a run or of pulled work.
func Check(ctx context.Context, call agent.ToolCall, result string) error {
	if call.Tool.Secrets.Unread != nil {
		return call.Tool.Secrets.Unread
	}
	return agent.Verify(ctx, call, result)
}

// check judges the agent's work in a repository, and then what it printed, after what it gave with `done`.
func (r *Run) check(ctx context.Context) error {
	r.testsFailed = r.Repo != nil
	var v gitsync.View
	err := r.Loop.Persist(func() (err error) {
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
	call := ToolCall(r.Board, r.Verify, r.Task, r.Timeout, r.Lock)
	call.Log = r.Board.RunLog(r.Receipt.ID)
	if r.Repo != nil {
		call.Tool, call.Dir = Portable(r.Board, r.Verify), r.dir()
	}
	return Check(ctx, call, task.Result(comments))
}

// finishes reports whether the run's end would finish t. It would not if the agent has delegated, say.
func (r *Run) finishes(t task.Task, f task.Facts) bool { return task.Finishes(t, r.ending(), f) }
