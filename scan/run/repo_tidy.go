package run

import (
	"context"
	"errors"

	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// recordLanded stores that work is on the target, and only then removes its tree and branch.
func (r *Repo) recordLanded(ctx context.Context, h *held, work task.PassedWork, commit string) error {
	ctx = context.WithoutCancel(ctx)
	_, err := apply(ctx, r.board, h.ID, task.Event{Action: task.ActionLanded, Landed: commit, Tested: task.Tested{Commit: work.Commit}})
	if err != nil && !errors.Is(err, task.ErrConflict) {
		return err
	}
	r.board.Log().Info("landed", "task", h.ID, "repo", h.Repo, "commit", commit)
	proc.Step("code.recorded")
	if _, err := r.Git.Remove(ctx, string(h.ID), work.Commit); err != nil {
		return err
	}
	return h.forget()
}

// settleLanding finds out what became of a landing that was cut short, of work that no longer waits to land.
func (r *Repo) settleLanding(ctx context.Context, h *held, tip string) error {
	work := h.Landing
	if work.Commit == "" {
		return nil
	}
	landed, err := r.Git.Landed(ctx, tip, work.Commit, string(h.ID), string(work.Run))
	if err != nil {
		return err
	}
	if landed != "" {
		return r.recordLanded(ctx, h, work, landed)
	}
	h.Landing = task.PassedWork{}
	return h.save()
}

// Untidy reports whether Tidy has anything to do for the note's task, which is zero if the board has none.
func (n Note) Untidy(t task.Task) bool {
	switch {
	case t.Running:
		return false
	case closed(t):
		return true
	}
	return t.Marks.Status != task.InProgress && (n.Unsaved != "" || n.Landing.Commit != "")
}

func closed(t task.Task) bool { return t.ID == "" || t.Archived || t.Marks.Status.Closed() }

// Tidy commits what a killed run or an ended claim has left, and removes a closed task's tree. Work that has not landed keeps its branch.
func (r *Repo) Tidy(ctx context.Context, id task.ID) error {
	h, err := r.hold(ctx, id)
	if err != nil {
		return err
	}
	defer h.lock.Release()
	t, err := r.board.Read().Find(id)
	if err != nil || !h.Untidy(t) {
		return err
	}
	if err := r.commitUnsaved(ctx, h, t); err != nil {
		return err
	}
	if h.Landing.Commit != "" {
		tip, err := r.Git.Latest(ctx)
		if err != nil {
			return err
		}
		if err := r.settleLanding(ctx, h, tip); err != nil {
			return err
		}
	}
	if !closed(t) {
		return nil
	}
	kept, err := r.Git.Remove(ctx, string(id), "")
	if err != nil {
		return err
	}
	if kept != "" {
		r.board.Log().Info("work that has not landed is kept", "task", id, "repo", h.Repo, "branch", kept)
	}
	return h.forget()
}
