package api

import (
	"context"
	"errors"
	"time"

	"taskboard/scan/run"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Claimed is a task as its new holder sees it, with the claim's token.
type Claimed struct {
	Detail
	Brief string `json:"brief"`
	// Workdir is the work tree of a task with `work_in`.
	Workdir string `json:"workdir,omitzero"`
	Stored
}

// Claim takes a task.
func (b *Board) Claim(ctx context.Context, r Request) (Claimed, error) {
	return b.claim(ctx, func(op *board.Operation) error { return op.Do(r.ID, r.event(task.ActionClaim)) })
}

// NextClaim asks for the best ready task that has the labels, and is the caller's or nobody's.
type NextClaim struct {
	Labels []string `json:"labels,omitzero"`
	Lease  Duration `json:"lease,omitzero"`
}

// ClaimNext takes that task. It passes over those whose work trees cannot be prepared, and says so.
func (b *Board) ClaimNext(ctx context.Context, n NextClaim) (Claimed, error) {
	var failed []unprepared
	for {
		canWork := b.passing(failed)
		c, err := b.claim(ctx, func(op *board.Operation) error {
			op.CanWork = canWork
			return op.ClaimNext(store.Filter{Labels: n.Labels}, task.Event{Lease: time.Duration(n.Lease)})
		})
		u, refused := errors.AsType[unprepared](err)
		if refused {
			failed = append(failed, u)
			continue
		}
		if len(failed) > 0 && errors.Is(err, task.ErrNotFound) {
			return c, failed[0]
		}
		for _, u := range failed {
			c.Warnings = append(c.Warnings, u.Error())
		}
		return c, err
	}
}

// claim does not fail while the claim stands, since that would hide it from its holder.
func (b *Board) claim(ctx context.Context, work func(*board.Operation) error) (Claimed, error) {
	t, stored, err := b.operate(ctx, task.ActionClaim, work)
	if err != nil {
		return Claimed{}, err
	}
	c := Claimed{Detail: Detail{Task: taskOf(t), Body: t.Body}, Stored: stored}
	tree, err := b.prepare(ctx, t)
	if err != nil {
		return Claimed{}, err
	}
	if tree != nil {
		c.Workdir = tree.Dir
	}
	err = b.Read(ctx, func(v View) (err error) {
		c.Detail, err = v.Detail(t)
		if err != nil {
			return err
		}
		c.Brief, err = run.BriefIn(v.View, t, tree)
		return err
	})
	if err != nil {
		c.Warnings = append(c.Warnings, "it is claimed, but its brief could not be read: "+err.Error())
	}
	if c.Claim != nil {
		c.Claim.Token = t.Claim.Token
	}
	return c, nil
}
