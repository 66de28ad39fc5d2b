package run

import (
	"context"
	"encoding/json"
	"fmt"

	"taskboard/gitsync"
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

// runIn runs a tool in a tree.
func (r *Repo) runIn(ctx context.Context, tree repo.Tree, name string, tool config.Tool, t task.Task, l Limits) error {
	if err := r.board.RememberSecrets(r.Git.Name, tree.Secrets, false); err != nil {
		return err
	}
	call := ToolCall(r.board, tool, t, l)
	call.Dir = tree.Dir
	return agent.Check(ctx, call, name)
}

func (r *Repo) setUp(ctx context.Context, tree repo.Tree, t task.Task, l Limits) error {
	if r.settings.Setup == "" || !tree.NeedsSetup() {
		return nil
	}
	if err := r.runIn(ctx, tree, r.settings.Setup, portable(r.board, r.setup), t, l); err != nil {
		return fmt.Errorf("setup %s: %w", r.settings.Setup, err)
	}
	return tree.MarkSetUp()
}

// recipe names the settings on which a test's result depends.
func (r *Repo) recipe() string {
	text, _ := json.Marshal([]any{r.settings, r.setup.Command, r.setup.Env})
	return task.Digest(string(text))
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

// apply sends one of the board's own events to a task, if that still exists.
func apply(ctx context.Context, b *gitsync.Clone, id task.ID, e task.Event) (change task.Change, err error) {
	e.Actor = task.System()
	err = b.Write(ctx, func(tx *gitsync.Tx) error {
		t, err := tx.Find(id)
		if err != nil {
			return err
		}
		if t.ID == "" {
			return task.Conflict("%s is no longer on the board", id)
		}
		change, err = tx.Apply(t, e)
		return err
	})
	return change, err
}
