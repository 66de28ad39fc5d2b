package scan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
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

	run          task.Run
	briefing     agent.Brief
	conversation agent.Conversation
	took         time.Duration
	// unverified is why the result must not finish the task, if it has `verify`.
	unverified error
	// briefed is the position of the last comment in the prompt.
	briefed int64
	// woke says that a poll has left output for the agent.
	woke bool
}

func (j *job) release() {
	j.alive.Release()
	j.slot.Release()
}

func (j *job) timeout() time.Duration { return cmp.Or(j.task.Timeout, j.policy.Limits.Timeout) }

// topic is the task that the run's conversation is about, or "" for the standing one.
func (j *job) topic() task.ID {
	if j.to.fresh {
		return j.task.ID
	}
	return ""
}

// claimRun takes the agent's slot and then the task. When it returns without
// a wait or an error, the occurrence is spent for good.
func (j *job) claimRun(ctx context.Context, r router) (wait *task.Wait, err error) {
	b := j.scanner.board
	j.slot, err = firstFree(r.slots(j.to)...)
	if j.slot == nil {
		return j.to.busy(), err
	}
	id := task.RunID(store.NewID("r"))
	j.alive, err = proc.TryLock(b.RunLock(id))
	if err != nil {
		return nil, err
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
		wait, err = r.budget(j.to.name)
		if wait != nil || err != nil {
			return err
		}
		if err := j.brief(r.View, t); err != nil {
			return err
		}
		change, err := tx.Apply(t, task.Event{
			Action: task.ActionStart, Actor: task.Actor{Name: j.to.name}, Force: j.scanner.only != "",
			Run: task.Run{ID: id, Started: tx.Facts.Now}, Text: j.to.poll.Message,
		})
		if err != nil {
			return err
		}
		j.task, j.run = change.Task, change.Runs[len(change.Runs)-1]
		j.briefing.Planned, _ = time.Parse(time.RFC3339, j.run.Occurrence) // a round has no planned time
		if missed := change.Runs[0]; missed.Outcome == task.Missed {
			b.Log().Info("missed", "task", t.ID, "detail", missed.Detail)
		}
		j.briefed, err = tx.LastComment(t.ID)
		proc.Step("dispatch.claiming")
		return err
	})
	j.starting.Store(err == nil && wait == nil && j.scanner.pace.take())
	return wait, err
}

// brief chooses the conversation and what the prompt is to say.
func (j *job) brief(v gitsync.View, t task.Task) error {
	// A fresh conversation goes on only to finish what it began: after a reopening, a rejection or a wait.
	if !j.to.fresh || t.Marks.Again && !t.Woken {
		saved, err := v.Conversation(j.to.name, j.topic())
		if err != nil {
			return err
		}
		_ = json.Unmarshal(saved, &j.conversation) // nothing saved: it starts fresh
	}
	// A conversation knows nothing of what someone else did on the task.
	brief, err := briefOf(v, t, j.conversation.ID != "" && cmp.Or(t.LastHolder(), j.to.name) == j.to.name)
	if t.Assignee == task.AnyFresh {
		brief.Spec.Assignee += task.Assignee(":" + j.to.name)
	}
	if j.to.poll.Message != "" {
		brief.Tool = []string{j.to.poll.Message}
		// What a failed run was given is part of that already.
		brief.Comments = slices.DeleteFunc(brief.Comments, func(c task.Comment) bool { return c.Kind == task.KindTool && c.Run != "" })
	}
	j.briefing = brief
	return err
}

// Brief is what a dispatched agent would be told, worded for one that has claimed the task itself.
func Brief(v gitsync.View, t task.Task) (string, error) {
	brief, err := briefOf(v, t, false)
	brief.Pulled, brief.Planned = true, t.Marks.Spent
	if t.Marks.Run == "" {
		brief.Holder = t.Marks.Holder
	}
	return agent.Prompt(brief), err
}

func briefOf(v gitsync.View, t task.Task, resumed bool) (brief agent.Brief, err error) {
	brief = agent.Brief{ID: t.ID, Spec: t.Spec, Now: v.Facts.Now}
	for _, id := range t.BlockedBy {
		blocker, err := v.Find(id)
		if err != nil {
			return brief, err
		}
		comments, err := v.Comments(id)
		if err != nil {
			return brief, err
		}
		brief.Blockers = append(brief.Blockers, agent.Input{ID: id, Title: blocker.Title, Status: blocker.Status(), Result: blocker.Answer(comments, v.Facts.People)})
	}
	// Someone new to a one-off needs its whole story; a conversation has seen its own results.
	if !resumed && !t.When.Recurring() {
		t.Briefed = 0
	}
	brief.Comments, err = v.CommentsAfter(t.ID, t.Briefed)
	if resumed || t.When.Recurring() && !t.Marks.Again {
		brief.Comments = slices.DeleteFunc(brief.Comments, func(c task.Comment) bool { return c.Kind == task.KindResult && c.Run != "" })
	}
	return brief, err
}

func (j *job) runAgent(ctx context.Context) {
	b, t := j.scanner.board, j.task
	proc.Step("dispatch.claimed")
	b.Log().Info("started", "task", t.ID, "title", t.Title, "agent", j.to.name, "run", j.run.ID)
	if j.policy.Arbiter != "" {
		go j.keepLease(ctx, j.began)
	}
	began := time.Now()
	result := agent.Run(ctx, agent.Call{
		Name: j.to.name, Agent: j.to.agent, Board: b.Dir(), Workspace: b.Workspace(),
		Task: t.ID, Run: j.run.ID, Token: t.Claim.Token, Conversation: j.conversation, Prompt: agent.Prompt(j.briefing),
		Timeout: j.timeout(), Lock: j.alive, Masker: b.Masker(), Log: b.RunLog(j.run.ID),
		Before: func() {
			if j.starting.Load() {
				_ = b.WriteBack(ctx) // the loop's next try says what is wrong
			}
			j.starting.Store(false)
			began = time.Now()
			proc.Step("dispatch.committed")
		},
	})
	j.took = time.Since(began)
	j.starting.Store(false)
	proc.Step("dispatch.exited")

	j.run.Outcome, j.run.Detail, j.run.Usage = result.Outcome, result.Detail, result.Usage
	if result.Outcome == task.Succeeded && t.Verify != "" {
		j.unverified = j.verify(ctx, result.Text)
	}
	if cause := context.Cause(ctx); cause != nil && (j.run.Outcome != task.Succeeded || j.unverified != nil) {
		j.run.Outcome, j.run.Detail = task.Interrupted, "the scanner was stopped"
		if errors.Is(cause, errTaken) {
			j.run.Outcome, j.run.Detail = task.Stopped, cause.Error()
		} else if errors.Is(cause, errLeaseLost) {
			j.run.Detail = cause.Error()
		}
	}
	if result.Lost {
		j.run.Detail = task.OneLine("Its conversation was lost, so it started fresh. "+j.run.Detail, 500)
	}
	j.run.Ended = b.Now().UTC().Truncate(time.Second)
	j.store(ctx, func(tx *gitsync.Tx) error { return j.end(ctx, tx, result) })
	proc.Step("dispatch.ended")
	agent.LogEnd(b.RunLog(j.run.ID), j.run)
	_ = os.Chtimes(b.RunLog(j.run.ID), j.run.Ended, j.run.Ended) // logs age by the board's clock

	attrs := []any{"task", t.ID, "agent", j.to.name, "run", j.run.ID}
	if j.run.Detail != "" {
		attrs = append(attrs, "detail", j.run.Detail)
	}
	b.Log().Info(string(j.run.Outcome), attrs...)
}

// ending is the event that ends the run.
func (j *job) ending() task.Event {
	return task.Event{Action: task.ActionFinish, Actor: task.Actor{Name: j.to.name}, Run: j.run, Began: j.task.Marks}
}

// finishes reports whether the run's end would finish t. It would not if the agent has delegated, say.
func (j *job) finishes(t task.Task, f task.Facts) bool {
	change, _ := task.Step(t, j.ending(), f)
	return change.Action == task.ActionDone
}

// verify checks what the agent printed, after what it gave with `done`.
func (j *job) verify(ctx context.Context, printed string) error {
	var v gitsync.View
	err := j.persist(func() (err error) {
		v, err = j.scanner.board.Look(context.WithoutCancel(ctx))
		return err
	})
	if err != nil {
		return err
	}
	t, err := v.Find(j.task.ID)
	if err != nil || !j.finishes(t, v.Facts) {
		return cmp.Or(err, errors.New("the task changed as the run ended, so its result was not checked"))
	}
	comments, err := v.CommentsAfter(t.ID, j.briefed)
	if err != nil {
		return err
	}
	comments = append(comments, task.Comment{Kind: task.KindResult, Run: j.run.ID, Text: printed})
	call := j.toolCall(j.task.Verify)
	call.Log = j.scanner.board.RunLog(j.run.ID)
	return agent.Verify(ctx, call, task.Result(comments))
}

func (j *job) toolCall(name string) agent.ToolCall {
	b := j.scanner.board
	return agent.ToolCall{
		Tool: j.tools[name], Board: b.Dir(), Workspace: b.Workspace(),
		Task: j.task.ID, Spec: j.task.Spec, Timeout: j.timeout(), Lock: j.alive, Masker: b.Masker(),
	}
}

func (j *job) end(ctx context.Context, tx *gitsync.Tx, result agent.Result) error {
	t, err := tx.Find(j.task.ID)
	if err != nil {
		return err
	}
	if t.ID == "" {
		return tx.SaveRun(j.run) // the database was rebuilt, and the task deleted, during the run
	}
	if result.Conversation.ID != "" {
		saved, _ := json.Marshal(result.Conversation)
		if err := tx.SaveConversation(j.to.name, j.topic(), saved); err != nil {
			return err
		}
	}
	if t.Verify != "" && t.Verify != j.task.Verify {
		j.task.Verify, j.unverified = t.Verify, errors.New("it was set during the run, so it did not check the result")
	}
	if j.unverified != nil && j.finishes(t, tx.Facts) {
		j.run.Outcome, j.run.Detail = task.Failed, task.OneLine("verify "+j.task.Verify+": "+j.unverified.Error()+" "+j.run.Detail, 500)
	}
	if j.run.Outcome == task.Succeeded {
		t.Briefed = j.briefed
	}
	e := j.ending()
	e.Text, e.Denied = result.Text, result.Denied
	change, err := tx.Apply(t, e)
	if err != nil {
		return err
	}
	return j.reportCheck(tx, change.Task)
}

// reportCheck leaves what a failed check printed on the task, where the next prompt finds it.
func (j *job) reportCheck(tx *gitsync.Tx, t task.Task) error {
	printed := agent.Printed(j.unverified)
	if printed == "" || j.run.Outcome != task.Failed || t.Archived {
		return nil
	}
	comment := task.Comment{Author: j.task.Verify, At: tx.Facts.Now, Kind: task.KindFailure, Run: j.run.ID}
	comment.Text = "The check " + j.task.Verify + " failed, and printed:\n\n" + printed
	_, err := tx.Record(t, task.Change{Task: t, Action: task.ActionComment, Comments: []task.Comment{comment}}, task.System())
	return err
}
