package gitsync

import (
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// A status that is typed into a file starts a round, and each further one before
// a write-back starts another. All clones must count the same rounds, or a run made
// in a lower one would be owed again. So they count what history shows: an import that
// spans several commits reads the statuses in between, and reads them anew after an amend or squash.

// retypings has, for each task whose status some commits changed by hand, the
// state before those edits and then the state after each.
type retypings map[task.ID][]task.Filed

// recallRetyped finds the edits that the branch has gained and lost since the last import.
func (im *importer) recallRetyped() error {
	if im.tip.IsZero() || im.since.IsZero() || im.since == im.tip || im.written {
		return nil
	}
	repo := im.clone.repo
	parent, err := repo.Parent(im.tip)
	if err != nil || parent == im.since && im.added == nil {
		return err
	}
	im.retyped, err = im.retypings(im.since, im.tip, false)
	if err != nil {
		return err
	}
	kept, err := repo.Contains(im.ctx, im.tip, im.since)
	if kept || err != nil {
		return err
	}
	im.untyped, err = im.retypings(im.tip, im.since, true)
	if err != nil || len(im.untyped) == 0 {
		return err
	}
	// A task that has lost an edit is read as a fresh clone reads it.
	written, err := im.lastWriteBack()
	if err != nil {
		return err
	}
	standing := retypings{}
	if !written.IsZero() {
		standing, err = im.retypings(written, im.tip, false)
	}
	for id := range im.untyped {
		im.retyped[id] = standing[id]
	}
	return err
}

// retypings reads the commits of to that from lacks, but for the board's own. With added, a new file counts as an edit.
func (im *importer) retypings(from, to git.Hash, added bool) (retypings, error) {
	found := retypings{}
	err := im.clone.repo.Log(im.ctx, func(e git.Entry) bool {
		im.noteRetyped(found, e.Hash, added)
		return true
	}, "--ignore-missing", "--no-merges", "--topo-order", "--reverse", "--invert-grep", "--grep=^Action: ", to.String(), "^"+from.String(), "--")
	return found, err
}

func (im *importer) noteRetyped(found retypings, commit git.Hash, added bool) {
	changes, _ := im.clone.repo.Changed(commit) // what git cannot give has no edit to show
	for _, c := range changes {
		if c.Old.IsZero() && !added || c.New.IsZero() {
			continue
		}
		old, next := im.clone.readVersion(im.tx.Head(), c.Path, c.Old), im.clone.readVersion(im.tx.Head(), c.Path, c.New)
		if old.data == nil && !added || next.ID == "" || old.Status == next.Status {
			continue
		}
		states := found[next.ID]
		if len(states) == 0 || !sameRound(states[len(states)-1], filed(old.File)) {
			states = []task.Filed{filed(old.File)}
		}
		// An edit that takes the last one back leaves a file that has not changed.
		found[next.ID], im.unsettled[next.ID] = append(states, filed(next.File)), true
	}
}

func filed(f taskfile.File) task.Filed {
	return task.Filed{Status: f.Status, Marks: f.Marks, Reason: f.Reason}
}

// sameRound reports whether no write-back lies between two versions. A search and replace may have hit the marks' status.
func sameRound(a, b task.Filed) bool {
	a.Marks.Status = b.Marks.Status
	return a.Marks == b.Marks
}

// take removes a task's states, and gives them unless a write-back has answered them.
func (r retypings) take(id task.ID, last task.Filed) []task.Filed {
	states := r[id]
	delete(r, id)
	if slices.ContainsFunc(states, func(f task.Filed) bool { return !sameRound(f, last) }) {
		return nil
	}
	return states
}

// readState is task.Read of a file's state, after those that were typed on the way to it.
func (im *importer) readState(t task.Task, last task.Filed) (_ task.Task, request task.Marks) {
	states := im.retyped.take(t.ID, last)
	_, rewritten := im.untyped[t.ID]
	delete(im.untyped, t.ID)
	if rewritten && t.Seen.Status != "" {
		return task.ReadRewritten(t, append(states, last), im.tx.Facts)
	}
	if t.Seen.Status != "" && sameRound(t.Seen.Filed, last) && len(states) > 0 {
		states = states[1:]
	}
	return task.ReadAll(t, append(states, last), im.tx.Facts)
}
