package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// InTheWay lists what a person has not committed at the paths that a fast-forward
// would change: edits, staged changes, and untracked or ignored files.
type InTheWay struct {
	Dir   string
	Paths []string
}

func (e InTheWay) Error() string {
	const shown = 5
	list := fmt.Sprintf("%q", e.Paths[:min(shown, len(e.Paths))])
	list = list[1 : len(list)-1]
	if len(e.Paths) > shown {
		list += fmt.Sprintf(" and %d more", len(e.Paths)-shown)
	}
	return fmt.Sprintf("uncommitted work in %s is in the way: %s; commit, stash or move it", e.Dir, list)
}

// FastForward is Land for a repository that has none of our hooks, and whose files
// must never be merged. Either every changed file follows, or nothing changes and
// the error is an InTheWay, ErrMoved or ErrBusy. The caller holds Lock.
func (r *Repo) FastForward(ctx context.Context, branch string, old, next Hash) error {
	return r.move(ctx, landing{branch, old, next}, manner{whole: true})
}

// requireWhole refuses a plan that leaves any path other than the new commit has it.
func (p *planner) requireWhole() error {
	deleted := map[string]bool{}
	for _, s := range p.sites {
		deleted[s.Path] = s.New.none()
	}
	var paths []string
	for _, s := range p.sites {
		if s.Old.Mode == filemode.Submodule && !s.New.blob().IsZero() && !s.file.Present {
			s.nextWork = s.New
		}
		noFile := !s.file.Present && (s.nextEntry.Skip || s.Old.Mode == filemode.Submodule && s.New.blob().IsZero())
		follows := s.nextEntry.Version == s.New && (s.nextWork == s.New || noFile)
		if !follows || !s.nextWork.none() && !p.in.roomFor(s.difference, deleted) {
			paths = append(paths, s.Path)
		}
	}
	if len(paths) > 0 {
		return InTheWay{p.in.dir, paths}
	}
	return nil
}

// roomFor reports whether, once the deleted files are gone, no file stands where d
// needs a folder, and no folder where it needs a file.
func (c checkout) roomFor(d difference, deleted map[string]bool) bool {
	for dir := range parents(d.Path) {
		info, err := os.Lstat(filepath.Join(c.dir, dir))
		if err == nil && !info.IsDir() && !deleted[dir] {
			return false
		}
	}
	full := filepath.Join(c.dir, d.Path)
	info, err := os.Lstat(full)
	if err != nil || !info.IsDir() || d.New.Mode == filemode.Submodule || !c.reachable(d.Path) {
		return true
	}
	emptied := false
	_ = fs.WalkDir(os.DirFS(full), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return nil
		}
		emptied = err == nil && deleted[d.Path+"/"+name]
		if !emptied {
			return fs.SkipAll
		}
		return nil
	})
	return emptied
}
