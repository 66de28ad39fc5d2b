package api

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"taskboard/gitsync/repo"
	"taskboard/store/secret"
	"taskboard/store/task"
)

// The most bytes of patch in one answer, and for one file among others.
const (
	maxPatch     = 16 << 20
	maxFilePatch = 1 << 20
)

// DiffQuery asks for a task's change to its repository.
type DiffQuery struct {
	ID string `json:"id"`
	// Stat leaves out the patches, and File all files but the one with that path.
	Stat bool   `json:"stat,omitzero"`
	File string `json:"file,omitzero"`
}

// DiffState says how far a change has come.
type DiffState string

// The states.
const (
	// DiffDraft has not passed the tests, and includes edits that are not committed.
	DiffDraft DiffState = "draft"
	// DiffWaiting waits for review or to land.
	DiffWaiting DiffState = "waiting"
	DiffLanded  DiffState = "landed"
)

// Diff is a task's change, with secrets masked.
type Diff struct {
	ID     task.ID   `json:"id"`
	Repo   string    `json:"repo"`
	Branch string    `json:"branch"`
	State  DiffState `json:"state"`
	// Commit is the one that waits, or that landed.
	Commit string `json:"commit,omitzero"`
	// Version is the task's. An approval that gives it allows this change or nothing.
	Version string     `json:"version"`
	Added   int        `json:"added"`
	Deleted int        `json:"deleted"`
	Files   []DiffFile `json:"files"`
}

// DiffFile is one file's part of a change.
type DiffFile struct {
	repo.FileStat
	Patch string `json:"patch,omitzero"`
	// Cut says that the patch was too long to give whole.
	Cut bool `json:"cut,omitzero"`
}

// Diff gives the work that waits, or else what the task has changed so far, or else what it landed.
func (b *Board) Diff(ctx context.Context, q DiffQuery) (Diff, error) {
	t, err := queryTask(ctx, b, q.ID, func(_ View, t task.Task) (task.Task, error) { return t, nil })
	if err != nil {
		return Diff{}, err
	}
	return b.diffOf(ctx, t, q)
}

func (b *Board) diffOf(ctx context.Context, t task.Task, q DiffQuery) (Diff, error) {
	if !t.InRepo() {
		return Diff{}, task.NotFound("%s has no `work_in`, so it has no change to show", t.ID)
	}
	code, masker, err := b.codeOf(ctx, t)
	if err != nil {
		return Diff{}, err
	}
	d := Diff{ID: t.ID, Repo: t.WorkIn, Branch: code.Target, Version: t.Version(), Files: []DiffFile{}}
	change, err := d.choose(ctx, code, t)
	if err != nil {
		return Diff{}, err
	}
	stats, err := code.Stat(ctx, change)
	if err != nil {
		return Diff{}, err
	}
	var paths []string
	for _, stat := range stats {
		if q.File != "" && q.File != masker.Mask(stat.Path) {
			continue
		}
		if q.File != "" {
			paths = slices.DeleteFunc([]string{stat.Path, stat.OldPath}, func(path string) bool { return path == "" })
		}
		stat.Path, stat.OldPath = masker.Mask(stat.Path), masker.Mask(stat.OldPath)
		d.Files, d.Added, d.Deleted = append(d.Files, DiffFile{FileStat: stat}), d.Added+stat.Added, d.Deleted+stat.Deleted
	}
	if q.File != "" && len(d.Files) == 0 {
		return Diff{}, task.NotFound("the change of %s has no file %q", t.ID, q.File)
	}
	if q.Stat || len(d.Files) == 0 {
		return d, nil
	}
	return d, d.addPatches(masker, func(w io.Writer) error { return code.Diff(ctx, w, change, paths...) })
}

// choose finds the change to show, and notes its state and commit.
func (d *Diff) choose(ctx context.Context, code *repo.Repo, t task.Task) (repo.Change, error) {
	m := t.Marks
	if m.HasWork() {
		if m.Work.Clone != code.Clone {
			return repo.Change{}, task.NotFound("the work of %s is in another clone, %s, and its change can be shown only there", t.ID, m.Work.Clone)
		}
		d.State, d.Commit = DiffWaiting, m.Work.Commit
		return code.ToLand(ctx, string(t.ID), m.Work.Commit)
	}
	if m.Status != task.Done || m.Landed == "" {
		change, err := code.Preview(ctx, string(t.ID))
		if !errors.Is(err, repo.ErrNoWork) {
			d.State = DiffDraft
			return change, err
		}
	}
	if m.Landed == "" {
		return repo.Change{}, task.NotFound("%s has no change in this clone's %s: it is %s", t.ID, t.WorkIn, t.Status())
	}
	has, err := code.Has(ctx, m.Landed)
	if err == nil && !has {
		err = task.NotFound("%s landed as %s, which %s does not have; fetch it there", t.ID, m.Landed, code.Dir)
	}
	d.State, d.Commit = DiffLanded, m.Landed
	return repo.ChangeIn(m.Landed), err
}

// addPatches deals a patch out to the files, which are in its order.
func (d *Diff) addPatches(m secret.Masker, write func(io.Writer) error) error {
	from, to := io.Pipe()
	go func() {
		masked := m.Writer(to)
		err := write(masked)
		to.CloseWithError(errors.Join(err, masked.Flush()))
	}()
	most := maxFilePatch
	if len(d.Files) == 1 {
		most = maxPatch
	}
	patches, left := make([]strings.Builder, len(d.Files)), maxPatch
	lines, i, header := bufio.NewReader(from), -1, ""
	for {
		line, err := lines.ReadString('\n')
		// A file that becomes a link has two parts, under the same header.
		if strings.HasPrefix(line, "diff --git ") && line != header {
			i, header = min(i+1, len(d.Files)-1), line
		}
		if i >= 0 && (d.Files[i].Cut || len(line) > min(left, most-patches[i].Len())) {
			d.Files[i].Cut = true
		} else if i >= 0 {
			patches[i].WriteString(line)
			left -= len(line)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	for i := range d.Files {
		d.Files[i].Patch = patches[i].String()
	}
	return nil
}
