package scan

import (
	"context"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Archiving is a request to move the files of the tasks that were closed at least Age ago.
type Archiving struct {
	Age    time.Duration
	Caller board.Caller
	By     task.Actor
	DryRun bool
}

// Archived is what came of an Archiving.
type Archived struct {
	// Moved has the tasks with their new paths. Left counts those that are as old, and stay.
	Moved []store.Row
	Left  int
	// Pending is why the last batch is not committed yet. No other has followed it.
	Pending error
}

// Archive moves the files in batches, with a commit for each. Those before an error stay moved.
func Archive(ctx context.Context, b *gitsync.Clone, v gitsync.View, a Archiving) (Archived, error) {
	if !v.Policy.HasArchive() {
		return Archived{}, task.Invalid("the policy ignores archive/, so a task moved there would count as deleted; take that pattern out of `ignore`")
	}
	bundles, err := closedBundles(ctx, b, v)
	if err != nil {
		return Archived{}, err
	}
	return mover{Clone: b, Archiving: a}.moveOld(ctx, v, bundles)
}

// A mover carries out an Archiving.
type mover struct {
	*gitsync.Clone
	Archiving
	// byPolicy says that Age is archive_after, and that nobody waits for the end.
	byPolicy bool
}

// inBatches rests between batches, which leaves the locks to others. A plan is not parted from its steps.
func (m mover) inBatches(ctx context.Context, bundles []*bundle, work func([]*bundle) error) error {
	size, restPercent := 2000, time.Duration(5)
	if m.byPolicy {
		size, restPercent = 100, 100
	}
	for len(bundles) > 0 && ctx.Err() == nil {
		n := 0
		for files := 0; n < len(bundles) && files < size; n++ {
			files += len(bundles[n].rows)
		}
		began := time.Now()
		if err := work(bundles[:n]); err != nil || n == len(bundles) {
			return err
		}
		bundles = bundles[n:]
		select {
		case <-ctx.Done():
		case <-time.After(time.Since(began) * restPercent / 100):
		}
	}
	return ctx.Err()
}

func (m mover) moveOld(ctx context.Context, v gitsync.View, bundles []*bundle) (done Archived, err error) {
	old := slices.DeleteFunc(bundles, func(one *bundle) bool { return !one.olderThan(m.Age, v) })
	for _, one := range old {
		done.Left += len(one.moved(v.Policy))
	}
	err = m.inBatches(ctx, old, func(batch []*bundle) error {
		moved, err := m.move(ctx, v, batch)
		done.Moved, done.Left = append(done.Moved, moved...), done.Left-len(moved)
		if err != nil || len(moved) == 0 || m.DryRun {
			return err
		}
		done.Pending = m.commit(ctx, moved[0].ID)
		// More would only make the next write wait.
		return done.Pending
	})
	if done.Pending != nil {
		return done, nil
	}
	return done, err
}

// move stores a batch's moves. It passes over a file that a person is editing: the edit would follow
// the move, but their editor would save the next one under the old name, as a second task with that id.
func (m mover) move(ctx context.Context, v gitsync.View, batch []*bundle) (moved []store.Row, err error) {
	var ids []task.ID
	for _, one := range batch {
		for _, row := range one.rows {
			ids = append(ids, row.ID)
		}
	}
	edited, err := m.Uncommitted(ctx, ids)
	if err != nil {
		return nil, err
	}
	if m.DryRun {
		return settledRows(v, batch, edited)
	}
	err = m.Write(ctx, func(tx *gitsync.Tx) error {
		if m.byPolicy && (tx.Policy.ArchiveAfter != m.Age || tx.PolicyFault != nil) {
			return nil
		}
		rows, err := settledRows(tx.View(), batch, edited)
		if err == nil {
			moved, err = tx.Operate(m.Caller, m.By, board.Checked{}).Archive(rows)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return moved, nil
}

// commit says why the move of a task is still pending. Other tasks' changes may well be.
func (m mover) commit(ctx context.Context, id task.ID) error {
	pending := m.WriteBack(ctx)
	if pending == nil {
		return nil
	}
	own, err := m.Read().Pending(id)
	if err == nil && len(own) == 0 {
		return nil
	}
	return pending
}

// settledRows gives the rows of the settled bundles, with their new paths.
func settledRows(v gitsync.View, batch []*bundle, edited map[string]bool) (rows []store.Row, err error) {
	for _, one := range batch {
		settled, err := one.settled(v, edited)
		if err != nil {
			return nil, err
		}
		if settled {
			rows = append(rows, one.moved(v.Policy)...)
		}
	}
	return rows, v.Place(rows)
}

// settled reports whether the bundle is as it was found, and nothing is under way in any of its files.
func (b bundle) settled(v gitsync.View, edited map[string]bool) (bool, error) {
	for _, row := range b.rows {
		t, err := v.Find(row.ID)
		if err != nil {
			return false, err
		}
		pending, err := v.Pending(row.ID)
		changed := t.Path != row.Path || !t.Marks.Status.Closed() || t.ID == b.id && t.Marks != b.marks
		if err != nil || changed || len(pending) > 0 || edited[t.Path] || t.Running || t.Unmerged != "" || t.Fault != "" {
			return false, err
		}
	}
	return true, nil
}
