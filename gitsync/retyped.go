package gitsync

import (
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// A status that is typed into a file starts a round, and each further one before
// a write-back starts another. All clones must count the same rounds, or a run made
// in a lower one would be owed again. So an import that spans several commits
// reads the statuses in between, as did the clone that imported them one by one.

// recallRetyped finds them, in the commits that the board has not made.
func (im *importer) recallRetyped() error {
	if im.tip.IsZero() || im.since.IsZero() || im.since == im.tip || im.written {
		return nil
	}
	repo := im.clone.repo
	parent, err := repo.Parent(im.tip)
	if err != nil || parent == im.since && im.added == nil {
		return err
	}
	var commits []git.Hash
	err = repo.Log(im.ctx, func(e git.Entry) bool {
		commits = append(commits, e.Hash)
		return true
	}, "--ignore-missing", "--no-merges", "--topo-order", "--reverse", "--invert-grep", "--grep=^Action: ", im.tip.String(), "^"+im.since.String(), "--")
	if err != nil {
		return err
	}
	im.retyped = map[task.ID][]task.Filed{}
	for _, commit := range commits {
		im.noteRetyped(commit)
	}
	if len(im.retyped) == 0 {
		return nil
	}
	kept, err := repo.Contains(im.ctx, im.tip, im.since)
	im.rewritten = !kept
	return err
}

// noteRetyped adds the statuses that one commit has changed.
func (im *importer) noteRetyped(commit git.Hash) {
	changes, _ := im.clone.repo.Changed(commit) // the oldest commit of a shallow clone has none to show
	for _, c := range changes {
		if c.Old.IsZero() || c.New.IsZero() {
			continue
		}
		old, next := im.clone.readVersion(im.tx.Head(), c.Path, c.Old), im.clone.readVersion(im.tx.Head(), c.Path, c.New)
		if old.data == nil || next.data == nil || old.Status == next.Status {
			continue
		}
		id := next.ID
		if id == "" {
			continue
		}
		states := im.retyped[id]
		if len(states) == 0 || !sameRound(states[len(states)-1], filed(old.File)) {
			states = []task.Filed{filed(old.File)}
		}
		// An edit that takes the last one back leaves a file that has not changed.
		im.retyped[id], im.unsettled[id] = append(states, filed(next.File)), true
	}
}

// sameRound reports whether no write-back lies between two versions. A search and replace may have hit the marks' status.
func sameRound(a, b task.Filed) bool {
	a.Marks.Status = b.Marks.Status
	return a.Marks == b.Marks
}

// readState is task.Read of a file's state, after those that were typed on the way to it.
func (im *importer) readState(t task.Task, last task.Filed) (_ task.Task, request task.Marks) {
	states := im.retyped[t.ID]
	delete(im.retyped, t.ID)
	known := t.Seen.Status != "" && sameRound(t.Seen.Filed, last)
	switch {
	case slices.ContainsFunc(states, func(f task.Filed) bool { return !sameRound(f, last) }):
		states = nil // a write-back has answered them
	case known && im.rewritten && t.Seen.Round > t.Seen.Marks.Round:
		states = nil // a rebase brings the edits that were counted here again
	case known && len(states) > 0:
		states = states[1:]
	}
	for _, state := range append(states, last) {
		var asked task.Marks
		t, asked = task.Read(t, state, im.tx.Facts)
		if asked != (task.Marks{}) {
			request = asked
		}
	}
	return t, request
}

func filed(f taskfile.File) task.Filed {
	return task.Filed{Status: f.Status, Marks: f.Marks, Reason: f.Reason}
}
