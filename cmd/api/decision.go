package api

import (
	"cmp"
	"context"
	"slices"

	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// InboxStub is an entry of the inbox without its texts.
type InboxStub = store.InboxStub

// InboxStubs is for counting the inbox and marking its tasks, which it does at a fraction of the cost of reading it.
func (v View) InboxStubs() ([]InboxStub, error) { return board.InboxStubs(v.Reader, v.Facts) }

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
	var requests []task.Task
	for _, item := range items {
		if item.Kind == task.NeedsApproval || item.Kind == task.NeedsAnswer {
			requests = append(requests, item.Task)
		}
	}
	authors, err := v.board.clone.Authors(ctx, v.View, requests)
	if err != nil {
		return nil, err
	}
	cases := make([]Case, len(items))
	for i, item := range items {
		cases[i] = Case{InboxEntry: item, Asker: authors[item.Task.ID]}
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
	if c.Kind == task.NeedsApproval {
		c.Grounds = task.GroundsOf(comments, nil).Shown.Text
		c.Agentless = v.board.clone.LacksAgent(t.Then, v.Facts.People)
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
	history, err := v.Commits(ctx, t)
	if err != nil {
		return Commit{}, err
	}
	for _, e := range pending {
		history = slices.Insert(history, 0, Commit{Author: e.Actor.Name, At: e.At, Action: string(e.Action)})
	}
	var edit Commit
	for i, commit := range history {
		switch task.Action(commit.Action) {
		case task.ActionDone:
			if t.RequireApproval {
				return edit, nil // that only asked for a review
			}
			return commit, nil
		case task.ActionApprove, task.ActionReject, task.ActionCancel, task.ActionReopen, task.ActionShelve, task.ActionDrop, "expire":
			return commit, nil
		case "ask", "fail", task.ActionBlock:
			return edit, nil
		case "edit":
			// The oldest commit only made the file.
			if edit.Action == "" && i < len(history)-1 {
				edit = commit
			}
		}
	}
	return edit, nil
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
