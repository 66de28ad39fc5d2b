package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// MergeEdit applies the change from base to board beneath a person's edit of base.
// All three are as git stores them. It returns false where the two overlap.
type MergeEdit func(path string, base, board, person []byte) (merged []byte, ok bool)

// A plan is all that a landing changes in a work tree, and enough to undo it.
type plan struct {
	Index []indexSwap
	Files [][]fileSwap
	Whole bool // a file that cannot be swapped fails the landing
}

func (p plan) empty() bool { return len(p.Index)+len(p.Files) == 0 }

func (p plan) reversed() (back plan) {
	for _, s := range p.Index {
		back.Index = append(back.Index, indexSwap{s.Path, s.To, s.From})
	}
	for _, group := range slices.Backward(p.Files) {
		var swaps []fileSwap
		for _, s := range slices.Backward(group) {
			swaps = append(swaps, fileSwap{s.Path, s.To, s.From})
		}
		back.Files = append(back.Files, swaps)
	}
	return back
}

// A site is one path that a landing touches.
type site struct {
	difference
	entry     indexEntry
	file      workFile
	work      version // file as git would store it
	converted bool    // file is not byte for byte its blob, or is yet to be created
	movedFrom *site   // where the edits that this site takes over were made

	nextEntry indexEntry
	nextWork  version
	nextFile  workFile
}

type planner struct {
	repo *Repo
	in   checkout
	old  Hash // the commit that is checked out
	manner
	sites  []*site
	merged *batch // made on first use
	err    error  // the first failure to read a blob
}

// run looks at the index and the files, and changes neither.
func (p *planner) run(ctx context.Context, changes []difference) (plan, error) {
	index, err := p.survey(ctx, changes)
	if err != nil {
		return plan{}, err
	}
	if err := p.storeEdits(ctx); err != nil {
		return plan{}, err
	}
	leftOut := sync.OnceValue(func() func(string) bool { return p.in.sparseRule(ctx) })
	recent := sync.OnceValue(p.in.recentlyLanded)
	for _, s := range p.sites {
		s.nextEntry = s.entry
		// A stale entry that Restage has not yet seen must not pass for a staged edit.
		if s.entry.Version != s.Old {
			if l := recent()[s.Path]; l.outdates(s.entry, s.Old.blob(), s.file.hash()) {
				s.nextEntry = l.entry
			}
		}
		s.nextEntry.Version, _ = p.carry(s.difference, s.nextEntry.Version)
		s.nextWork = s.work
		if p.mergeEdit != nil || p.whole {
			s.nextWork, _ = p.carry(s.difference, s.work)
		}
		if s.Old.none() && s.entry.Version.none() && !s.file.Present && leftOut()(s.Path) {
			s.nextEntry.Skip, s.nextWork = true, version{}
		}
	}
	if p.mergeEdit != nil {
		p.followMoves()
	}
	p.spareStaged(index)
	if err := p.flush(); err != nil {
		return plan{}, err
	}
	if p.whole {
		if err := p.requireWhole(); err != nil {
			return plan{}, err
		}
	}
	if err := p.render(ctx); err != nil {
		return plan{}, err
	}
	return p.plan(), nil
}

func (p *planner) survey(ctx context.Context, changes []difference) (map[string]indexEntry, error) {
	var paths []string
	deleted := map[string]string{}
	for _, d := range changes {
		paths = append(paths, d.Path)
		if d.New.none() {
			deleted[strings.ToLower(d.Path)] = d.Path
		}
		for dir := range parents(d.Path) {
			if info, err := os.Lstat(filepath.Join(p.in.dir, dir)); d.Old.none() && (err != nil || !info.IsDir()) {
				paths = append(paths, dir)
			}
		}
	}
	index, err := readIndex(ctx, p.in.dir, p.in.index(), paths)
	if err != nil {
		return nil, err
	}
	whole := sync.OnceValues(func() (map[string]indexEntry, error) { return readIndex(ctx, p.in.dir, p.in.index(), nil) })
	for _, d := range changes {
		s := &site{difference: d, entry: index[d.Path]}
		if !p.whole && s.entry.Version.none() && d.Old.regular() && d.New.regular() && !exists(filepath.Join(p.in.dir, d.Path)) {
			entries, err := whole()
			if err != nil {
				return nil, err
			}
			if to := p.renamed(d, entries, changes); to != "" {
				d.Path = to
				s = &site{difference: d, entry: entries[to]}
			}
		}
		if s.entry.Unmerged {
			return nil, fmt.Errorf("%w: %q has a conflict; resolve it and run `git add`", ErrBusy, d.Path)
		}
		s.file, err = p.in.readFile(d.Path)
		if err != nil {
			return nil, err
		}
		// Where case is ignored, the file of a rename from a.md to A.md is not in its own way.
		if twin, ok := deleted[strings.ToLower(d.Path)]; ok && d.Old.none() &&
			sameFile(filepath.Join(p.in.dir, twin), filepath.Join(p.in.dir, d.Path)) {
			s.file = workFile{}
		}
		s.work, s.converted = version{Hash: s.file.hash()}, !s.file.Present
		switch {
		case s.file.symlink():
			s.work.Mode = filemode.Symlink
		case s.file.Present && d.Old.regular():
			s.work.Mode = d.Old.Mode
		case s.file.Present:
			s.work.Mode = filemode.Regular
		}
		p.sites = append(p.sites, s)
	}
	return index, nil
}

// renamed gives the path to which the person has staged a move of d's file, if
// that is beyond doubt. Left behind, the change would be undone by their commit.
func (p *planner) renamed(d difference, index map[string]indexEntry, changes []difference) (to string) {
	for path, entry := range index {
		if entry.Version != d.Old {
			continue
		}
		committed, err := p.repo.File(p.old, path)
		if to != "" || err != nil || !committed.IsZero() {
			return ""
		}
		to = path
	}
	if slices.ContainsFunc(changes, func(other difference) bool { return other.Path == to || other.Old == d.Old && other.Path != d.Path }) {
		return ""
	}
	return to
}

// storeEdits finds the blob of each file that is not simply a version git has already.
func (p *planner) storeEdits(ctx context.Context) error {
	var edited []*site
	var paths []string
	for _, s := range p.sites {
		if !s.work.regular() || !s.Old.regular() || s.work.Hash == s.Old.Hash || s.work.Hash == s.entry.Version.Hash {
			continue
		}
		// Git converts no line ends in a file that was committed with CRLF.
		if bytes.Contains(p.blob(s.Old.Hash), []byte("\r\n")) {
			p.add(s.file.Data)
			continue
		}
		edited, paths = append(edited, s), append(paths, s.Path)
	}
	hashes, err := p.in.toBlobs(ctx, paths)
	if err != nil {
		return fmt.Errorf("%w: an edited file could not be read: %w", ErrBusy, err)
	}
	for i, s := range edited {
		s.converted, s.work.Hash = hashes[i] != s.work.Hash, hashes[i]
	}
	return p.flush()
}

// carry returns what the person's version becomes under the change d, or that
// version and false if it has to be left alone.
func (p *planner) carry(d difference, person version) (version, bool) {
	switch {
	case person == d.Old || person == d.New:
		return d.New, true
	case !person.regular() || !d.Old.regular() || !d.New.regular():
		return person, false
	}
	next := d.New
	if person.Mode != d.Old.Mode {
		next.Mode = person.Mode
	}
	switch {
	case d.Old.Hash == d.New.Hash:
		next.Hash = person.Hash
	case person.Hash != d.Old.Hash && person.Hash != d.New.Hash:
		base, board, edited := p.blob(d.Old.Hash), p.blob(d.New.Hash), p.blob(person.Hash)
		if p.err != nil || p.mergeEdit == nil {
			return person, false
		}
		merged, ok := p.mergeEdit(d.Path, base, board, edited)
		if !ok {
			return person, false
		}
		next.Hash = p.add(merged)
	}
	return next, true
}

func (p *planner) blob(h Hash) []byte {
	data, err := p.repo.Blob(h, anySize)
	if p.err == nil {
		p.err = err
	}
	return data
}

func (p *planner) add(data []byte) Hash {
	if p.merged == nil {
		p.merged = p.repo.newBatch()
	}
	return p.merged.add(plumbing.BlobObject, data)
}

// flush writes what add was given, and reports the first failure so far.
func (p *planner) flush() error {
	if p.err == nil && p.merged != nil {
		p.err, p.merged = p.merged.flush(), nil
	}
	return p.err
}

// followMoves takes uncommitted edits along with a file that moves, known by its
// content or its name. Where that is unclear, the edited file stays where it was.
func (p *planner) followMoves() {
	for _, from := range p.sites {
		edited := from.entry.Version != from.Old || from.work != from.Old
		if !from.New.none() || !edited || !from.work.regular() || !from.entry.Version.regular() {
			continue
		}
		to := p.destination(from)
		if to == nil {
			continue
		}
		move := difference{to.Path, from.Old, to.New}
		staged, okStaged := p.carry(move, from.entry.Version)
		work, okWork := p.carry(move, from.work)
		if okStaged && okWork {
			to.movedFrom, to.converted = from, from.converted
			to.nextEntry, to.nextWork = indexEntry{Version: staged}, work
			from.nextEntry, from.nextWork = indexEntry{}, version{}
		}
	}
}

func (p *planner) destination(from *site) *site {
	var byContent, byName []*site
	for _, s := range p.sites {
		if !s.Old.none() || !s.entry.Version.none() || s.movedFrom != nil {
			continue
		}
		if s.New.Hash == from.Old.Hash {
			byContent = append(byContent, s)
		}
		if path.Base(s.Path) == path.Base(from.Path) {
			byName = append(byName, s)
		}
	}
	for _, found := range [][]*site{byContent, byName} {
		if len(found) == 1 && p.in.reachable(found[0].Path) && !exists(filepath.Join(p.in.dir, found[0].Path)) {
			return found[0]
		}
	}
	return nil
}

// spareStaged leaves out a new file that would push a staged file or folder of
// the same name out of the index.
func (p *planner) spareStaged(index map[string]indexEntry) {
	for _, s := range p.sites {
		if s.nextEntry.Version.none() {
			s.nextEntry = indexEntry{}
			delete(index, s.Path)
		}
	}
	folders := map[string]bool{}
	for file := range index {
		for dir := range parents(file) {
			folders[dir] = true
		}
	}
	for _, s := range p.sites {
		clash := folders[s.Path]
		for dir := range parents(s.Path) {
			clash = clash || !index[dir].Version.none()
		}
		if clash {
			s.nextEntry, s.nextWork = s.entry, s.work
			if from := s.movedFrom; from != nil {
				from.nextEntry, from.nextWork, s.movedFrom = from.entry, from.work, nil
			}
		}
	}
}

// render turns the next versions into files.
func (p *planner) render(ctx context.Context) error {
	var convert []*site
	var blobs []Change
	for _, s := range p.sites {
		switch {
		case s.nextWork == s.work:
			s.nextFile = s.file
		case s.nextWork.blob().IsZero():
		case s.converted && s.nextWork.regular():
			convert, blobs = append(convert, s), append(blobs, Change{Path: s.Path, New: s.nextWork.Hash})
		default:
			s.nextFile = workFile{true, s.nextMode(), p.blob(s.nextWork.Hash)}
		}
	}
	files, err := p.in.toFiles(ctx, blobs)
	if err != nil {
		return err
	}
	for i, s := range convert {
		s.nextFile = workFile{true, s.nextMode(), files[i]}
	}
	return p.err
}

// nextMode keeps a file's permissions, unless the landing changes its mode.
func (s *site) nextMode() fs.FileMode {
	executable := s.nextWork.Mode == filemode.Executable
	perm := s.file.Mode.Perm()
	switch {
	case s.nextWork.Mode == filemode.Symlink:
		return fs.ModeSymlink
	case s.nextWork.Mode == s.work.Mode:
		return perm
	case s.movedFrom != nil:
		perm = s.movedFrom.file.Mode.Perm()
	case s.file.symlink():
		perm = 0o644
	case !s.file.Present:
		perm = 0o666
	}
	if executable {
		return perm | perm&0o444>>2
	}
	return perm &^ 0o111
}

// plan puts deletions first: they may make room for a folder or file of the same name.
func (p *planner) plan() plan {
	out := plan{Whole: p.whole}
	moved := map[*site]bool{}
	for _, s := range p.sites {
		moved[s.movedFrom] = true
	}
	var deletions, writes [][]fileSwap
	for _, s := range p.sites {
		if s.nextEntry != s.entry {
			out.Index = append(out.Index, indexSwap{s.Path, s.entry, s.nextEntry})
		}
		group := []fileSwap{{s.Path, s.file, s.nextFile}}
		switch {
		case s.nextWork == s.work || moved[s]:
		case s.movedFrom != nil:
			writes = append(writes, append(group, fileSwap{Path: s.movedFrom.Path, From: s.movedFrom.file}))
		case s.nextFile.Present:
			writes = append(writes, group)
		default:
			deletions = append(deletions, group)
		}
	}
	out.Files = slices.Concat(deletions, writes)
	return out
}
