package web

import (
	"slices"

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
	Children         api.Progress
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
	d.Verdict, err = r.view.Why(r.Context(), t)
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
	detail, err := r.view.Detail(d.Task)
	if err != nil {
		return err
	}
	slices.Reverse(detail.Comments)
	d.Comments = excerptOf(detail.Comments, r.limit(shownComments))
	slices.Reverse(d.Comments.Items)

	d.Blockers, err = r.related(detail.BlockedBy, r.limit(shownRelated))
	if err != nil {
		return err
	}
	d.Blocks, err = r.related(detail.Blocks, r.limit(shownRelated))
	if err != nil {
		return err
	}
	progress, err := r.view.Progress(d.Task.ID)
	if err != nil {
		return err
	}
	d.Children = progress[d.Task.ID]
	runs, sum, err := r.view.RunsOf(r.Context(), d.Task.ID, r.limit(shownRuns))
	if err != nil {
		return err
	}
	d.Spent, d.Runs = sum.Total, excerpt[task.Run]{runs, max(sum.Listed-len(runs), 0)}
	history, err := r.view.LogOf(r.Context(), d.Task, api.Paging{Limit: r.limit(shownCommits)})
	d.History = excerpt[api.Commit]{history.Commits, history.Total - len(history.Commits)}
	return err
}

func (r *request) related(ids []task.ID, limit int) (excerpt[api.Row], error) {
	rows, err := r.view.Related(ids)
	return excerptOf(rows, limit), err
}
