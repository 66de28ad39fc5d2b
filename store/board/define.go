package board

import (
	"path"

	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// maxBody leaves room in a task's file for the frontmatter and the newest comments.
const maxBody = taskfile.MaxSize - 128<<10

// checkBody refuses a body that would fill its file.
func checkBody(t task.Task) error {
	if len(t.Body) > maxBody {
		return task.Invalid("the body of %s is longer than %d KiB; keep long text in a file of its own, and name that", t.ID, maxBody>>10)
	}
	return nil
}

// Create stores a new task, which counts from now on, and puts its file in the outbox.
func (tx *Tx) Create(file taskfile.File, action task.Action, actor task.Actor) (task.Task, error) {
	return tx.createIn("", file, action, actor)
}

// createIn is Create in a folder, unless the policy says that no task is there.
func (tx *Tx) createIn(folder string, file taskfile.File, action task.Action, actor task.Actor) (task.Task, error) {
	if file.Spec.Type == task.Plan {
		tx.newPlans = append(tx.newPlans, file.ID)
	}
	name := taskfile.Name(file.Spec.Title, file.ID)
	if folder != "" && tx.Policy.IsTask(path.Join(folder, name)) {
		name = path.Join(folder, name)
	}
	file.Marks = task.Marks{Status: file.Status}
	t, err := tx.Save(task.Task{}, tx.newTask(name, file))
	if err != nil {
		return t, err
	}
	file.Comments, err = tx.AddComments(t, file.Comments)
	if err != nil {
		return t, err
	}
	if err := checkBody(t); err != nil {
		return t, err
	}
	data := taskfile.Render(file)
	if len(data) > taskfile.MaxSize {
		return t, task.Invalid("the file of %s would be larger than 1 MiB; keep long text in a file of its own, and name that", t.ID)
	}
	return t, tx.commit(store.Entry{Task: t.ID, Actor: actor, Action: action, Title: t.Title, Path: t.Path, Create: data}, task.Task{}, t)
}

// newTask is the task of a file that is still to be committed.
func (tx *Tx) newTask(path string, file taskfile.File) task.Task {
	t := task.Task{ID: file.ID, Path: path}.Redefine(file.Spec, tx.Facts.Now)
	t, _ = task.Read(t, task.Filed{Status: file.Status, Marks: file.Marks, Reason: file.Reason}, tx.Facts)
	return t
}

// Update gives a task a new definition, which counts from now on, and puts the changed keys in the outbox.
func (tx *Tx) Update(t task.Task, spec task.Spec, actor task.Actor) (task.Task, error) {
	keys := t.Diff(spec)
	if len(keys) == 0 {
		return t, nil
	}
	entry := store.Entry{Task: t.ID, Actor: actor, Action: "update", Title: spec.Title, Before: task.Spec{}.With(t.Spec, keys...)}
	entry.Patch.Keys, entry.Patch.Spec = keys, task.Spec{}.With(spec, keys...)
	was := t
	t, err := tx.Save(was, was.Redefine(spec, tx.Facts.Now).Rescheduled(was.When, tx.Facts.Now))
	if err != nil {
		return t, err
	}
	if t.Marks != was.Marks {
		entry.Patch.Marks, entry.Patch.Reason = t.Marks, t.Reason
	}
	if len(t.Body) > len(entry.Before.Body) {
		if err := checkBody(t); err != nil {
			return t, err
		}
	}
	return t, tx.commit(entry, was, t)
}
