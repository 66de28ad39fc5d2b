package gitsync

import (
	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// recallLast gives a first import the files as of the newest write-back. A stale
// copy committed since then has yet to be repaired in git.
func (im *importer) recallLast() (err error) {
	im.since, err = im.lastWriteBack()
	if err != nil || im.since.IsZero() {
		return err
	}
	changes, err := im.clone.repo.Diff(im.since, im.tip)
	for _, c := range changes {
		if old := im.clone.readVersion(im.tx.Head(), c.Path, c.Old); old.revision > 0 {
			im.last[old.ID] = c
		}
	}
	return err
}

// lastWriteBack finds the board's own newest commit among the tip's first parents, or zero.
// It asks git: the index of commits follows the import, and a first import has none.
func (im *importer) lastWriteBack() (commit git.Hash, err error) {
	err = im.clone.repo.Log(im.ctx, func(e git.Entry) bool {
		commit = e.Hash
		return false
	}, "-1", "--first-parent", "--grep=^Action: ", im.tip.String(), "--")
	return commit, err
}

// restoreStale notices a file whose revision has gone back since last, its
// version at the previous import. It was made from a stale copy, and what changed
// since that copy was taken goes into the outbox again, unless git reverted it.
func (im *importer) restoreStale(id task.ID, last git.Change, p parsed) error {
	if im.since.IsZero() || last.Old.IsZero() || last.Old == p.New || im.rewound[id] {
		return nil
	}
	cl, tx := im.clone, im.tx
	// An old version that git has pruned, or that was too large, has no revision.
	old, _ := cl.repo.Blob(last.Old, taskfile.MaxSize)
	revision := taskfile.Revision(old)
	if revision == 0 {
		return nil
	}
	data, err := im.source.read(p.Path, p.New)
	if err != nil {
		return err
	}
	copied := taskfile.Revision(data)
	if copied >= revision {
		return nil
	}

	entry := store.Entry{
		Task: id, Op: "stale-" + p.New.String(), Actor: task.System(), At: tx.Facts.Now,
		Action: task.ActionReconcile, Title: p.file.Spec.Title, Revision: revision + 1,
	}
	reverted, err := cl.repo.Reverts(im.ctx, im.since, im.tip, p.Path)
	if err != nil {
		return err
	}
	if !reverted {
		base, err := im.versionAt(last.Path, copied)
		if err != nil {
			return err
		}
		if latest := cl.readVersion(tx.Head(), last.Path, last.Old); base.data != nil && latest.data != nil {
			setKeys(&entry, base.Spec, latest.Spec)
		}
	}
	return tx.Requeue([]store.Entry{entry})
}

// versionAt finds the newest version of a file that had the revision, if history has one.
func (im *importer) versionAt(path string, revision int) (committed, error) {
	blobs, err := im.clone.repo.Versions(im.ctx, im.since, path)
	for _, blob := range blobs {
		if v := im.clone.readVersion(im.tx.Head(), path, blob); v.data != nil && v.revision == revision {
			return v, nil
		}
	}
	return committed{}, err
}

// setKeys makes an entry change the keys in which two definitions differ.
func setKeys(e *store.Entry, before, after task.Spec) {
	keys := before.Diff(after)
	e.Before, e.Patch.Spec, e.Patch.Keys = task.Spec{}.With(before, keys...), task.Spec{}.With(after, keys...), keys
}
