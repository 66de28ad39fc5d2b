package gitsync

import (
	"reflect"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
)

// wholesaleFiles is how many files, committed to an empty board, count as building its index.
const wholesaleFiles = 1000

// planEvents works out which of the changes are news. landed are the tasks that this clone has written back.
func (im *importer) planEvents(changes []git.Change, landed []task.ID) {
	im.wholesale = im.since.IsZero() || im.added != nil && len(changes) > wholesaleFiles
	im.edited = map[task.ID]bool{}
	for id, c := range im.last {
		im.edited[id] = c.Old != c.New
	}
	for _, id := range landed {
		delete(im.edited, id)
	}
}

// save stores what import has made of a task, and puts it in the feed if that is news.
func (im *importer) save(was task.Task, r store.Record) (task.Task, error) {
	t, err := im.tx.SaveRecord(was, r)
	if err != nil || im.wholesale {
		return t, err
	}
	var action task.Action
	switch {
	case was.ID == "":
		action = "create"
	case t.Archived && !was.Archived:
		action = "delete"
	case im.edited[t.ID], t.Archived != was.Archived, t.Marks != was.Marks, t.Fault != was.Fault, len(was.Diff(t.Spec)) > 0:
		action = "edit"
	default:
		return t, nil
	}
	delete(im.edited, t.ID)
	return t, im.tx.Publish(store.EventOf(action, was, t))
}

// publishBoard puts in the feed what no task's event says: that the index was
// built, or that the policy or the quarantine is no longer as it was.
func (im *importer) publishBoard(quarantined []store.File) error {
	if im.wholesale {
		return im.tx.Publish(store.Event{Action: "index"})
	}
	now, err := im.tx.Quarantined()
	if err != nil || !im.reread && !im.newPolicy && reflect.DeepEqual(now, quarantined) {
		return err
	}
	return im.tx.Publish(store.Event{Action: "edit"})
}
