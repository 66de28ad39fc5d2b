// Package repo owns work trees and landings in a code repository. It runs the
// git program, without the person's hooks, and knows nothing of a task but its
// id. It runs no tests: it hands out folders. Every method may be called again
// after a kill at any point. Commits are named by their full hash.
package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"taskboard/store/task"
)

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
	r.Home = filepath.Join(state, "taskboard", "work", task.Digest(o.Clone), fileName(o.Name))
	return r, nil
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
