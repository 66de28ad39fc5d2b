package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
)

// call is one run of git in dir: never in a repository around it, and without
// the person's hooks, file system monitor or housekeeping.
type call struct {
	dir    string
	env    []string
	stdin  string
	stdout io.Writer // if set, it gets the output, and run returns none
}

// run gives the output less its last newline, also when git fails. The error holds git's stderr.
func (c call) run(ctx context.Context, args ...string) (string, error) {
	env := append([]string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.dir)}, c.env...)
	argv := []string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "core.fsync=committed,reference", "-c", "core.fsyncMethod=batch"}
	cmd := proc.Command(ctx, c.dir, env, append(argv, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if c.stdout != nil {
		cmd.Stdout = c.stdout
	}
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	// No limit on the wait for output: the reader may be a person at a pager, or the machine busy.
	cmd.WaitDelay = 0
	err := cmd.Run()
	out := strings.TrimSuffix(stdout.String(), "\n")
	if err == nil {
		return out, nil
	}
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	return out, fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
}

// git runs git in the person's checkout.
func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return r.gitIn(ctx, r.Dir, args...)
}

func (r *Repo) gitIn(ctx context.Context, dir string, args ...string) (string, error) {
	return call{dir: dir}.run(ctx, args...)
}

// resolve gives the commit that name stands for, or "" if there is none.
func (r *Repo) resolve(ctx context.Context, name string) (string, error) {
	return call{dir: r.Dir}.resolve(ctx, name)
}

func (c call) resolve(ctx context.Context, name string) (string, error) {
	out, err := c.run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if exitCode(err) == 1 {
		return "", nil
	}
	return out, err
}

// reaches reports whether commit is tip or one of its ancestors.
func (r *Repo) reaches(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit {
		return true, nil
	}
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// identity is the environment in which git commits as p.
func identity(p git.Person) []string {
	return []string{"GIT_AUTHOR_NAME=" + p.Name, "GIT_AUTHOR_EMAIL=" + p.Email, "GIT_COMMITTER_NAME=" + p.Name, "GIT_COMMITTER_EMAIL=" + p.Email}
}

// exitCode is the status with which git failed, or -1.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(field string) bool { return field == "" })
}

// await takes the lock at path, however long its holder needs.
func await(ctx context.Context, path string) (*proc.Lock, error) {
	for {
		lock, err := proc.TryLock(path)
		if !errors.Is(err, proc.ErrHeld) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
