package run

import (
	"cmp"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/store/task"
)

// Prepare chooses the conversation and what the prompt is to say, from the task as it is before the claim.
func (r *Run) Prepare(v gitsync.View, t task.Task) error {
	// A fresh conversation goes on only to finish what it began: after a reopening, a rejection or a wait.
	if !r.Fresh || t.Marks.Again && !t.Woken {
		if err := r.resume(v); err != nil {
			return err
		}
	}
	// A conversation knows nothing of what someone else did on the task.
	brief, err := briefOf(v, t, r.conversation.ID != "" && cmp.Or(t.LastHolder(), r.Name) == r.Name)
	if t.Assignee == task.AnyFresh {
		brief.Spec.Assignee += task.Assignee(":" + r.Name)
	}
	if r.ToolOutput != "" {
		brief.ToolOutput = r.ToolOutput
		// What a failed run was given is part of that already.
		brief.Comments = slices.DeleteFunc(brief.Comments, func(c task.Comment) bool { return c.Kind == task.KindTool && c.Run != "" })
	}
	r.brief = brief
	return err
}

// Claimed takes over the change that started the run, in its transaction.
func (r *Run) Claimed(tx *gitsync.Tx, start task.Change) (err error) {
	r.Task, r.Receipt = start.Task, start.Runs[len(start.Runs)-1]
	r.brief.Planned, _ = time.Parse(time.RFC3339, r.Receipt.Occurrence) // a round has no planned time
	r.briefed, err = tx.LastComment(r.Task.ID)
	return err
}

// topic is the task that the run's conversation is about, or "" for the standing one.
func (r *Run) topic() task.ID {
	if r.Fresh {
		return r.Task.ID
	}
	return ""
}

// BriefIn is what a dispatched agent would be told, worded for one that has claimed the task itself. Work is nil if it has no tree.
func BriefIn(v gitsync.View, t task.Task, work *agent.Work) (string, error) {
	brief, err := briefOf(v, t, false)
	brief.Pulled, brief.Planned, brief.Work = true, t.Marks.Spent, work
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
		brief.Blockers = append(brief.Blockers, agent.Blocker{ID: id, Title: blocker.Title, Status: blocker.Status(), Result: blocker.Answer(comments, v.Facts.People)})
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
