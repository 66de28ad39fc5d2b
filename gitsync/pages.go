package gitsync

import (
	"errors"
	"fmt"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// pages imports the changed pages of older comments. It comes before the task
// files, so that a comment which has left its file does not count as lacking.
func (im *importer) pages(changes []git.Change) error {
	for _, c := range changes {
		id := taskfile.PageOf(c.Path)
		if id == "" || c.Symlink {
			continue
		}
		im.unsettled[id] = true
		if err := im.shown.remember(id); err != nil {
			return err
		}
		take := im.readPage
		if c.New.IsZero() {
			take = im.restorePage
		}
		if err := take(id, c); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) readPage(id task.ID, c git.Change) error {
	data, err := im.clone.repo.Blob(c.New, taskfile.MaxPage)
	if errors.Is(err, git.ErrTooLarge) {
		return nil // the board writes no such page
	}
	if err != nil {
		return err
	}
	if err := im.tx.SaveFile(store.File{Path: c.Path, Blob: c.New}); err != nil {
		return err
	}
	return im.tx.SavePage(id, c.Path, taskfile.ParsePage(data))
}

// restorePage brings back a deleted page, as for any comment that git has
// lost, unless it was purged from the history too.
func (im *importer) restorePage(id task.ID, c git.Change) error {
	data, err := im.clone.repo.Blob(c.Old, taskfile.MaxPage)
	if errors.Is(err, plumbing.ErrObjectNotFound) || errors.Is(err, git.ErrTooLarge) {
		return im.tx.SavePage(id, c.Path, nil)
	}
	if err != nil {
		return err
	}
	t, err := im.tx.Find(id)
	if err != nil {
		return err
	}
	return im.tx.Enqueue(store.Entry{Task: id, Actor: task.System(), Action: task.ActionReconcile, Title: t.Title, Page: &taskfile.Page{Path: c.Path, Data: data}})
}

// putPage adds a restored page to a commit's files, unless it has come back by itself.
func (b *batch) putPage(page taskfile.Page, file *draft, files map[string][]byte) (changed bool, err error) {
	blob, err := b.repo.File(b.Tip, page.Path)
	if err != nil || !blob.IsZero() {
		return false, err
	}
	if err := b.roomFor(page); err != nil {
		return false, err
	}
	files[page.Path], file.lastPage = page.Data, max(file.lastPage, page.Path)
	return true, nil
}

// roomFor refuses a page whose folder cannot be made, so that only its own task waits.
func (b *batch) roomFor(page taskfile.Page) error {
	if err := b.paths.barred(page.Path); err != nil {
		return fmt.Errorf("older comments belong in %s: %w", path.Dir(page.Path), err)
	}
	return nil
}
