// Package git owns a repository's objects, index and locks. It reads commits,
// builds new ones and lands them on a branch without harming the work of a
// person who uses git there at the same time. It knows nothing of tasks.
//
// The git program searches history. Single objects, branch tips and a plain index are read
// in this process; objectStore, Tip, Walk and plainIndex say what that saves. Refs and the
// index are changed only under git's own locks: go-git's writers ignore those, and lose commits.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/proc"
	"taskboard/store/memo"
)

// Hash names an object. The zero Hash stands for none.
type Hash = plumbing.Hash

// Errors to test for with errors.Is.
var (
	ErrNotRepo  = errors.New("not a git repository")
	ErrTooLarge = errors.New("too large")
	ErrMoved    = errors.New("the branch has moved")
	ErrBusy     = errors.New("git is busy")
)

// Repo is one work tree of a repository. It is safe for concurrent use and may
// stay open while git repacks.
type Repo struct {
	Dir       string // the top of the work tree
	GitDir    string // its HEAD and index
	CommonDir string // the objects and refs that all work trees share

	reftable bool
	objects  objectStore
	untidy   atomic.Int64   // bytes written that tidy has not yet counted
	repacks  sync.WaitGroup // those that Close waits for
	// settings is what the file `config` says of remotes.
	settings memo.File[remoteSettings]
}

// Open opens the work tree whose top is dir. It starts no process.
func Open(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	gitDir, err := gitDirOf(dir)
	if err != nil {
		return nil, err
	}
	return openAt(dir, gitDir)
}

// OpenBare opens a repository that has no work tree of its own. dir is absolute.
func OpenBare(dir string) (*Repo, error) { return openAt(dir, dir) }

func openAt(dir, gitDir string) (*Repo, error) {
	r := &Repo{Dir: dir, GitDir: gitDir, CommonDir: gitDir}
	if common := firstLine(filepath.Join(r.GitDir, "commondir")); common != "" {
		r.CommonDir = resolve(r.GitDir, common)
	}
	config, err := os.ReadFile(filepath.Join(r.CommonDir, "config"))
	if err != nil && !absent(err) {
		return nil, err
	}
	for line := range strings.Lines(strings.ToLower(string(config))) {
		if strings.HasPrefix(strings.Join(strings.Fields(line), ""), "objectformat=sha256") {
			return nil, fmt.Errorf("%s uses SHA-256, which is not supported; copy its files into a repository made with `git init --object-format=sha1`", dir)
		}
	}
	r.reftable = exists(filepath.Join(r.CommonDir, "reftable"))
	r.objects.dir = filepath.Join(r.CommonDir, "objects")
	return r, nil
}

func gitDirOf(dir string) (string, error) {
	gitDir := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(firstLine(gitDir), "gitdir: "); ok {
		gitDir = resolve(dir, target)
	}
	_, err := os.Lstat(filepath.Join(gitDir, "HEAD"))
	if absent(err) {
		return "", fmt.Errorf("%s: %w", dir, ErrNotRepo)
	}
	return gitDir, err
}

// Init makes dir a SHA-1 repository whose first commit will be on branch.
func Init(ctx context.Context, dir, branch string) (*Repo, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if _, err := output(command(ctx, dir, nil, "init", "--quiet", "--object-format=sha1", "--initial-branch="+branch)); err != nil {
		return nil, err
	}
	return Open(dir)
}

// Close releases the files that r holds open, and lets a small repack end.
func (r *Repo) Close() error {
	r.repacks.Wait()
	r.objects.mu.Lock()
	defer r.objects.mu.Unlock()
	return r.objects.closePacks()
}

// Run runs git in r.Dir and returns its stdout, also when it fails. The error
// holds git's stderr and wraps the *exec.ExitError.
func (r *Repo) Run(ctx context.Context, args ...string) ([]byte, error) {
	return output(command(ctx, r.Dir, nil, args...))
}

// Home joins a path under the folder of the board's private files, which all work trees share.
func (r *Repo) Home(elem ...string) string {
	return filepath.Join(append([]string{r.CommonDir, "taskboard"}, elem...)...)
}

// command prepares git to run in dir and never in a repository around it.
func command(ctx context.Context, dir string, env []string, args ...string) *exec.Cmd {
	return program(ctx, dir, env, append([]string{"git"}, args...)...)
}

// program is command for whatever goes on to run git.
func program(ctx context.Context, dir string, env []string, argv ...string) *exec.Cmd {
	env = append([]string{"GIT_OPTIONAL_LOCKS=0", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}, env...)
	cmd := proc.Command(ctx, dir, env, argv...)
	cmd.Stderr = new(bytes.Buffer)
	return cmd
}

// quietly is command without the user's hooks and file system monitor.
func quietly(ctx context.Context, dir string, env []string, args ...string) *exec.Cmd {
	return command(ctx, dir, env, append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}, args...)...)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	return out, failure(cmd, err)
}

// failure adds the subcommand and its stderr to the error of a finished command.
func failure(cmd *exec.Cmd, err error) error {
	if err == nil {
		return nil
	}
	args := cmd.Args[1:]
	for len(args) > 2 && (args[0] == "-c" || args[0] == "--config-env") {
		args = args[2:]
	}
	name := strings.Join(args[:min(1, len(args))], "")
	if stderr := strings.TrimSpace(fmt.Sprint(cmd.Stderr)); stderr != "" {
		return fmt.Errorf("git %s: %s (%w)", name, stderr, err)
	}
	return fmt.Errorf("git %s: %w", name, err)
}

// ExitCode is the status with which git failed, or -1.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

func remove(path string) error {
	if err := os.Remove(path); !absent(err) {
		return err
	}
	return nil
}

// firstLine is empty for a file that cannot be read.
func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(line, "\r")
}

// resolve follows a path that git stored relative to the real place of dir.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	return filepath.Join(dir, path)
}
