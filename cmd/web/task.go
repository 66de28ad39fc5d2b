package web

import (
	"slices"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// How much of each list a task's page shows unless it is asked for all.
const (
	shownComments = 40
	shownRuns     = 10
	shownCommits  = 15
	shownRelated  = 20
)

// excerpt is part of a list.
type excerpt[T any] struct {
	Items []T
	// More is the number left out.
	More int
}

func excerptOf[T any](items []T, limit int) excerpt[T] {
	shown := api.Page(items, limit, 0)
	return excerpt[T]{shown, len(items) - len(shown)}
}

type property struct{ Name, Value string }

type taskData struct {
	Task    task.Task
	Verdict api.Verdict
	// Entries are the task's in the inbox.
	Entries          []entry
	Properties       []property
	Comments         excerpt[task.Comment]
	Runs             excerpt[task.Run]
	Spent            task.Total
	History          excerpt[api.Commit]
	Blockers, Blocks excerpt[api.Row]
	// Draft is a message that was refused.
	Draft string
}

func taskPage(r *request) error {
	t, err := r.view.Get(r.PathValue("id"))
	if err != nil {
		return err
	}
	d := taskData{Task: t, Draft: r.PostForm.Get("message")}
	d.Entries, err = r.entriesOf(t.ID)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(d.Entries, entry.Decision); i >= 0 && r.PostForm.Get("action") != string(task.ActionComment) {
		d.Entries[i].Draft, d.Draft = d.Draft, ""
	}
	all := fields()
	for _, key := range t.Diff(task.Defaults()) {
		if i := slices.IndexFunc(all, func(f field) bool { return f.Name == string(key) }); i >= 0 && all[i].Place == taskfile.PlaceMore {
			d.Properties = append(d.Properties, property{all[i].Label, taskfile.Show(t.Spec, key)})
		}
	}
	d.Verdict, err = r.view.Worded(inForms).Why(r.Context(), t)
	if err != nil {
		return err
	}
	if err := d.read(r); err != nil {
		return err
	}
	return r.render("task", t.Title, d)
}

// read fills in the lists.
func (d *taskData) read(r *request) error {
	limit := func(n int) int {
		if r.Form.Get("all") != "" {
			return 0
		}
		return n
	}
	detail, err := r.view.Detail(d.Task)
	if err != nil {
		return err
	}
	slices.Reverse(detail.Comments)
	d.Comments = excerptOf(detail.Comments, limit(shownComments))
	slices.Reverse(d.Comments.Items)

	d.Blockers, err = r.related(detail.BlockedBy, limit(shownRelated))
	if err != nil {
		return err
	}
	d.Blocks, err = r.related(detail.Blocks, limit(shownRelated))
	if err != nil {
		return err
	}
	runs, err := r.view.Receipts(r.Context(), d.Task.ID, "", time.Time{}, api.Paging{Limit: limit(shownRuns)})
	if err != nil {
		return err
	}
	d.Spent, d.Runs.More = runs.Totals.Total, runs.Total-len(runs.Runs)
	for _, run := range runs.Runs {
		d.Runs.Items = append(d.Runs.Items, run.Run)
	}
	history, err := r.view.Commits(r.Context(), d.Task)
	d.History = excerptOf(history, limit(shownCommits))
	return err
}

func (r *request) related(ids []task.ID, limit int) (excerpt[api.Row], error) {
	rows, err := r.view.Related(ids)
	return excerptOf(rows, limit), err
}
