package gitsync

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store"
)

const (
	// followedCommits is how far an import moves the index of commits along with it. Beyond that, ReadReceipts does.
	followedCommits = 500
	// pieceRows is how many commits, touches or runs ReadReceipts writes in one transaction.
	pieceRows = 5000
	// turnPoll is how often a process looks whether another has finished the index.
	turnPoll = 20 * time.Millisecond
)

var (
	errFar       = errors.New("the branch has moved too far")
	errOvertaken = errors.New("another process has changed the index of commits")
)

// historian keeps a store's index of commits, and the receipts in them, in step with git.
type historian struct {
	*Clone
	into    *store.Store
	view    View
	shallow git.Shallow
}

func (cl *Clone) historian(into *store.Store, v View) (historian, error) {
	shallow, err := cl.repo.Shallow()
	return historian{cl, into, v, shallow}, err
}

// goal is the latest imported tip, so that an older view never takes the index back. A store that has imported nothing gets the view's.
func goal(meta map[store.MetaKey]string, v View) string {
	return cmp.Or(meta[store.Tip], v.Tip.String())
}

// reaches reports whether the index is that of a tip. A shallow clone's history can change under the same tip.
func (h historian) reaches(meta map[store.MetaKey]string, tip string) bool {
	return meta[store.History] == tip && meta[store.Shallow] == string(h.shallow)
}

// followHistory moves the index from one imported tip to the next, inside the import's transaction.
func (cl *Clone) followHistory(ctx context.Context, tx *store.Tx, was, tip git.Hash) error {
	if was == tip || tip.IsZero() {
		return nil
	}
	meta, err := tx.Meta()
	if err != nil {
		return err
	}
	// No import fails for what git cannot give of its past. ReadReceipts meets that again, and reports it.
	h, unread := cl.historian(cl.store, View{})
	if unread != nil || !h.reaches(meta, was.String()) {
		return nil
	}
	p, unread := h.plan(ctx, tx.Reader, tip, followedCommits)
	if unread != nil || p.stored-p.kept > followedCommits {
		return nil
	}
	all, unread := h.readPiece(ctx, &p, math.MaxInt)
	if unread != nil {
		return nil
	}
	if p.stored > p.kept {
		if err := tx.DropCommits(p.kept); err != nil {
			return err
		}
	}
	if err := all.save(tx); err != nil {
		return err
	}
	return tx.SetMeta(store.History, tip.String())
}

// ReadReceipts completes the index of commits and takes in their receipts, as far as the latest import. Imports keep it
// complete, so there is work only after a rebuild, a leap or a new time zone. That is done in pieces, and goes on after a kill.
func (cl *Clone) ReadReceipts(ctx context.Context, v View) error {
	return cl.readHistory(ctx, cl.store, v)
}

func (cl *Clone) readHistory(ctx context.Context, into *store.Store, v View) error {
	for !v.Tip.IsZero() {
		h, err := cl.historian(into, v)
		if err != nil {
			return err
		}
		meta, err := into.Read().Meta()
		if err != nil || store.RunsDated(meta, v.Policy.Zone) && h.reaches(meta, goal(meta, v)) {
			return err
		}
		// The lock only saves doing the work twice, so a disk that has none for us will do.
		turn, err := proc.TryLock(cl.LockPath("history"))
		if errors.Is(err, proc.ErrHeld) {
			time.Sleep(turnPoll)
			err = ctx.Err()
		} else {
			err = h.catchUp(ctx)
			turn.Release()
		}
		if err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return nil
}

// catchUp does the next part of what ReadReceipts lacks.
func (h historian) catchUp(ctx context.Context) error {
	zone := h.view.Policy.Zone
	meta, err := h.into.Read().Meta()
	if err != nil {
		return err
	}
	if !store.RunsDated(meta, zone) {
		return h.into.Write(func(tx *store.Tx) error { return tx.DateRuns(zone, pieceRows) })
	}
	if h.reaches(meta, goal(meta, h.view)) {
		return nil
	}
	// From here on no import touches the index, and each piece sees that nothing else has.
	mark, tip := store.NewID("partial"), plumbing.NewHash(goal(meta, h.view))
	if err := h.into.Write(func(tx *store.Tx) error { return tx.SetMeta(store.History, mark) }); err != nil {
		return err
	}
	write := func(work func(*store.Tx) error) error {
		return h.into.Write(func(tx *store.Tx) error {
			meta, err := tx.Meta()
			if err != nil {
				return err
			}
			if meta[store.History] != mark {
				return errOvertaken
			}
			tx.Facts = h.view.Facts
			if err := tx.SpareMemory(); err != nil {
				return err
			}
			return work(tx)
		})
	}
	if meta[store.Shallow] != string(h.shallow) {
		if err := h.dropDownTo(0, write); err != nil {
			return err
		}
		if err := write(func(tx *store.Tx) error { return tx.SetMeta(store.Shallow, string(h.shallow)) }); err != nil {
			return err
		}
	}
	p, err := h.plan(ctx, h.into.Read(), tip, math.MaxInt)
	if err != nil {
		return err
	}
	if err := h.dropDownTo(p.kept, write); err != nil {
		return err
	}
	for total := len(p.steps); len(p.steps) > 0; {
		next, err := h.readPiece(ctx, &p, pieceRows)
		if err != nil {
			return err
		}
		if err := write(next.save); err != nil {
			return err
		}
		h.report(Indexing, total-len(p.steps), total)
	}
	return write(func(tx *store.Tx) error { return h.finish(ctx, tx, tip) })
}

// finish declares the index that of tip, and adds what has been imported meanwhile.
func (h historian) finish(ctx context.Context, tx *store.Tx, tip git.Hash) error {
	meta, err := tx.Meta()
	if err != nil {
		return err
	}
	if err := tx.SetMeta(store.History, tip.String()); err != nil {
		return err
	}
	return h.followHistory(ctx, tx, tip, plumbing.NewHash(meta[store.Tip]))
}

func (h historian) dropDownTo(kept int64, write func(func(*store.Tx) error) error) error {
	for {
		stored, err := h.into.Read().CountCommits()
		if err != nil || stored <= kept {
			return err
		}
		if err := write(func(tx *store.Tx) error { return tx.DropCommits(max(kept, stored-pieceRows)) }); err != nil {
			return err
		}
	}
}

// inHistory gives read a complete index, as of one moment. If the sidecar cannot take that, as on a full disk, a scratch store does.
func (cl *Clone) inHistory(ctx context.Context, v View, read func(store.Reader) error) error {
	if v.Tip.IsZero() {
		return read(v.Reader)
	}
	err := cl.readIndex(ctx, cl.store, v, read)
	if !store.Unwritable(err) {
		return err
	}
	scratch, err := store.Memory()
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Close() }()
	return cl.readIndex(ctx, scratch, v, read)
}

func (cl *Clone) readIndex(ctx context.Context, from *store.Store, v View, read func(store.Reader) error) error {
	for {
		if err := cl.readHistory(ctx, from, v); err != nil {
			return err
		}
		err := from.ReadAtOnce(func(r store.Reader) error {
			meta, err := r.Meta()
			if err != nil {
				return err
			}
			if meta[store.History] != goal(meta, v) {
				return errOvertaken
			}
			return read(r)
		})
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
}
