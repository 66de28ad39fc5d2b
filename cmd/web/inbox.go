package web

import (
	"taskboard/cmd/api"
	"taskboard/store/task"
)

const inboxEntries = 25

// entry is an inbox item with all that a person needs to decide on it.
type entry struct {
	api.InboxEntry
	// Result is the work under review.
	Result string
	// Draft is a message that was refused.
	Draft string
}

// Name is the same for as long as the task has this need, whatever else changes.
func (e entry) Name() string {
	if e.Task.ID == "" {
		return task.Digest(e.Key)
	}
	return string(e.Kind) + "-" + string(e.Task.ID)
}

// Decision reports whether the entry is settled by approving, rejecting or answering.
func (e entry) Decision() bool {
	return e.Kind == task.NeedsApproval || e.Kind == task.NeedsReview || e.Kind == task.NeedsAnswer
}

// Stopped reports whether the entry is one that reopening the task is meant for.
func (e entry) Stopped() bool {
	switch e.Kind {
	case task.NeedsUnblocking, task.NeedsFix, task.NeedsRerun, task.NeedsBrake, task.NeedsPermission:
		return e.Task.ID != ""
	}
	return false
}

func inboxPage(r *request) error {
	var entries []entry
	for _, item := range api.Page(r.Inbox, inboxEntries, r.offset(inboxEntries)) {
		e := entry{InboxEntry: item}
		if item.Kind == task.NeedsReview {
			comments, err := r.view.Comments(item.Task.ID)
			if err != nil {
				return err
			}
			e.Result = task.Result(comments)
		}
		entries = append(entries, e)
	}
	return r.render("inbox", "Inbox", struct {
		Entries []entry
		Pager   pager
	}{entries, r.pager(inboxEntries, len(r.Inbox))})
}
