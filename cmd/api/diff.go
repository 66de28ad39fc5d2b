package api

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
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
	// Page picks some of the files, for a page. The others are not read.
	Page Paging `json:"-"`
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
	// Total counts the files on all pages. Added and Deleted are only those of Files.
	Total int `json:"-"`
}

// DiffFile is one file's part of a change.
type DiffFile struct {
	repo.FileStat
	Patch string `json:"patch,omitzero"`
	// Cut says that the patch was too long to give whole.
	Cut bool `json:"cut,omitzero"`
}

// Label gives the file's path, after its old one and an arrow if it was renamed.
// It quotes a path that could pass for two lines, or for another path.
func (f DiffFile) Label(arrow string) string {
	shown := func(path string) string {
		if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
			return strconv.Quote(path)
		}
		return path
	}
	if f.OldPath == "" {
		return shown(f.Path)
	}
	return shown(f.OldPath) + " " + arrow + " " + shown(f.Path)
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
	files, err := code.Files(ctx, change)
	if err != nil {
		return Diff{}, err
	}
	d.Total = len(files)
	if q.File != "" {
		at := slices.IndexFunc(files, func(f repo.FileStat) bool { return masker.Mask(f.Path) == q.File })
		if at < 0 {
			return Diff{}, task.NotFound("the change of %s has no file %q", t.ID, q.File)
		}
		q.Page = Paging{Limit: 1, Offset: at}
	}
	files = Page(files, q.Page.Limit, q.Page.Offset)
	kept, take := newPatches(len(files)), func(int, string) {}
	if !q.Stat {
		take = kept.add
	}
	if err := code.ReadPatches(ctx, change, files, take); err != nil {
		return Diff{}, err
	}
	for i, f := range files {
		f.Path, f.OldPath = masker.Mask(f.Path), masker.Mask(f.OldPath)
		d.Files = append(d.Files, DiffFile{f, masker.Mask(kept.texts[i].String()), kept.cut[i]})
		d.Added, d.Deleted = d.Added+f.Added, d.Deleted+f.Deleted
	}
	return d, nil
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

// patches keeps as many whole lines of each file's patch as the limits allow, so that no secret is cut in two.
type patches struct {
	texts []strings.Builder
	cut   []bool
	// most is the limit for one file, and left what remains of that for all.
	most, left int
}

func newPatches(files int) *patches {
	p := &patches{make([]strings.Builder, files), make([]bool, files), maxFilePatch, maxPatch}
	if files == 1 {
		p.most = maxPatch
	}
	return p
}

func (p *patches) add(file int, line string) {
	p.cut[file] = p.cut[file] || len(line) > min(p.left, p.most-p.texts[file].Len())
	if !p.cut[file] {
		p.texts[file].WriteString(line)
		p.left -= len(line)
	}
}

// codeOf opens a task's repository, and gives a masker that also knows the secrets of its copied files.
func (b *Board) codeOf(ctx context.Context, t task.Task) (*repo.Repo, secret.Masker, error) {
	local, err := b.clone.Local()
	if err != nil {
		return nil, secret.Masker{}, err
	}
	r, known := local.Repos[t.WorkIn]
	if !known {
		return nil, secret.Masker{}, task.NotFound("%s works in %s, and this clone has no such repository", t.ID, t.WorkIn)
	}
	code, err := repo.Open(ctx, repo.Options{Name: t.WorkIn, Dir: r.Path, Target: r.Branch, Copy: r.Copy, Push: r.Push, Clone: local.Clone})
	if err != nil {
		return nil, secret.Masker{}, err
	}
	copied, err := code.Secrets(ctx)
	return code, local.Masker(append(os.Environ(), copied...)), err
}
