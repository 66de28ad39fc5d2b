package repo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// fed gives the call with text as its input.
func (c call) fed(text string) call {
	c.stdin = text
	return c
}

// fedPaths gives the call with the input that -z --stdin reads. There must be a path.
func (c call) fedPaths(paths []string) call { return c.fed(strings.Join(paths, "\x00") + "\x00") }

// run gives the output less its last newline, also when git fails. The error holds git's stderr.
func (c call) run(ctx context.Context, args ...string) (string, error) {
	env := append([]string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.dir)}, c.env...)
	argv := []string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "core.fsync=" + git.Fsync, "-c", "core.fsyncMethod=fsync"}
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
	return call{dir: r.Dir}.run(ctx, args...)
}

// resolve gives the commit that name stands for, or "" if there is none.
func (r *Repo) resolve(ctx context.Context, name string) (string, error) {
	return call{dir: r.Dir}.resolve(ctx, name)
}

func (c call) resolve(ctx context.Context, name string) (string, error) {
	out, err := c.run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if git.ExitCode(err) == 1 {
		return "", nil
	}
	return out, err
}

// treeOf gives the tree of a commit.
func (r *Repo) treeOf(ctx context.Context, commit string) (string, error) {
	return r.git(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// commitTree makes an unsigned commit, and moves no ref.
func (c call) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return c.fed(strings.ReplaceAll(strings.TrimSpace(message), "\x00", "")+"\n").run(ctx, args...)
}

// reaches reports whether commit is tip or one of its ancestors.
func (r *Repo) reaches(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit {
		return true, nil
	}
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	if git.ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// theBoard makes the commits that are no agent's.
func theBoard() git.Person { return git.Person{Name: "taskboard", Email: "taskboard@localhost"} }

// identity is the environment in which git commits as p.
func identity(p git.Person) []string {
	return []string{"GIT_AUTHOR_NAME=" + p.Name, "GIT_AUTHOR_EMAIL=" + p.Email, "GIT_COMMITTER_NAME=" + p.Name, "GIT_COMMITTER_EMAIL=" + p.Email}
}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(field string) bool { return field == "" })
}

// opened calls do with the repository as package git reads and writes it.
func (r *Repo) opened(do func(*git.Repo) error) error {
	open := git.Open
	if r.Bare {
		open = git.OpenBare
	}
	g, err := open(r.Dir)
	if err != nil {
		return err
	}
	return cmp.Or(do(g), g.Close())
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
