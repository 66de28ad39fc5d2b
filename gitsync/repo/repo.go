// Package repo owns work trees and landings in a code repository. It runs the
// git program, without the person's hooks, and knows nothing of a task but its
// id. It runs no tests: it hands out folders. Every method may be called again
// after a kill at any point. Commits are named by their full hash.
package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"taskboard/gitsync/git"
)

// ErrUnsupported says that a commit uses submodules or Git LFS.
var ErrUnsupported = errors.New("not supported")

// Options say which repository to open, and for whom.
type Options struct {
	Name   string   // what tasks call it
	Dir    string   // the top of the person's checkout, or a bare repository
	Target string   // the branch that work lands on; only Add can do without
	Copy   []string // patterns of ignored files, from the top of the checkout
	Push   bool     // the remote's branch is the target
	Clone  string   // tells this clone of the board from every other on the machine
	Board  string   // the board's folder; only Add needs it
}

// Repo is a code repository as one clone of a board uses it. It holds nothing
// open. Calls for different tasks may run at once, in any number of processes.
type Repo struct {
	Options
	CommonDir string // the objects and refs that all work trees share
	Bare      bool
	Home      string // the folder of this clone's work trees; it may not exist yet
}

// Open finds the repository, and changes nothing.
func Open(ctx context.Context, o Options) (*Repo, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	o.Dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the repository %s: %w", dir, err)
	}
	r := &Repo{Options: o}
	// Without a ceiling, so that a subfolder's error can name the top.
	out, err := call{dir: o.Dir, env: []string{"GIT_CEILING_DIRECTORIES="}}.run(ctx,
		"rev-parse", "--is-bare-repository", "--path-format=absolute", "--git-common-dir", "--is-inside-work-tree", "--show-cdup")
	if err != nil {
		return nil, fmt.Errorf("cannot open the repository %s: %w", dir, err)
	}
	lines := append(strings.Split(out, "\n"), "", "", "")
	r.Bare, r.CommonDir = lines[0] == "true", lines[1]
	top := r.CommonDir
	switch {
	case lines[2] == "true":
		top = filepath.Join(o.Dir, lines[3])
	case !r.Bare:
		return nil, fmt.Errorf("%s is git's own folder; name the checkout that it belongs to", dir)
	}
	if !sameFile(top, o.Dir) {
		return nil, fmt.Errorf("%s is a folder inside a repository; name its top, %s", dir, top)
	}
	state, err := stateFolder()
	if err != nil {
		return nil, err
	}
	r.Home = filepath.Join(state, "taskboard", "work", digest(o.Clone), fileName(o.Name))
	return r, nil
}

// Add opens a repository for the first time, and refuses one in which tasks
// could not work. The target defaults to the branch that is checked out, and is
// created from what is checked out if it is missing. The result has Dir and Target to store.
func Add(ctx context.Context, o Options) (*Repo, error) {
	r, err := Open(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := r.apart(ctx); err != nil {
		return nil, err
	}
	if err := r.chooseTarget(ctx); err != nil {
		return nil, err
	}
	if r.Push {
		if err := r.onRemote(ctx, func(git.Remote) error { return nil }); err != nil {
			return nil, err
		}
	}
	if err := r.canLand(ctx); err != nil {
		return nil, err
	}
	if err := r.checkCopy(ctx); err != nil {
		return nil, err
	}
	tip, err := r.resolve(ctx, r.targetRef())
	if err != nil {
		return nil, err
	}
	head, err := r.resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	start := cmp.Or(tip, head)
	if start == "" {
		return nil, fmt.Errorf("%s has no commit to start from; make a first commit there", r.Dir)
	}
	if err := r.Supported(ctx, start); err != nil {
		return nil, err
	}
	if tip == "" {
		if _, err := r.git(ctx, "update-ref", "-m", "taskboard: created as the target", r.targetRef(), start, ""); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// apart refuses the board's own repository, and work trees inside the checkout.
func (r *Repo) apart(ctx context.Context) error {
	if r.Board != "" {
		board, err := r.gitIn(ctx, r.Board, "rev-parse", "--path-format=absolute", "--git-common-dir")
		if err != nil {
			return err
		}
		if sameFile(board, r.CommonDir) {
			return fmt.Errorf("%s is the board's own repository, where an agent's change could rewrite tasks and the policy; keep the code in a repository of its own", r.Dir)
		}
	}
	if strings.HasPrefix(r.Home, r.Dir+string(filepath.Separator)) {
		return fmt.Errorf("work trees would lie inside the checkout %s; set XDG_STATE_HOME to a folder outside it", r.Dir)
	}
	return nil
}

func (r *Repo) chooseTarget(ctx context.Context) error {
	if r.Target == "" {
		ref, err := r.git(ctx, "symbolic-ref", "--quiet", "HEAD")
		if exitCode(err) == 1 {
			return fmt.Errorf("%s has no branch checked out; name the branch that work lands on", r.Dir)
		}
		if err != nil {
			return err
		}
		r.Target = strings.TrimPrefix(ref, heads)
	}
	_, err := r.git(ctx, "check-ref-format", r.targetRef())
	if err != nil || r.Target == "HEAD" || r.Target == "@" || strings.HasPrefix(r.Target, "-") || strings.HasPrefix(r.Target, "refs/") {
		return fmt.Errorf("%q cannot be the name of a branch", r.Target)
	}
	if strings.HasPrefix(strings.ToLower(r.Target)+"/", branchPrefix) {
		return fmt.Errorf("work cannot land on %s: tasks' own branches are named %sID", r.Target, branchPrefix)
	}
	return r.roomForBranches(ctx)
}

const heads = "refs/heads/"

func (r *Repo) targetRef() string { return heads + r.Target }

// Tip gives the commit at the tip of the target, as this repository last saw it. Latest asks the remote.
func (r *Repo) Tip(ctx context.Context) (string, error) {
	tip, err := r.knownTip(ctx)
	if err == nil && tip == "" {
		return "", fmt.Errorf("%s has no branch %s any more; create it, or add the repository again", r.Dir, r.Target)
	}
	return tip, err
}

// Supported refuses, with ErrUnsupported, a commit that has submodules or keeps
// files in Git LFS. Their content lies outside the commit, so what was tested
// and reviewed would not be what lands.
func (r *Repo) Supported(ctx context.Context, commit string) error {
	out, err := r.git(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	for _, entry := range fields(out) {
		about, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(about, "160000 ") {
			return fmt.Errorf("%q in %s is a submodule, and submodules are %w", path, r.Name, ErrUnsupported)
		}
		if filepath.Base(path) != ".gitattributes" {
			continue
		}
		text, err := r.git(ctx, "cat-file", "blob", about[strings.LastIndexByte(about, ' ')+1:])
		if err != nil {
			return err
		}
		for line := range strings.Lines(text) {
			if strings.Contains(strings.Join(strings.Fields(line), " ")+" ", " filter=lfs ") && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				return fmt.Errorf("%q in %s keeps files in Git LFS, which is %w", path, r.Name, ErrUnsupported)
			}
		}
	}
	return nil
}

// stateFolder gives the real path of the user's XDG state folder, which is the one that git records.
func stateFolder() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("no folder for work trees; set XDG_STATE_HOME: %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return realPath(state), nil
}
