package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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

// inUse returns ErrBusy while a git command runs in c that reads HEAD or the index
// long before it locks them, as `git commit` does while its editor is open.
func (c checkout) inUse() error {
	if c.none() {
		return nil
	}
	for _, pid := range gitProcesses() {
		switch name := subcommand(arguments(pid)); name {
		case "commit", "merge", "pull", "rebase", "reset", "stash", "checkout", "switch", "cherry-pick", "revert", "am":
			if sameFile(workingDir(pid), c.dir) {
				return fmt.Errorf("%w: `git %s` is running in %s (process %d)", ErrBusy, name, c.dir, pid)
			}
		}
	}
	return nil
}

// outwaitReaders keeps the index locked until the commands that began during a
// landing have ended. One that read the old index and then got the lock would write
// that index back, and the person's next commit would revert the landing.
func (c checkout) outwaitReaders() {
	if c.inUse() == nil {
		return
	}
	readers := slices.DeleteFunc(gitProcesses(), func(pid int) bool { return !sameFile(workingDir(pid), c.dir) })
	await(context.Background(), readerPatience, func() bool { return c.inUse() == nil || !slices.ContainsFunc(readers, alive) })
}

// readerPatience bounds how long git may take from reading the index to locking it.
const readerPatience = 10 * time.Second

// subcommand finds the verb in git's command line.
func subcommand(argv []string) string {
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case slices.Contains([]string{"-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env"}, arg):
			i++
		case !strings.HasPrefix(arg, "-"):
			return arg
		}
	}
	return ""
}
