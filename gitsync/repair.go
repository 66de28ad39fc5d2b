package gitsync

import (
	"context"
	"errors"
	"fmt"

	"taskboard/store"
)

// Recover is the one answer to a damaged or replaced database. If err says that some work
// met one, it brings about a sound one and does the work again; any other err is returned.
// The work must have its input in hand, and have stored nothing.
func (cl *Clone) Recover(ctx context.Context, err error, again func() error) error {
	switch {
	case store.Damaged(err):
		// An interrupt must not cut a landing short.
		if err := cl.repair(context.WithoutCancel(ctx)); err != nil {
			return fmt.Errorf("the database is damaged and cannot be replaced: %w", err)
		}
	case errors.Is(err, store.ErrReplaced):
		if _, err := cl.Import(ctx); err != nil {
			return err
		}
	default:
		return err
	}
	return again()
}

// repair replaces a damaged database by one rebuilt from git, and keeps the
// damaged file. Whatever can still be read of the outbox is carried over.
func (cl *Clone) repair(ctx context.Context) error {
	// No write-back may be under way, since it knows its entries by their positions in the old outbox.
	unlock, err := cl.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var unread error
	kept, err := cl.store.Replace(cl.clock(), func(damaged store.Reader, successor *store.Store) error {
		next := Unopened(cl.repo, Options{Clock: cl.clock, Log: cl.log, Progress: cl.progress, Arbiter: cl.gate.given})
		defer next.gate.close()
		next.id, next.store = cl.id, successor
		var owed []store.Entry
		owed, unread = damaged.Outbox()
		if err := next.rebuild(ctx, owed); err != nil {
			return err
		}
		_ = next.flush(ctx) // if git is busy, the next write or tick does it
		return nil
	})
	if kept == "" {
		return err
	}
	cl.log.Warn("the database was damaged, and is rebuilt from git", "kept", kept)
	if unread != nil {
		cl.log.Warn("any change whose commit was still pending is lost")
	}
	return nil
}

// rebuild imports into an empty database, and takes over what its predecessor owed to git.
// Only then may time act, since it must not meet older states.
func (cl *Clone) rebuild(ctx context.Context, owed []store.Entry) error {
	return cl.store.Write(func(inner *store.Tx) error {
		tx, err := cl.beginAtTip(ctx, inner, false)
		if err != nil {
			return err
		}
		if err := tx.TakeOver(owed); err != nil {
			return err
		}
		// A second reading weighs those changes against the commits made since.
		if err := cl.importTip(ctx, tx, len(owed) > 0); err != nil {
			return err
		}
		return tx.Tick()
	})
}
