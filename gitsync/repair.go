package gitsync

import (
	"context"
	"fmt"

	"taskboard/store"
)

// Recover is the one answer to a damaged database. If err says that some work
// met damage, it rebuilds the database and does the work again; any other err
// is returned. The work must have its input in hand, and have stored nothing.
func (cl *Clone) Recover(ctx context.Context, err error, again func() error) error {
	if !store.Damaged(err) {
		return err
	}
	if err := cl.repair(ctx); err != nil {
		return err
	}
	return again()
}

// repair replaces a damaged database by one rebuilt from git, and keeps the
// damaged file. Whatever can still be read of the outbox is carried over.
func (cl *Clone) repair(ctx context.Context) error {
	_ = cl.commitOutbox(ctx)
	owed, unread := cl.store.Read().Outbox()
	kept, err := cl.store.SetAside(cl.clock())
	if err != nil {
		return fmt.Errorf("the database is damaged and cannot be replaced: %w", err)
	}
	if kept == "" {
		return nil
	}
	cl.log.Warn("the database was damaged, and is rebuilt from git", "kept", kept)
	if unread != nil {
		cl.log.Warn("any change whose commit was still pending is lost")
	}
	err = cl.Write(ctx, func(tx *Tx) error {
		for _, e := range owed {
			files, err := tx.FilesOf(e.Task)
			if err == nil && e.Task != "" && (e.Create == nil || len(files) == 0) {
				err = tx.Enqueue(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	_ = cl.commitOutbox(ctx) // if git is busy, the next write or tick does it
	return err
}
