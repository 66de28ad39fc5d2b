package watch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// saves is one attempt to commit saved edits.
type saves struct {
	*gitsync.Clone
	repo         *git.Repo
	view         gitsync.View
	beingWritten func(path string) bool
	// saved says when the paths, which may be folders, were written since they were last as committed.
	saved map[string]span
	// files are to be committed; nil deletes.
	files map[string][]byte
	// added holds the files that the tip lacks, committed now or not.
	added map[string]bool
	// left says why a path is left alone, or "" if it only has to wait.
	left map[string]string
	// retry says that something may change without a write to a task file.
	retry bool
}

// commit looks at the paths, which may be folders.
func (s *saves) commit(ctx context.Context, paths []string) (err error) {
	s.view, err = s.Look(ctx)
	if err != nil {
		return err
	}
	if len(paths) > manyPaths {
		paths = nil
	}
	// Most writes are the board's own, and must not cost its writers the lock.
	edits, err := s.edits(ctx, paths)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(edits, func(e git.Edit) bool { return !e.Staged }) {
		for _, e := range edits {
			s.leaveStaged(e.Path)
		}
		return nil
	}
	if err := s.land(ctx); err != nil || len(s.files) == 0 {
		return err
	}
	// A new file gets its id, and a changed status its marks.
	_, err = s.Look(ctx)
	if err == nil {
		_ = s.WriteBack(ctx) // the next write or tick makes up for a failure
	}
	return err
}

func (s *saves) edits(ctx context.Context, paths []string) ([]git.Edit, error) {
	edits, err := s.repo.Edits(ctx, paths...)
	return slices.DeleteFunc(edits, func(e git.Edit) bool { return !s.view.Policy.IsTask(e.Path) }), err
}

func (s *saves) inTheWay() error {
	branch, _, err := s.repo.Head()
	if err != nil || branch != s.view.Branch {
		return cmp.Or(s.repo.Busy(s.view.Branch), err, fmt.Errorf("the board's branch is not checked out; `git switch %s` goes back to it", s.view.Branch))
	}
	return s.repo.Busy(s.view.Branch)
}

// land considers every edit, since the two halves of a rename must be seen together.
func (s *saves) land(ctx context.Context) error {
	unlock, err := s.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	s.view, err = s.Import(ctx)
	if err != nil {
		return err
	}
	if err := s.inTheWay(); err != nil {
		return err
	}
	if err := s.read(ctx); err != nil {
		return err
	}
	warnings, err := s.validate(ctx)
	if err != nil || len(s.files) == 0 {
		return err
	}
	message := s.message()
	next, err := s.repo.Build(s.view.Tip, []git.Commit{{Author: s.repo.User(ctx), At: s.Now(), Message: message, Files: s.files}})
	if err = cmp.Or(err, s.inTheWay()); err != nil {
		return err
	}
	// Nothing is merged beneath a later save: it was made on top of this one.
	if err := s.repo.Land(context.WithoutCancel(ctx), s.view.Branch, s.view.Tip, next, nil); err != nil {
		return err
	}
	subject, _, _ := strings.Cut(message, "\n")
	s.Log().Info("committed " + subject)
	for _, p := range warnings {
		if _, committed := s.files[p.Path]; committed {
			s.Log().Info(p.String())
		}
	}
	return nil
}

func (s *saves) leave(name, why string) {
	delete(s.files, name)
	s.left[name] = why
	if why != "" {
		s.left[name] = "not committed: " + why
	}
}

func (s *saves) leaveStaged(name string) {
	s.leave(name, name+" has staged changes; `git commit` them, or `git restore --staged` it")
	s.retry = true
}

func (s *saves) read(ctx context.Context) error {
	edits, err := s.edits(ctx, nil)
	if err != nil {
		return err
	}
	var present, deleted []string
	for _, e := range edits {
		info, err := os.Lstat(filepath.Join(s.Dir(), e.Path))
		switch {
		case e.Staged:
			s.leaveStaged(e.Path)
		case err != nil || info.IsDir():
			deleted = append(deleted, e.Path)
		case !info.Mode().IsRegular():
			s.leave(e.Path, e.Path+" is a symlink, and the board follows none; put the file itself here")
		case info.Size() > taskfile.MaxSize:
			s.leave(e.Path, e.Path+" is larger than 1 MiB; keep long text in a file of its own, and name that")
		default:
			present = append(present, e.Path)
		}
	}
	s.files, err = s.repo.AsAdded(ctx, s.view.Tip, present)
	if err != nil {
		return err
	}
	for _, name := range deleted {
		s.files[name] = nil
	}
	s.added = map[string]bool{}
	masker := s.Masker()
	for _, e := range edits {
		data, read := s.files[e.Path]
		old, err := s.repo.File(s.view.Tip, e.Path)
		if err != nil {
			return err
		}
		if old.IsZero() {
			s.added[e.Path] = true
		}
		// Only after the reading does this say that no write was under way.
		if read && s.beingWritten(e.Path) {
			s.leave(e.Path, "")
		} else if data == nil && old.IsZero() || data != nil && old == git.BlobHash(data) {
			delete(s.files, e.Path)
		} else if found := gitsync.Leaks(s.repo, masker, e.Path, old, data); found != nil {
			s.leave(e.Path, found[0].String())
		}
	}
	return nil
}

// committed gives the task that a path holds at the tip, or the zero Task.
func (s *saves) committed(name string) task.Task {
	if t, err := s.view.Get(name); err == nil && t.Path == name {
		return t
	}
	return task.Task{}
}

// validate leaves out files until the rest brings no fault.
func (s *saves) validate(ctx context.Context) (warnings task.Problems, err error) {
	for s.spareMoved(); len(s.files) > 0; s.spareMoved() {
		found, err := s.CheckFiles(ctx, s.files)
		if err != nil {
			return nil, err
		}
		before := len(s.files)
		faults := found.Problems.Faults()
		if faults != nil {
			for name, fault := range s.blame(faults) {
				s.leave(name, fault.String())
			}
			continue
		}
		if err := s.leaveGuarded(ctx, found); err != nil || len(s.files) == before {
			return found.Problems, err
		}
	}
	return nil, nil
}

// when gives the time over which a file was saved: now, if its event is yet to come.
func (s *saves) when(name string) (saved span) {
	for ; name != "."; name = path.Dir(name) {
		saved = saved.with(s.saved[name])
	}
	return cmp.Or(saved.with(s.saved["."]), span{time.Now(), time.Now()})
}

// spareMoved holds back the deletion of a task that may live on in a new file
// that is left out, or whose file may yet come back.
func (s *saves) spareMoved() {
	heirs, leftHeirs := map[string]bool{}, map[string]bool{}
	for name := range s.added {
		_, left := s.left[name]
		for _, word := range append(idWords(s.opening(name)), path.Base(name)) {
			heirs[word], leftHeirs[word] = true, leftHeirs[word] || left
		}
	}
	for name, data := range s.files {
		if data != nil {
			continue
		}
		switch base, id := path.Base(name), string(s.committed(name).ID); {
		case leftHeirs[base] || leftHeirs[id]:
			s.leave(name, "")
		case !heirs[base] && !heirs[id] && time.Since(s.when(name).last) < grace:
			s.leave(name, "")
			s.retry = true
		}
	}
}

// opening gives as much of a file as frontmatter can take up.
func (s *saves) opening(name string) string {
	file, err := os.OpenFile(filepath.Join(s.Dir(), name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return taskfile.Text(data)
}

func idWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
}

// blame finds the files to leave out for some faults. A fault between two
// files may be reported at either, so the likelier culprits go first: a
// deleted blocker before its dependant, and a copy before its original.
func (s *saves) blame(faults task.Problems) map[string]task.Problem {
	at, naming := map[string]task.Problem{}, map[string]task.Problem{}
	for _, p := range slices.Backward(faults) {
		at[p.Path] = p
		for _, word := range idWords(p.Cause) {
			naming[word] = p
		}
	}
	ranked := [5]map[string]task.Problem{{}, {}, {}, {}, {}}
	for name, data := range s.files {
		own, faulty := at[name]
		other, named := naming[string(s.committed(name).ID)]
		switch {
		case named && data == nil:
			ranked[0][name] = other
		case faulty && s.added[name]:
			ranked[1][name] = own
		case faulty:
			ranked[2][name] = own
		case named:
			ranked[3][name] = other
		default:
			ranked[4][name] = faults[0]
		}
	}
	return ranked[slices.IndexFunc(ranked[:], func(files map[string]task.Problem) bool { return len(files) > 0 })]
}

// message has no Action trailer: the commit is the person's, not the board's.
func (s *saves) message() string {
	subjects := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		was := s.committed(name)
		if data := s.files[name]; data != nil {
			file, _ := taskfile.Parse(name, data, s.view.Context())
			id := cmp.Or(string(file.ID), string(was.ID), name)
			subjects[id] = fmt.Sprintf("edit %s: %s", id, file.Spec.Title)
		} else if id := cmp.Or(string(was.ID), name); subjects[id] == "" {
			subjects[id] = fmt.Sprintf("delete %s: %s", id, was.Title)
		}
	}
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(subjects)) {
		lines = append(lines, task.OneLine(subjects[id], 140)+"\n")
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return fmt.Sprintf("edit %d tasks\n\n- %s", len(lines), strings.Join(lines, "- "))
}
