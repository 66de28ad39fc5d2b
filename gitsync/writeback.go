package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
)

// attempts is how often work starts again because the branch or the arbiter has changed under it.
const attempts = 8

// WriteBack passes on what the outbox holds. Its error says why something is still pending.
func (cl *Clone) WriteBack(ctx context.Context) error {
	// An interrupt must not cut a landing short: finishing takes less time than recovering.
	ctx = context.WithoutCancel(ctx)
	_ = cl.tellArbiter(ctx) // the next claim or tick tries again, and says what is wrong
	commit := func() error { return cl.commitOutbox(ctx) }
	err := cl.Recover(ctx, commit(), commit)
	if err != nil && cl.diskIsFull() {
		return fmt.Errorf("the disk is full: %w", err)
	}
	return err
}

// diskIsFull reports whether too little is left for a write-back. Git does not always say why it could not write.
func (cl *Clone) diskIsFull() bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(cl.repo.CommonDir, &disk) == nil && disk.Bavail < 64
}

// commitOutbox commits the outbox. The callers of one process share a write-back, and when processes
// queue up, the first commits the entries of all. An error says why something is still pending; it loses nothing.
func (cl *Clone) commitOutbox(ctx context.Context) error {
	_, newest, err := cl.store.Read().OutboxSpan()
	if err != nil || newest == 0 {
		return err
	}
	share := func() (led bool, err error) {
		_, err, _ = cl.committing.Do("", func() (any, error) {
			led = true
			return nil, cl.commitInTurn(ctx)
		})
		return led, err
	}
	led, err := share()
	if led {
		return err
	}
	// The write-back that was under way may have read the outbox before this call began. The next has not.
	left, err := cl.holdsUpTo(newest)
	if err != nil || !left {
		return err
	}
	_, err = share()
	return err
}

// holdsUpTo reports whether the outbox still has an entry at or before a position.
func (cl *Clone) holdsUpTo(position int64) (bool, error) {
	oldest, _, err := cl.store.Read().OutboxSpan()
	return oldest != 0 && oldest <= position, err
}

func (cl *Clone) commitInTurn(ctx context.Context) error {
	_, newest, err := cl.store.Read().OutboxSpan()
	if err != nil || newest == 0 {
		return err
	}
	proc.Step("writeback.queued")
	unlock, err := cl.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	left, err := cl.holdsUpTo(newest)
	if err != nil || !left {
		return err
	}
	cl.repo.Yield(ctx)
	return cl.flush(ctx)
}

// flush commits the outbox for a caller that holds the repository's lock.
func (cl *Clone) flush(ctx context.Context) error {
	return againIfMoved(func() error { return cl.flushOnce(ctx) })
}

// againIfMoved starts a landing anew while a person's commits come between.
func againIfMoved(land func() error) (err error) {
	for range attempts {
		err = land()
		if !errors.Is(err, git.ErrMoved) {
			break
		}
	}
	return err
}

func (cl *Clone) flushOnce(ctx context.Context) error {
	var b *batch
	// With its transactions ahead of the queue, the next writes are stored while this one is in git's hands.
	ahead := cl.store.WriteAhead
	err := cl.writeBy(ctx, ahead, func(tx *Tx) error {
		entries, err := tx.Outbox()
		if err == nil {
			b, err = newBatch(cl.repo, tx, entries)
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(b.entries) == 0 {
		return b.waiting
	}
	if err := cl.repo.Busy(b.Branch); err != nil {
		if b.entries[0].Actor != b.entries[len(b.entries)-1].Actor {
			cl.repo.NoteHeldUp()
		}
		return err
	}
	commits, seqs := b.plan()
	next := b.Tip
	if len(commits) > 0 {
		next, err = cl.repo.Build(b.Tip, commits)
		if err != nil {
			return err
		}
	}
	proc.Step("writeback.built")
	if err := cl.noteBy(ahead, func(tx *store.Tx) error { return b.noteLanding(tx, seqs, next) }); err != nil {
		return err
	}
	proc.Step("writeback.boarded")
	if next != b.Tip {
		if err := cl.land(ctx, b.Head, next); err != nil {
			return err
		}
	}
	proc.Step("writeback.landed")
	err = cl.writeBy(ctx, ahead, func(*Tx) error { return nil })
	return cmp.Or(err, b.waiting)
}

// land moves the board's branch from head's tip to next, beneath any
// uncommitted edits. The caller holds the repository's lock.
func (cl *Clone) land(ctx context.Context, head Head, next git.Hash) error {
	return cl.repo.Land(ctx, head.Branch, head.Tip, next, func(path string, base, board, person []byte) ([]byte, bool) {
		merged, conflicts := Merge(ctx, cl.repo, head, path, base, person, board)
		return merged, len(conflicts) == 0
	})
}

// Writable runs work, and refuses it if a file would not take one of its
// changes. So nothing is acknowledged whose commit could never be made.
func (cl *Clone) Writable(tx *Tx, work func() error) error {
	_, before, err := tx.OutboxSpan()
	if err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	entries, err := tx.PatchedSince(before)
	if err != nil {
		return err
	}
	b, err := newBatch(cl.repo, tx, entries)
	if err != nil {
		return err
	}
	for _, e := range b.entries {
		if _, err := b.add(e, map[string][]byte{}); err != nil {
			return task.Invalid("nothing was changed: %v", err)
		}
	}
	return nil
}
