package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"
)

func alive(pid int) bool {
	return pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && !zombie(pid)
}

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

func readsBeforeLocking(subcommand string) bool {
	return slices.Contains([]string{"commit", "merge", "pull", "rebase", "reset", "stash", "checkout", "switch", "cherry-pick", "revert", "am"}, subcommand)
}

// inUse returns ErrBusy while a git command runs in c that reads HEAD or the index
// long before it locks them, as `git commit` does while its editor is open.
func (c checkout) inUse() error {
	if c.none() {
		return nil
	}
	for _, pid := range gitProcesses() {
		name := subcommand(arguments(pid))
		if readsBeforeLocking(name) && sameFile(workingDir(pid), c.dir) {
			return fmt.Errorf("%w: `git %s` is running in %s (process %d)", ErrBusy, name, c.dir, pid)
		}
	}
	return nil
}

// readerPatience bounds how long git may take from reading the index to locking it.
const readerPatience = 10 * time.Second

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

// Amends reports whether the `git commit` with this pid was given --amend, which git tells no hook.
func Amends(pid int) bool {
	amends := false
	for args := arguments(pid); len(args) > 0 && args[0] != "--"; args = args[1:] {
		switch arg := args[0]; {
		case arg == "--no-amend":
			amends = false
		case len(arg) >= len("--am") && strings.HasPrefix("--amend", arg):
			amends = true
		case len(args) > 1 && (arg == "-m" || arg == "-am" || arg == "--message"):
			args = args[1:]
		}
	}
	return amends
}
