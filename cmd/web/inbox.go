package web

import (
	"slices"
	"strconv"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const (
	inboxEntries = 25
	// entryComments is how many comments an entry shows among others. Alone it shows all.
	entryComments = 8
)

// entry is an inbox item with all that a person needs to decide on it.
type entry struct {
	api.Case
	// Earlier is the number of comments left out.
	Earlier int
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

func (r *request) entries(items []api.InboxEntry) ([]entry, error) {
	cases, err := r.view.Cases(r.Context(), items)
	entries := make([]entry, len(cases))
	for i, c := range cases {
		entries[i].Case = c
	}
	return entries, err
}

// entriesOf reads one task's entries.
func (r *request) entriesOf(id task.ID) ([]entry, error) {
	if r.Need(id) == "" {
		return nil, nil
	}
	items, err := r.view.InboxOf(id)
	if err != nil {
		return nil, err
	}
	return r.entries(items)
}

type inboxData struct {
	Entries []entry
	Pager   pager
	// Alone is the task that was asked for, and Settled what became of it if it has no entry.
	Alone   task.Task
	Settled settlement
}

func inboxPage(r *request) error {
	if ref := r.Form.Get("task"); ref != "" {
		return decisionPage(r, ref)
	}
	total := len(r.Inbox)
	// The inbox shrinks under its reader, whose page may be gone.
	if r.offset(inboxEntries) >= total {
		r.Form.Set("page", strconv.Itoa((total+inboxEntries-1)/inboxEntries))
	}
	items, err := r.view.InboxPage(r.Inbox, inboxEntries, r.offset(inboxEntries))
	if err != nil {
		return err
	}
	entries, err := r.entries(items)
	if err != nil {
		return err
	}
	for i := range entries {
		e := &entries[i]
		e.Earlier = max(len(e.Comments)-entryComments, 0)
		e.Comments = e.Comments[e.Earlier:]
	}
	return r.render("inbox", "Inbox", inboxData{Entries: entries, Pager: r.pager(inboxEntries, total)})
}

// settlement is how a task came to need nobody.
type settlement struct {
	api.Commit
	// How is empty if nobody has decided anything.
	How string
	// Said is what was written with the decision.
	Said string
}

// decisionPage shows one task's entries, or why it has none.
func decisionPage(r *request, ref string) error {
	t, err := r.view.Get(ref)
	if err != nil {
		return err
	}
	d := inboxData{Alone: t}
	d.Entries, err = r.entriesOf(t.ID)
	if err == nil && len(d.Entries) == 0 {
		d.Settled, err = r.settlementOf(t)
	}
	if err != nil {
		return err
	}
	return r.render("inbox", "Inbox", d)
}

func (r *request) settlementOf(t task.Task) (settlement, error) {
	commit, err := r.view.Settlement(r.Context(), t)
	if err != nil {
		return settlement{}, err
	}
	action := task.Action(commit.Action)
	s := settlement{Commit: commit, How: decided(action, t.Spec)}
	kind := map[task.Action]task.CommentKind{
		task.ActionApprove: task.KindApproval, task.ActionReject: task.KindRejection, task.ActionDone: task.KindResult, task.ActionReopen: task.KindReopen,
	}[action]
	comments, err := r.view.Comments(t.ID)
	for _, c := range comments {
		if c.Kind == kind && c.Author == commit.Author && !c.At.Before(commit.At) && c.Text != s.How+"." {
			s.Said = c.Text
		}
	}
	return s, err
}

// Need says what a task asks of a person, if it is in the inbox.
func (r *request) Need(id task.ID) task.Need {
	if i := slices.IndexFunc(r.Inbox, func(stub api.InboxStub) bool { return stub.Task == id }); i >= 0 {
		return r.Inbox[i].Kind
	}
	return ""
}

// FailedRun gives the run for which a task is in the inbox, or "".
func (r *request) FailedRun(id task.ID) (task.RunID, error) {
	for _, stub := range r.Inbox {
		if stub.Task != id {
			continue
		}
		run, err := r.view.FailedRun(r.Context(), api.InboxEntry{Attention: task.Attention{Kind: stub.Kind}, Task: task.Task{ID: id}})
		if run != "" || err != nil {
			return run, err
		}
	}
	return "", nil
}
