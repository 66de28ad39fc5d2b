package scan

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store"
	"taskboard/store/task"
)

// maxPolls is how many tools are polled at once.
const maxPolls = 8

// reservePoll takes a place among the polls, and the task's own.
func (j *job) reservePoll() (wait *task.Wait, err error) {
	b := j.scanner.board
	places := make([]string, maxPolls)
	for i := range places {
		places[i] = b.LockPath("polls", fmt.Sprint(i))
	}
	j.slot, err = firstFree(places...)
	if j.slot != nil {
		j.alive, err = firstFree(b.LockPath("poll", string(j.task.ID)))
	}
	if j.alive == nil {
		return &task.Wait{Code: codeBusy, Why: "its tool, or too many others, are being polled"}, err
	}
	return nil, nil
}

// claimPoll spends a tool job's occurrence. A job whose last output still
// waits for its agent is not polled: its cursor keeps its place meanwhile.
func (j *job) claimPoll(tx *gitsync.Tx) error {
	t, err := tx.Find(j.task.ID)
	if err != nil {
		return err
	}
	j.task.Unhandled = t.Unhandled
	j.to.poll, err = tx.Poll(t.ID)
	if err != nil {
		return err
	}
	_, err = tx.Apply(t, task.Event{Action: task.ActionPoll, Actor: task.System(), Force: j.scanner.only != ""})
	return err
}

func (j *job) runTool(ctx context.Context) {
	polled, failure := j.poll(ctx)
	proc.Step("poll.exited")
	if failure != nil && ctx.Err() != nil {
		return
	}
	err := j.persist(func() error {
		return j.scanner.board.Write(context.WithoutCancel(ctx), func(tx *gitsync.Tx) error { return j.recordPoll(tx, polled, failure) })
	})
	if err != nil {
		j.scanner.log.Error("the end of a run could not be stored", "task", j.task.ID, "error", err)
	}
}

func (j *job) recordPoll(tx *gitsync.Tx, polled agent.Polled, failure error) error {
	t, err := tx.Find(j.task.ID)
	if err != nil || t.ID == "" || t.Archived || t.PolledElsewhere(tx.Facts) {
		return err
	}
	comments, err := j.reportTool(tx, failure)
	if err != nil {
		return err
	}
	if failure == nil {
		if err := tx.SavePoll(t.ID, j.output(t, polled)); err != nil {
			return err
		}
	}
	// Unhandled output waits for news, unless someone has asked for a run.
	asked := j.scanner.only != "" || t.Woken
	j.woke = polled.Message != "" || t.Unhandled && (polled.Wake || asked)
	_, err = tx.Apply(t, task.Event{Action: task.ActionPolled, Actor: task.System(), Comments: comments, Woken: j.woke})
	return err
}

// poll runs the tool, unless so much of its output is unhandled that a prompt could take no more.
func (j *job) poll(ctx context.Context) (agent.Polled, error) {
	last := j.to.poll
	if j.task.Unhandled && len(last.Message) > agent.MaxToolOutput {
		return agent.Polled{Cursor: last.Cursor, Wake: true}, nil
	}
	call := run.ToolCall(j.scanner.board, j.tools[j.task.ToolName], j.task, run.Limits{Timeout: j.timeout(), Lock: j.alive})
	return agent.Poll(ctx, call, last.Cursor)
}

// output is what a poll found, after what no run has succeeded with yet.
func (j *job) output(t task.Task, polled agent.Polled) store.Poll {
	next := store.Poll{Cursor: polled.Cursor, Message: polled.Message, Context: polled.Context}
	if t.Unhandled {
		next.Message = strings.TrimSuffix(j.to.poll.Message+"\n"+polled.Message, "\n")
		next.Context = cmp.Or(polled.Context, j.to.poll.Context)
	}
	return next
}

// reportTool keeps the inbox true about a tool, and returns a comment at its first failure and at its recovery.
func (j *job) reportTool(tx *gitsync.Tx, failure error) ([]task.Comment, error) {
	id := j.task.ID
	alert := store.AlertOf(task.NeedsTool, string(id), id, nil)
	if failure != nil {
		alert.Message = task.OneLine(fmt.Sprintf("Tool %s failed, and is still polled: %v", j.task.ToolName, failure), 500)
	}
	comment := task.Comment{Author: task.System().Name, At: tx.Facts.Now, Kind: task.KindTool}
	comment.Text = cmp.Or(alert.Message, fmt.Sprintf("Tool %s has recovered.", j.task.ToolName))
	news, err := tx.SetAlert(alert)
	if !news {
		return nil, err
	}
	j.scanner.log.Info(comment.Text, "task", id)
	return []task.Comment{comment}, err
}
