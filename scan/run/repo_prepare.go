package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/gitsync/repo"
	"taskboard/scan/agent"
	"taskboard/store/task"
)

// unservedError is a failure to make a work tree that is not the task's fault. Dispatch holds the task back until it is mended.
type unservedError struct{ error }

func (e unservedError) Unwrap() error { return e.error }

// Prepare gives a task that has just been claimed its work tree: set up, with its earlier work and the target's tip in it.
func (r *Repo) Prepare(ctx context.Context, t task.Task, l Limits) (*agent.Work, error) {
	h, err := r.hold(ctx, t.ID)
	if err != nil {
		return nil, err
	}
	defer h.lock.Release()
	tip, err := r.Git.Latest(ctx)
	if err != nil {
		return nil, r.stop(ctx, err)
	}
	lacking, err := r.lacksAt(ctx, t, tip)
	if err != nil {
		return nil, err
	}
	if lacking != "" {
		return nil, unservedError{task.Conflict("%s", lacking)}
	}
	if err := r.clearWay(ctx, h, t, tip); err != nil {
		return nil, err
	}
	id := string(t.ID)
	_, err = r.Git.Work(ctx, id)
	fresh := errors.Is(err, repo.ErrNoWork)
	tree, err := r.Git.Prepare(ctx, id, tip)
	if err == nil {
		// Former values are needed only while a tree may have them.
		others := slices.ContainsFunc(Notes(r.board), func(n Note) bool { return n.Repo == h.Repo && n.ID != h.ID })
		err = r.board.RememberSecrets(r.Git.Name, tree.Secrets, fresh && !others)
	}
	if err != nil {
		return nil, r.stop(ctx, err)
	}
	work := r.place(tree)
	work.Failure = h.Setback
	if !fresh {
		if err := r.commit(ctx, h, t); err != nil {
			return nil, err
		}
		work.Conflicts, err = r.Git.MergeInto(ctx, id, tip)
		if err != nil {
			return nil, err
		}
		work.Merged = t.Marks.Returns > 0 || len(work.Conflicts) > 0
	}
	if err := r.setUp(ctx, tree, t, l); err != nil {
		if !r.changes(ctx, id, tip) {
			return nil, r.stop(ctx, err)
		}
		// The task's own change may be the cause, and then only its agent can mend that.
		work.Failure = err.Error()
	} else if r.faulty(task.NeedsRepo) && !r.changes(ctx, id, tip) {
		_ = r.report(ctx, task.NeedsRepo, nil) // a scanner also finds out that it is mended
	}
	h.Unsaved = t.Marks.Holder
	proc.Step("code.prepared")
	return work, h.save()
}

func (r *Repo) place(tree repo.Tree) *agent.Work {
	return &agent.Work{Repo: r.Git.Name, Dir: tree.Dir, Branch: tree.Branch, Target: r.Git.Target, Test: r.board.Masker().MaskAll(r.settings.Test)}
}

// Place gives the work tree that a task has, or nil. It changes nothing.
func (r *Repo) Place(id task.ID) *agent.Work {
	tree := r.Git.Existing(string(id))
	if tree.GitDir == "" {
		return nil
	}
	return r.place(tree)
}

// clearWay deals with what an earlier round has left, and puts the tree on record before it is made.
func (r *Repo) clearWay(ctx context.Context, h *held, t task.Task, tip string) error {
	if err := r.settleLanding(ctx, h, tip); err != nil {
		return err
	}
	if t.When.Recurring() && !h.Occurrence.Equal(t.Marks.Spent) {
		if err := r.commitUnsaved(ctx, h, t); err != nil {
			return err
		}
		if _, err := r.Git.StartOver(ctx, string(t.ID)); err != nil {
			return err
		}
		h.Note = Note{Repo: h.Repo, ID: h.ID}
	}
	h.Occurrence = t.Marks.Spent
	return h.save()
}

// changes reports whether a task's branch is known to differ from the target.
func (r *Repo) changes(ctx context.Context, id, tip string) bool {
	work, err := r.Git.Work(ctx, id)
	if err != nil {
		return false
	}
	m, err := r.Git.Merge(ctx, id, tip, work)
	return err == nil && !m.Unchanged
}

// Save commits what a task's agent has left in its tree, even if ctx has ended.
func (r *Repo) Save(ctx context.Context, t task.Task) error {
	ctx = context.WithoutCancel(ctx)
	h, err := r.hold(ctx, t.ID)
	if err != nil {
		return err
	}
	defer h.lock.Release()
	return r.commit(ctx, h, t)
}

func (r *Repo) commitUnsaved(ctx context.Context, h *held, t task.Task) error {
	if h.Unsaved == "" {
		return nil
	}
	// No run's end has looked at what was done in the tree. A task that is done has had a person's override.
	bypass, err := r.Bypass(ctx, h.ID)
	if err == nil && bypass != "" && t.Marks.Status != task.Done {
		comment := task.Comment{Author: task.System().Name, At: r.board.Now(), Kind: task.KindBoard, Text: bypass}
		_, err = apply(ctx, r.board, h.ID, task.Event{Action: task.ActionRemark, Comments: []task.Comment{comment}, Bypass: bypass})
	}
	if err != nil && !errors.Is(err, task.ErrConflict) {
		return err
	}
	return r.commit(ctx, h, t)
}

func (r *Repo) commit(ctx context.Context, h *held, t task.Task) error {
	by := gitsync.Author(task.Actor{Name: cmp.Or(h.Unsaved, t.Marks.Holder, task.System().Name)})
	_, err := r.Git.Commit(ctx, string(h.ID), by, r.board.Masker().Mask(cmp.Or(t.Title, string(h.ID))))
	if err != nil && !errors.Is(err, repo.ErrNoWork) {
		return fmt.Errorf("committing what was left in the work tree: %w", err)
	}
	proc.Step("code.committed")
	h.Unsaved = ""
	return h.save()
}
