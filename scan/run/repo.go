package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/gitsync/repo"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Repo takes tasks through the stages of work in one code repository, for runs and for pulled work alike.
// Locks are taken in one order: the task's, the turn to land, the tree for tests.
type Repo struct {
	Git      *repo.Repo
	board    *gitsync.Clone
	settings config.Repo
	// setup has no command if the repository needs none.
	setup config.Tool
}

// OpenRepo opens a repository of this clone by the name that tasks use.
func OpenRepo(ctx context.Context, b *gitsync.Clone, name string) (*Repo, error) {
	local, err := b.Local()
	if err != nil {
		return nil, err
	}
	s, known := local.Repos[name]
	if !known {
		return nil, task.Conflict("this clone has no repository %s", name)
	}
	setup, known := local.Tools[s.Setup]
	if s.Setup != "" && !known {
		return nil, task.Conflict("this clone has no tool %s, which sets up %s", s.Setup, name)
	}
	g, err := repo.Open(ctx, repo.Options{Name: name, Dir: s.Path, Target: s.Branch, Copy: s.Copy, Push: s.Push, Clone: local.Clone})
	if err != nil {
		return nil, err
	}
	return &Repo{Git: g, board: b, settings: s, setup: setup}, nil
}

// Limits bound the programs that are run for a task.
type Limits struct {
	// Timeout is what each of them is allowed.
	Timeout time.Duration
	// Lock and Log are those of a run, if there is one.
	Lock *proc.Lock
	Log  string
}

// LimitsOf gives the limits of a task outside a run.
func LimitsOf(t task.Task, p config.Policy) Limits {
	return Limits{Timeout: cmp.Or(t.Timeout, p.Limits.Timeout)}
}

// runIn runs a tool in a tree.
func (r *Repo) runIn(ctx context.Context, tree repo.Tree, name string, tool config.Tool, t task.Task, l Limits) error {
	if tool.Secrets.Unread != nil {
		return tool.Secrets.Unread
	}
	if err := r.board.RememberSecrets(r.Git.Name, tree.Secrets, false); err != nil {
		return err
	}
	call := ToolCall(r.board, tool, t, l.Timeout, l.Lock)
	call.Dir, call.Log = tree.Dir, l.Log
	return agent.Check(ctx, call, name)
}

func (r *Repo) setUp(ctx context.Context, tree repo.Tree, t task.Task, l Limits) error {
	if r.settings.Setup == "" || !tree.NeedsSetup() {
		return nil
	}
	if err := r.runIn(ctx, tree, r.settings.Setup, Portable(r.board, r.setup), t, l); err != nil {
		return fmt.Errorf("setup %s: %w", r.settings.Setup, err)
	}
	return tree.MarkSetUp()
}

// Portable gives a tool that is still found when it runs in a work tree. A relative
// program that is not in the tool's own folder is left to be found in the tree.
func Portable(b *gitsync.Clone, tool config.Tool) config.Tool {
	tool.Command = anchored(tool.Command, Folder(b, tool))
	return tool
}

func anchored(argv []string, dir string) []string {
	if len(argv) == 0 || filepath.IsAbs(argv[0]) || !strings.Contains(argv[0], "/") || proc.Find(argv[0], dir) != nil {
		return argv
	}
	return append([]string{filepath.Join(dir, argv[0])}, argv[1:]...)
}

// recipe names the settings on which a test's result depends.
func (r *Repo) recipe() string {
	text, _ := json.Marshal([]any{r.settings, r.setup.Command, r.setup.Env})
	return task.Digest(string(text))
}

func (r *Repo) fetchedFile() string { return r.board.Home("fetched", task.Digest(r.Git.Name)) }

// latest gives the target's tip, for which it may ask a remote.
func (r *Repo) latest(ctx context.Context) (string, error) {
	tip, err := r.Git.Latest(ctx)
	if err != nil {
		return "", err
	}
	return tip, r.fetched(tip)
}

// fetched notes a remote's tip for those who may not wait for the network.
func (r *Repo) fetched(tip string) error {
	if !r.settings.Push {
		return nil
	}
	return gitsync.Replace(r.fetchedFile(), []byte(tip))
}

// Lacks says which of a task's blockers has landed a commit that the target does not hold, or is "". It asks no remote.
func (r *Repo) Lacks(ctx context.Context, t task.Task) (string, error) {
	if len(t.BlockedBy) == 0 {
		return "", nil
	}
	tip, err := r.Git.Tip(ctx)
	if err != nil {
		return "", err
	}
	noted, _ := os.ReadFile(r.fetchedFile()) // without it, the repository's own branch must do
	if r.settings.Push && task.IsCommit(string(noted)) {
		tip = string(noted)
	}
	return r.lacksAt(ctx, t, tip)
}

func (r *Repo) lacksAt(ctx context.Context, t task.Task, tip string) (string, error) {
	for _, id := range t.BlockedBy {
		blocker, err := r.board.Read().Find(id)
		if err != nil {
			return "", err
		}
		if blocker.WorkIn != t.WorkIn || blocker.Marks.Landed == "" {
			continue
		}
		held, err := r.Git.Holds(ctx, tip, blocker.Marks.Landed)
		if err != nil {
			return "", err
		}
		if !held {
			return fmt.Sprintf("%s of %s does not hold %.12s, which its blocker %s landed", r.Git.Target, r.Git.Name, blocker.Marks.Landed, id), nil
		}
	}
	return "", nil
}
