package git

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// youth is how long a git command is given way to. One that is older waits in an
// editor or hangs, and holds landings back only by a lock or a commit's mark.
const youth = time.Second

// A lookout sees the git commands that have just started in a work tree. Git
// reads HEAD, and tries its locks just once, well before any hook can tell us.
type lookout struct {
	dir   string
	youth time.Duration
	// past holds the processes that need no second look.
	past map[int]bool
}

// newLookout takes a first look at all processes, so that the next is quick.
func newLookout(dir string) *lookout {
	l := &lookout{youth: youth, past: map[int]bool{}}
	l.dir, _ = filepath.EvalSymlinks(dir) // the landing reports a folder that is gone
	// A git whose hook has started us is waiting for us.
	for pid := os.Getppid(); pid > 1 && !l.past[pid]; pid, _ = origin(pid) {
		l.past[pid] = true
	}
	l.seesGit()
	return l
}

// seesGit reports whether a young command is running that is about to lock the index or move the branch.
func (l *lookout) seesGit() bool {
	for _, pid := range possibleGits() {
		if l.past[pid] {
			continue
		}
		if folderOf(pid) != l.dir {
			l.past[pid] = true
			continue
		}
		argv := arguments(pid)
		if len(argv) == 0 || filepath.Base(argv[0]) != "git" {
			continue
		}
		name := subcommand(argv)
		if !readsBeforeLocking(name) && !slices.Contains([]string{"add", "rm", "mv", "restore"}, name) {
			continue
		}
		if _, age := origin(pid); age < l.youth {
			return true
		}
	}
	return false
}
