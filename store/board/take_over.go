package board

import (
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// TakeOver puts another database's outbox into one that was rebuilt from git, and makes its changes count at once.
func (tx *Tx) TakeOver(owed []store.Entry) error {
	var taken []store.Entry
	for _, e := range owed {
		files, err := tx.FilesOf(e.Task)
		if err != nil {
			return err
		}
		if e.Task == "" || e.Create != nil && len(files) > 0 {
			continue // it could not be read, or has arrived
		}
		if err := tx.restore(e); err != nil {
			return err
		}
		taken = append(taken, e)
	}
	return tx.Requeue(taken)
}

// restore stores what an entry will give its task's file.
func (tx *Tx) restore(e store.Entry) error {
	if e.Run != nil {
		if err := tx.SaveRun(*e.Run); err != nil {
			return err
		}
	}
	was, err := tx.Find(e.Task)
	if err != nil || was.ID == "" && e.Create == nil {
		return err
	}
	t, comments := was, e.Patch.Comments
	if e.Create != nil {
		file, _ := taskfile.Parse(e.Path, e.Create, tx.Context()) // Create has rendered it
		t, comments = tx.newTask(e.Path, file), file.Comments
	}
	t = t.Redefine(t.With(e.Patch.Spec, e.Patch.Keys...), tx.Facts.Now)
	if marks := e.Patch.Marks; marks != (task.Marks{}) && t.Marks.Compare(marks) < 0 {
		t = t.WithMarks(t.Marks.Merge(marks), e.Patch.Reason, tx.Facts)
	}
	t, err = tx.Save(was, t)
	if err == nil {
		_, err = tx.AddComments(t, comments)
	}
	return err
}
