package scan

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"taskboard/gitsync"
	"taskboard/store/task"
)

// archiveEvery is how often the archiver looks. With a shorter archive_after it looks that often, down to once a minute.
const archiveEvery = time.Hour

// archiver carries out the policy's archive_after, beside the loop, so that it holds up no tick.
type archiver struct {
	// after is the archive_after of the last pass, and began its time.
	after time.Duration
	began time.Time
	busy  atomic.Bool
	pass  sync.WaitGroup
}

// startIfDue starts a pass, unless one is under way or the last is recent.
func (a *archiver) startIfDue(ctx context.Context, b *gitsync.Clone, v gitsync.View) {
	after := v.Policy.ArchiveAfter
	recent := after == a.after && v.Facts.Now.Sub(a.began).Abs() < min(max(after, time.Minute), archiveEvery)
	if after == 0 || v.PolicyFault != nil || recent || a.busy.Swap(true) {
		return
	}
	a.after, a.began = after, v.Facts.Now
	a.pass.Go(func() {
		defer a.busy.Store(false)
		if err := archiveOld(ctx, b, v); err != nil && ctx.Err() == nil {
			b.Log().Warn("archiving has stopped, and is tried again", "cause", err)
		}
	})
}

func archiveOld(ctx context.Context, b *gitsync.Clone, v gitsync.View) error {
	bundles, err := closedBundles(ctx, b, v)
	if err != nil {
		return err
	}
	m := mover{Clone: b, Archiving: Archiving{Age: v.Policy.ArchiveAfter, By: task.System()}, byPolicy: true}
	toDate := slices.DeleteFunc(slices.Clone(bundles), func(one *bundle) bool { return one.olderThan(m.Age, v) || !one.looked })
	if err := m.inBatches(ctx, toDate, func(batch []*bundle) error { return keepDates(ctx, b, batch) }); err != nil {
		return err
	}
	done, err := m.moveOld(ctx, v, bundles)
	if len(done.Moved) > 0 {
		b.Log().Info("archived", "tasks", len(done.Moved))
	}
	return cmp.Or(err, done.Pending)
}

// keepDates stores what history has said, so that the next pass need not ask.
func keepDates(ctx context.Context, b *gitsync.Clone, batch []*bundle) error {
	return b.Write(ctx, func(tx *gitsync.Tx) error {
		for _, one := range batch {
			was, err := tx.Find(one.id)
			if err == nil && was.Marks == one.marks {
				t := was
				t.Closed = one.closed
				_, err = tx.Save(was, t)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
