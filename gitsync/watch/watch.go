// Package watch commits the edits that people save in the board's work tree. It decides nothing that only a person may.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
)

const (
	// rest is how long a file must lie unwritten before it is committed.
	rest = 500 * time.Millisecond
	// grace is how long a file must stay away before its task is deleted, which stops its run.
	grace = 3 * time.Second
	// slack lets the events of one save or rename, which come a moment apart, share a commit.
	slack = 100 * time.Millisecond
	// recheck is the pause while git is in the way. Its folder is never watched:
	// on macOS that would open the database's file, and drop SQLite's locks.
	recheck = time.Second
	// manyPaths is where asking git about all files gets cheaper than naming some.
	manyPaths = 32
)

// span is the time over which an edit was saved. Its start matters because
// the board's own write-backs rewrite an edited file, also after a run has ended.
type span struct{ first, last time.Time }

func (s span) with(other span) span {
	if s.last.IsZero() || !other.last.IsZero() && other.first.Before(s.first) {
		s.first = other.first
	}
	if other.last.After(s.last) {
		s.last = other.last
	}
	return s
}

// watcher knows which paths of the work tree were written, and when.
type watcher struct {
	*gitsync.Clone
	events *fsnotify.Watcher
	// folders belongs to listen.
	folders map[string]bool
	wake    chan struct{}

	mu sync.Mutex
	// written holds slash-separated paths of files and folders; "." is everything.
	written map[string]span
}

// Run commits, as git's user and until ctx ends, each saved edit of a task
// file that is valid, also one saved before it began. It logs once why it leaves an edit alone.
func Run(ctx context.Context, b *gitsync.Clone) error {
	repo, err := git.Open(b.Dir())
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch %s: %w", b.Dir(), err)
	}
	defer func() { _ = events.Close() }()
	w := &watcher{Clone: b, events: events, folders: map[string]bool{}, wake: make(chan struct{}, 1), written: map[string]span{}}
	if err := w.enter("."); err != nil {
		return err
	}
	w.touchUnseen()
	go w.listen()
	b.Log().Info("watching for saved edits")

	var left map[string]string
	var retry bool
	saved := map[string]span{}
	for w.await(ctx, retry) {
		paths := slices.AppendSeq(w.rested(saved), maps.Keys(left))
		if len(paths) == 0 {
			continue
		}
		s := saves{Clone: b, repo: repo, beingWritten: w.beingWritten, saved: saved, left: map[string]string{}}
		if err := s.commit(ctx, paths); err != nil && ctx.Err() == nil {
			s.left["."], s.retry = "saved edits wait: "+err.Error(), true
			// What was said of single files still holds.
			for name, why := range left {
				if _, again := s.left[name]; !again {
					s.left[name] = why
				}
			}
		} else {
			saved = map[string]span{}
			for name := range s.left {
				saved[name] = s.when(name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(s.left)) {
			if why := s.left[name]; why == "" {
				s.left[name] = left[name]
			} else if why != left[name] {
				b.Log().Warn(why)
			}
		}
		left, retry = s.left, s.retry
	}
	return nil
}

// await returns when a path has come to rest or a retry is due, and false when ctx ends.
func (w *watcher) await(ctx context.Context, retry bool) bool {
	var again <-chan time.Time
	if retry {
		again = time.After(recheck)
	}
	for {
		var due <-chan time.Time
		w.mu.Lock()
		if len(w.written) > 0 {
			oldest := slices.MinFunc(slices.Collect(maps.Values(w.written)), func(a, b span) int { return a.last.Compare(b.last) })
			due = time.After(rest - time.Since(oldest.last))
		}
		w.mu.Unlock()
		wake := w.wake
		if due != nil {
			wake = nil // no later write can be due sooner
		}
		select {
		case <-ctx.Done():
			return false
		case <-wake:
		case <-again:
			return true
		case <-due:
			return true
		}
	}
}

func (w *watcher) touch(name string) { w.touchSince(name, time.Now()) }

// touchUnseen stands for writes to any file, at any time until now.
func (w *watcher) touchUnseen() { w.touchSince(".", time.Time{}) }

func (w *watcher) touchSince(name string, first time.Time) {
	w.mu.Lock()
	w.written[name] = w.written[name].with(span{first, time.Now()})
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// rested takes out the paths that have come to rest, and adds their times to saved.
func (w *watcher) rested(saved map[string]span) (paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, at := range w.written {
		if time.Since(at.last) >= rest-slack {
			paths, saved[name] = append(paths, name), saved[name].with(at)
			delete(w.written, name)
		}
	}
	return paths
}

// beingWritten reports whether a file, or a folder above it, has been written and is yet to be looked at.
func (w *watcher) beingWritten(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ; ; name = path.Dir(name) {
		if _, found := w.written[name]; found || name == "." {
			return found
		}
	}
}

// enter watches a folder and those below it, except dot-folders, which hold no tasks.
func (w *watcher) enter(folder string) error {
	return fs.WalkDir(os.DirFS(w.Dir()), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // it is gone, or git cannot read it either
		}
		if name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		w.folders[name] = true
		if err := w.events.Add(filepath.Join(w.Dir(), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot watch %s: %w; the system's limit on watched or open files may be too low", filepath.Join(w.Dir(), name), err)
		}
		return nil
	})
}

// leave stops watching a folder that has moved or gone, whose watches would keep their old names.
func (w *watcher) leave(folder string) {
	for name := range w.folders {
		if name == folder || strings.HasPrefix(name, folder+"/") {
			_ = w.events.Remove(filepath.Join(w.Dir(), name))
			delete(w.folders, name)
		}
	}
}

func (w *watcher) listen() {
	for {
		var err error
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			err = w.note(event)
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			// Events were lost.
			err = w.enter(".")
			w.touchUnseen()
		}
		if err != nil && !errors.Is(err, fsnotify.ErrClosed) {
			w.Log().Warn(err.Error())
		}
	}
}

func (w *watcher) note(event fsnotify.Event) error {
	name, err := filepath.Rel(w.Dir(), event.Name)
	switch base := path.Base(name); {
	case err != nil, event.Op == fsnotify.Chmod:
		return nil
	case base == ".gitignore":
		w.touch(path.Dir(name))
		return nil
	case strings.HasPrefix(base, "."):
		return nil
	}
	isFolder := w.folders[name]
	if isFolder && event.Has(fsnotify.Remove|fsnotify.Rename) {
		w.leave(name)
	}
	if info, statErr := os.Lstat(event.Name); statErr == nil && info.IsDir() {
		isFolder, err = true, w.enter(name)
	}
	if isFolder || strings.EqualFold(path.Ext(name), ".md") {
		w.touch(name)
	}
	return err
}
