package api

import (
	"cmp"
	"context"
	"slices"

	"taskboard/store/task"
)

// Case is an inbox entry with all that a person needs to decide on it.
type Case struct {
	InboxEntry
	// Asker made the request or handed in the work, and Origin is the task that it came from.
	Asker  string
	Origin task.Task
	// Result is the work under review, and Grounds the blockers' results that an approval rests on.
	Result, Grounds string
	// Criticism is why it was sent back before, and Comments all else that was said. Both are oldest first.
	Criticism, Comments []task.Comment
	// Run is the one that the entry is about, or else the task's latest.
	Run task.RunID
	// Agentless says why nothing in this clone would carry out the request.
	Agentless string
}

// Cases reads up on entries of the inbox.
func (v View) Cases(ctx context.Context, items []InboxEntry) ([]Case, error) {
	cases := make([]Case, len(items))
	for i, item := range items {
		cases[i] = Case{InboxEntry: item}
		if item.Task.ID == "" {
			continue
		}
		if err := cases[i].read(ctx, v); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

func (c *Case) read(ctx context.Context, v View) error {
	t := c.Task
	comments, err := v.Comments(t.ID)
	if err != nil {
		return err
	}
	if c.Kind == task.NeedsApproval || c.Kind == task.NeedsAnswer {
		c.Asker, err = v.board.clone.Creator(ctx, v.View, t)
		if err != nil {
			return err
		}
	}
	if c.Kind == task.NeedsApproval {
		c.Grounds = task.GroundsOf(comments, nil).Shown.Text
		c.Agentless = v.Equipment().LacksAgent(t.Then, v.Facts.People)
	}
	if c.Kind == task.NeedsReview {
		c.Result = task.Result(comments)
	}
	for _, comment := range comments {
		switch {
		case comment.Kind == task.KindResult && c.Kind == task.NeedsReview:
			c.Asker = comment.Author
		case comment.Kind == task.KindRejection:
			c.Criticism = append(c.Criticism, comment)
		case comment.Kind == task.KindFailure, comment.Kind == task.KindTool, comment.ShowsGrounds():
		case comment.Kind == task.KindBlocked && c.Kind == task.NeedsUnblocking && comment.Text == t.Reason:
			c.Asker = comment.Author
		default:
			c.Comments = append(c.Comments, comment)
		}
	}
	run, err := v.LatestRun(t.ID)
	if err != nil {
		return err
	}
	failed, err := v.FailedRun(ctx, c.InboxEntry)
	if err != nil {
		return err
	}
	c.Run = cmp.Or(failed, run.ID)
	origin, err := v.Origin(t)
	if err != nil || origin == "" {
		return err
	}
	c.Origin, err = v.Find(origin)
	return err
}

// Settlement gives the last decision on a task or, if none was made since it last asked
// for one, its last edit by hand. With neither it is the zero value. A pending one has no hash.
func (v View) Settlement(ctx context.Context, t task.Task) (Commit, error) {
	pending, err := v.Pending(t.ID)
	if err != nil {
		return Commit{}, err
	}
	for _, e := range slices.Backward(pending) {
		if decides(e.Action, t) {
			return Commit{Author: e.Actor.Name, At: e.At, Action: string(e.Action)}, nil
		}
		if asks(e.Action) {
			return Commit{}, nil
		}
	}
	last, _, err := v.board.clone.LastOf(ctx, v.View, t, func(a task.Action) bool { return decides(a, t) || asks(a) })
	if err != nil || decides(task.Action(last.Action), t) {
		return last, err
	}
	last, first, err := v.board.clone.LastOf(ctx, v.View, t, func(a task.Action) bool { return a == "edit" || asks(a) })
	// The first commit only made the file.
	if last.Action != "edit" || first {
		return Commit{}, err
	}
	return last, nil
}

func decides(a task.Action, t task.Task) bool {
	always := []task.Action{task.ActionApprove, task.ActionReject, task.ActionCancel, task.ActionReopen, task.ActionShelve, task.ActionDrop, "expire"}
	return slices.Contains(always, a) || a == task.ActionDone && !t.RequireApproval
}

// asks reports whether an action that decides nothing calls for a decision, as finishing does for a review.
func asks(a task.Action) bool {
	return slices.Contains([]task.Action{task.ActionDone, "ask", "fail", task.ActionBlock}, a)
}

// unstaffed warns, and has the inbox say, that an approval has made a follow-up which nothing here would start.
// That cannot fail: the approval is stored.
func (b *Board) unstaffed(ctx context.Context, t task.Task) []string {
	if t.Then == "" || t.Marks.Status != task.Done {
		return nil
	}
	warning, _ := query(ctx, b, func(v View) (string, error) { return b.clone.ReportAgentless(v.View, t.ID) })
	if warning == "" {
		return nil
	}
	return []string{warning}
}
