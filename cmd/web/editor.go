package web

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"taskboard/cmd/api"
	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// edited gives the task that the editor is for: one without an id for a new task.
func (r *request) edited() (task.Task, error) {
	if ref := r.PathValue("id"); ref != "" {
		return r.view.Get(ref)
	}
	return task.Task{Spec: task.Defaults()}, nil
}

// typed gives what the person made of a field, and whether that is a change.
func (r *request) typed(f field) (value string, changed bool) {
	values := r.PostForm[f.Name]
	if len(values) == 0 {
		return f.Value, false
	}
	// A ticked box follows the hidden field that stands for an unticked one.
	value = taskfile.Text([]byte(values[len(values)-1]))
	return value, digest(value) != cmp.Or(r.PostForm.Get("was."+f.Name), f.Was)
}

// editorPage shows the task as it is now, under whatever changes were just refused.
func editorPage(r *request) error {
	t, err := r.edited()
	if err != nil {
		return err
	}
	page := struct {
		Task   task.Task
		Fields map[string][]field
		api.Names
		// Others are the tasks to suggest as blockers or parent.
		Others []api.Row
		// Unfolded says that a field under "More" is set.
		Unfolded bool
	}{Task: t, Fields: map[string][]field{}}
	blank := r.fieldsOf(task.Defaults())
	for i, f := range r.fieldsOf(t.Spec) {
		if value, changed := r.typed(f); changed {
			// A form that has been refused once carries the newer digest, and says so.
			was := r.PostForm.Get("was." + f.Name)
			if was != "" && was != f.Was || r.PostForm.Has("was."+f.Name+".contested") {
				f.Theirs = new(f.Value)
			}
			f.Value = value
		}
		if f.Name == "steps" && f.Value == "" && t.Type != task.Plan {
			f.Place = taskfile.PlaceMore
		}
		page.Fields[string(f.Place)] = append(page.Fields[string(f.Place)], f)
		page.Unfolded = page.Unfolded || f.Place == taskfile.PlaceMore && f.Value != blank[i].Value
	}
	page.Names, err = r.view.Names()
	if err != nil {
		return err
	}
	page.Assignees = choices(page.Assignees, string(task.Human))
	page.Others, err = r.view.Others(t.ID, r.Form.Get("q"), mostChoices)
	if err != nil {
		return err
	}
	if t.ID == "" {
		return r.render("editor", "New task", page)
	}
	return r.render("editor", "Edit "+t.Title, page)
}

// edit gives the changes in the editor's form.
func (r *request) edit(spec task.Spec) (api.Edit, error) {
	e := api.Edit{Set: map[task.Key]string{}, Request: api.Request{ID: r.PathValue("id"), Version: r.PostForm.Get("version")}}
	when, rescheduled := map[string]string{}, false
	for _, f := range r.fieldsOf(spec) {
		if value, changed := r.typed(f); f.Place == taskfile.PlaceWhen {
			when[f.Name], rescheduled = value, rescheduled || changed
		} else if changed {
			e.Set[task.Key(f.Name)] = value
		}
	}
	switch {
	case !rescheduled:
	case when[whenKind] != "":
		e.When = schedule.When{Kind: schedule.Kind(when[whenKind]), Value: when[whenValue], TZ: when[whenZone]}
	case when[whenValue] != "" && when[whenValue] != spec.When.Value:
		return e, task.Invalid("%q could be a time, an interval or a cron line; choose which under Runs", when[whenValue])
	default:
		e.Set["when"] = ""
	}
	return e, nil
}

// save creates or updates a task.
func save(r *request) error {
	t, err := r.edited()
	if err != nil {
		return err
	}
	b := r.server.board
	saved, err := operate(r, func(ctx context.Context) (api.Changed, error) {
		e, err := r.edit(t.Spec)
		switch {
		case err != nil:
			return api.Changed{}, err
		case t.ID == "":
			e.Status, e.Version = r.PostForm.Get("status"), ""
			return b.Create(ctx, e)
		case e.Version == "":
			return api.Changed{}, task.Invalid("the form has no version; an edit must say which version of the task was shown")
		case e.Empty() && e.Version == t.Version():
			return api.Changed{Task: api.Task{Row: api.Row{ID: t.ID}}}, nil
		case e.Empty():
			return api.Changed{}, task.Conflict("%s has changed since it was shown", t.ID)
		}
		return b.Update(ctx, e)
	})
	if err != nil {
		r.refuse(err)
		if errors.Is(err, task.ErrConflict) {
			r.Notices = append(r.Notices, notice{toneWarning, "Nothing was saved. The form now shows the task as it is, with your changes on top."})
		}
		return editorPage(r)
	}
	r.conclude(&url.URL{Path: "/tasks/" + string(saved.ID)}, "Saved.", saved.Stored)
	return nil
}
