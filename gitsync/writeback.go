package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// attempts is how often a write-back starts again because the branch moved.
const attempts = 8

// WriteBack passes on what the outbox holds. Its error says why something is still pending.
func (cl *Clone) WriteBack(ctx context.Context) error {
	// An interrupt must not cut a landing short: finishing takes less time than recovering.
	ctx = context.WithoutCancel(ctx)
	_ = cl.tellArbiter(ctx) // the next claim or tick tries again, and says what is wrong
	commit := func() error { return cl.commitOutbox(ctx) }
	err := cl.Recover(ctx, commit(), commit)
	if err != nil && cl.diskIsFull() {
		return fmt.Errorf("the disk is full: %w", err)
	}
	return err
}

// diskIsFull reports whether too little is left for a write-back. Git does not always say why it could not write.
func (cl *Clone) diskIsFull() bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(cl.repo.CommonDir, &disk) == nil && disk.Bavail < 64
}

// commitOutbox commits the outbox. When writers queue up, the first commits the
// entries of all. An error says why something is still pending; it loses nothing.
func (cl *Clone) commitOutbox(ctx context.Context) error {
	_, newest, err := cl.store.Read().OutboxSpan()
	if err != nil || newest == 0 {
		return err
	}
	proc.Step("writeback.queued")
	unlock, err := cl.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if oldest, _, err := cl.store.Read().OutboxSpan(); err != nil || oldest == 0 || oldest > newest {
		return err
	}
	cl.repo.Yield(ctx)
	return cl.flush(ctx)
}

// flush is Flush for a caller that holds the repository's lock.
func (cl *Clone) flush(ctx context.Context) (err error) {
	for range attempts {
		err = cl.writeBack(ctx)
		if !errors.Is(err, git.ErrMoved) {
			break
		}
	}
	return err
}

func (cl *Clone) writeBack(ctx context.Context) error {
	var b batch
	if err := cl.Write(ctx, func(tx *Tx) error { return b.read(cl.repo, tx) }); err != nil {
		return err
	}
	if len(b.entries) == 0 {
		return b.waiting
	}
	if err := cl.repo.Busy(b.Branch); err != nil {
		if b.entries[0].Actor != b.entries[len(b.entries)-1].Actor {
			cl.repo.NoteHeldUp()
		}
		return err
	}
	commits, seqs := b.plan()
	next := b.Tip
	if len(commits) > 0 {
		var err error
		next, err = cl.repo.Build(b.Tip, commits)
		if err != nil {
			return err
		}
	}
	proc.Step("writeback.built")
	if err := cl.Note(func(tx *store.Tx) error { return b.noteLanding(tx, seqs, next) }); err != nil {
		return err
	}
	proc.Step("writeback.boarded")
	if next != b.Tip {
		if err := cl.Land(ctx, b.Head, next); err != nil {
			return err
		}
	}
	proc.Step("writeback.landed")
	err := cl.Write(ctx, func(tx *Tx) error {
		meta, err := tx.Meta()
		if err != nil || meta[store.Receipts] != b.Tip.String() {
			return err
		}
		return tx.SetMeta(store.Receipts, next.String())
	})
	return cmp.Or(err, b.waiting)
}

// Land moves the board's branch from head's tip to next, beneath any
// uncommitted edits. The caller holds the repository's lock.
func (cl *Clone) Land(ctx context.Context, head Head, next git.Hash) error {
	return cl.repo.Land(ctx, head.Branch, head.Tip, next, func(path string, base, board, person []byte) ([]byte, bool) {
		merged, conflicts := Merge(ctx, cl.repo, head, path, base, person, board)
		return merged, len(conflicts) == 0
	})
}

// Merge merges two versions of a path: a task key by key, anything else line by line.
func Merge(ctx context.Context, repo *git.Repo, head Head, path string, base, ours, theirs []byte) (merged []byte, conflicts []string) {
	text := textMerge(ctx, repo)
	if head.Policy.IsTask(path) {
		return taskfile.MergeRevised(base, ours, theirs, head.Context(), text)
	}
	merged, clean := text(base, ours, theirs)
	if !clean {
		conflicts = []string{"text"}
	}
	return merged, conflicts
}

// batch is the outbox on its way into commits.
type batch struct {
	Head
	repo    *git.Repo
	entries []store.Entry
	// files holds each task's file as the entries so far have left it; nil if it has none.
	files map[task.ID]*draft
	// drafted holds the paths that those files have at the tip.
	drafted map[string]bool
	// taken holds the paths that this batch has made.
	taken map[string]bool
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

// read takes the entries that can be written, and their files, as of one import.
func (b *batch) read(repo *git.Repo, tx *Tx) error {
	entries, err := tx.Outbox()
	if err != nil {
		return err
	}
	return b.take(repo, tx, entries)
}

func (b *batch) take(repo *git.Repo, tx *Tx, entries []store.Entry) error {
	*b = batch{Head: tx.Head(), repo: repo, files: map[task.ID]*draft{}, drafted: map[string]bool{}, taken: map[string]bool{}, stuck: map[task.ID]error{}}
	for _, e := range entries {
		if _, known := b.files[e.Task]; !known {
			files, err := tx.FilesOf(e.Task)
			if err != nil {
				return err
			}
			if len(files) > 1 || len(files) == 1 && files[0].Broken != nil {
				b.waiting = fmt.Errorf("%s is quarantined; mend it and commit", files[0].Path)
				continue
			}
			b.files[e.Task] = nil
			if len(files) == 1 {
				data, err := repo.Blob(files[0].Blob, taskfile.MaxSize)
				if err != nil {
					return err
				}
				lastPage, err := tx.LastPage(e.Task)
				if err != nil {
					return err
				}
				b.files[e.Task] = &draft{files[0].Path, data, lastPage}
				b.drafted[files[0].Path] = true
			}
		}
		b.entries = append(b.entries, e)
	}
	return nil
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
			commits = append(commits, git.Commit{Author: author(told[0].Actor), At: told[0].At, Message: message(told), Files: files})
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
		file = &draft{path: b.free(e.Path, e.Task), data: e.Create}
		b.files[e.Task], changed = file, true
	case file == nil:
		return false, nil
	case e.Page != nil:
		return b.putPage(*e.Page, file, files)
	case e.Path != "" && path.Dir(e.Path) != path.Dir(file.path):
		files[file.path] = nil
		file.path, changed = b.free(e.Path, e.Task), true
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
func patch(file draft, e store.Entry, c taskfile.Context) ([]byte, []taskfile.Page, error) {
	revision := taskfile.Revision(file.data)
	if len(e.Patch.Keys) == 0 && max(revision, e.Revision) == 0 {
		return taskfile.ApplyAndPage(file.data, e.Patch, c, file.lastPage)
	}
	plain := taskfile.WithRevision(file.data, 0)
	patched, pages, err := taskfile.ApplyAndPage(plain, e.Patch, c, file.lastPage)
	if err != nil {
		return nil, nil, err
	}
	if len(e.Patch.Keys) > 0 && !slices.Equal(patched, plain) {
		revision++
	}
	return taskfile.WithRevision(patched, max(revision, e.Revision)), pages, nil
}

// free gives the wanted path or, if that is taken, one like it.
func (b *batch) free(wanted string, id task.ID) string {
	name := wanted
	for n := 0; ; n++ {
		if blob, _ := b.repo.File(b.Tip, name); blob.IsZero() && !b.taken[strings.ToLower(name)] {
			b.taken[strings.ToLower(name)] = true
			return name
		}
		name = otherName(wanted, id, n)
	}
}

// otherName is the nth choice of path for a task whose first is taken.
func otherName(wanted string, id task.ID, n int) string {
	return strings.TrimSuffix(wanted, path.Ext(wanted)) + "-" + task.Digest(string(id), fmt.Sprint(n))[:6] + ".md"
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

// author is an actor as git knows it.
func author(a task.Actor) git.Person { return git.Person{Name: a.Name, Email: a.Address()} }
