package gitsync

import (
	"fmt"
	"path"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// batch is the outbox on its way into commits.
type batch struct {
	Head
	repo    *git.Repo
	entries []store.Entry
	// files holds each task's file as the entries so far have left it; nil if it has none.
	files map[task.ID]*draft
	// drafted holds the paths that those files have at the tip.
	drafted map[string]bool
	paths   paths
	// stuck holds the tasks whose files refuse a patch.
	stuck map[task.ID]error
	// waiting is why some entries stay behind.
	waiting error
}

type draft struct {
	path string
	data []byte
	// lastPage is the path of the task's newest page of older comments.
	lastPage string
}

// newBatch takes those of the entries that can be written, and their files, as of tx's import.
func newBatch(repo *git.Repo, tx *Tx, entries []store.Entry) (*batch, error) {
	b := &batch{Head: tx.Head(), repo: repo, files: map[task.ID]*draft{}, drafted: map[string]bool{}, paths: newPaths(repo, tx.Head().Tip), stuck: map[task.ID]error{}}
	for _, e := range entries {
		if _, known := b.files[e.Task]; !known {
			files, err := tx.FilesOf(e.Task)
			if err != nil {
				return nil, err
			}
			if len(files) > 1 || len(files) == 1 && files[0].Broken != nil {
				b.waiting = fmt.Errorf("%s is quarantined; mend it and commit", files[0].Path)
				continue
			}
			b.files[e.Task] = nil
			if len(files) == 1 {
				data, err := repo.Blob(files[0].Blob, taskfile.MaxSize)
				if err != nil {
					return nil, err
				}
				lastPage, err := tx.LastPage(e.Task)
				if err != nil {
					return nil, err
				}
				b.files[e.Task] = &draft{files[0].Path, data, lastPage}
				b.drafted[files[0].Path] = true
			}
		}
		b.entries = append(b.entries, e)
	}
	return b, nil
}

// plan makes one commit of each stretch of entries from the same operation
// and actor, and returns the entries that those commits settle.
func (b *batch) plan() (commits []git.Commit, seqs []int64) {
	for rest := b.entries; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Op == rest[0].Op && rest[n].Actor == rest[0].Actor && rest[n].Run == nil {
			n++
		}
		files := map[string][]byte{}
		var told []store.Entry
		for _, e := range rest[:n] {
			changed, err := b.add(e, files)
			if err != nil {
				b.stuck[e.Task], b.waiting = err, err
				continue
			}
			seqs = append(seqs, e.Seq)
			// A receipt is kept even when its task's file is gone.
			if changed || e.Run != nil && b.files[e.Task] == nil {
				told = append(told, e)
			}
		}
		if told != nil {
			commits = append(commits, git.Commit{Author: Author(told[0].Actor), At: told[0].At, Message: message(told), Files: files})
		}
		rest = rest[n:]
	}
	return commits, seqs
}

// add adds an entry's change to a commit's files.
func (b *batch) add(e store.Entry, files map[string][]byte) (changed bool, err error) {
	file := b.files[e.Task]
	switch {
	case b.stuck[e.Task] != nil:
		return false, b.stuck[e.Task]
	case e.Create != nil:
		if err := b.createInFormat(e.Create, files); err != nil {
			return false, err
		}
		file = &draft{path: b.paths.free(e.Path, e.Task), data: e.Create}
		b.files[e.Task], changed = file, true
	case file == nil:
		return false, nil
	case e.OwnKeys != nil:
		data := taskfile.RenameOwnKeys(file.data, e.OwnKeys...)
		file.data, changed = data, !slices.Equal(data, file.data)
	case e.Page != nil:
		return b.putPage(*e.Page, file, files)
	case e.Path != "" && path.Dir(e.Path) != path.Dir(file.path):
		// The move is given up if its way has been barred since.
		if b.paths.barred(e.Path) != nil {
			return false, nil
		}
		files[file.path] = nil
		file.path, changed = b.paths.free(e.Path, e.Task), true
	default:
		e.Patch.ID = e.Task
		format := b.Policy.Format
		data, pages, err := b.patchInFormat(*file, e, files)
		if err != nil {
			return false, fmt.Errorf("cannot write %s: %w", file.path, err)
		}
		for _, page := range pages {
			files[page.Path], file.lastPage = page.Data, page.Path
		}
		file.data, changed = data, !slices.Equal(data, file.data) || format != b.Policy.Format
	}
	if changed {
		files[file.path] = file.data
	}
	return changed, nil
}

// patch applies an entry to a file, whose revision rises if its definition changes.
func (b *batch) patch(file draft, e store.Entry, c taskfile.Context) ([]byte, []taskfile.Page, error) {
	revision, plain := taskfile.Revision(file.data), file.data
	revised := len(e.Patch.Keys) > 0 || max(revision, e.Revision) > 0
	if revised {
		plain = taskfile.WithRevision(file.data, 0)
	}
	patched, pages, err := taskfile.Apply(plain, e.Patch, c, file.lastPage)
	if err == nil && pages != nil {
		err = b.roomFor(pages[0])
	}
	if err != nil || !revised {
		return patched, pages, err
	}
	if len(e.Patch.Keys) > 0 && !slices.Equal(patched, plain) {
		revision++
	}
	return taskfile.WithRevision(patched, max(revision, e.Revision)), pages, nil
}

// noteLanding notes which commit carries the entries, and keeps the inbox true about files that refuse a patch.
func (b *batch) noteLanding(tx *store.Tx, seqs []int64, commit git.Hash) error {
	for id := range b.files {
		if _, err := tx.SetAlert(store.AlertOf(task.NeedsFile, string(id), id, b.stuck[id])); err != nil {
			return err
		}
	}
	return tx.SetLanding(seqs, commit.String())
}

// Author is an actor as git knows it.
func Author(a task.Actor) git.Person { return git.Person{Name: a.Name, Email: a.Address()} }
