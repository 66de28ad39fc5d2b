package api

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/migrate"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Archiving picks the tasks that were closed at least OlderThan ago.
type Archiving struct {
	OlderThan Duration `json:"older_than"`
	DryRun    bool     `json:"dry_run,omitzero"`
}

// Archived lists tasks with their new paths.
type Archived struct {
	List[Row]
	Stored
}

// Archive moves files to archive/YYYY-MM/. The tasks stay on the board as they are, so nothing is unblocked or blocked by it.
func (b *Board) Archive(ctx context.Context, a Archiving) (Archived, error) {
	old, err := query(ctx, b, func(v View) ([]store.Row, error) { return b.old(ctx, v.View, time.Duration(a.OlderThan)) })
	if err != nil || a.DryRun || len(old) == 0 {
		return Archived{listOf(old, len(old)), storedOf(nil, nil)}, err
	}
	var moved []store.Row
	_, stored, err := b.operate(ctx, "archive", func(op *board.Operation) (err error) {
		moved, err = op.Archive(old)
		return err
	})
	return Archived{listOf(moved, len(moved)), stored}, err
}

func (b *Board) old(ctx context.Context, v gitsync.View, age time.Duration) (old []store.Row, err error) {
	if !v.Policy.IsTask("archive/2000-01/task.md") {
		return nil, task.Invalid("the policy ignores archive/, so a task moved there would count as deleted; take that pattern out of `ignore`")
	}
	rows, _, err := v.List(store.Filter{Statuses: []task.Status{task.Done, task.Canceled}})
	if err != nil {
		return nil, err
	}
	var history map[string]time.Time
	for _, row := range slices.DeleteFunc(rows, func(r store.Row) bool { return strings.HasPrefix(r.Path, "archive/") }) {
		t, err := v.Find(row.ID)
		if err == nil && t.Marks == (task.Marks{Status: t.Marks.Status}) {
			t.Closed, err = closedAtOrigin(v, t)
		}
		if err == nil && t.Closed.IsZero() && history == nil {
			history, err = b.clone.StatusChanges(ctx, v)
		}
		if err != nil {
			return nil, err
		}
		if t.Closed.IsZero() {
			t.Closed = history[t.Path]
		}
		if t.Fault == "" && !t.Closed.IsZero() && !t.Closed.Add(age).After(v.Facts.Now) {
			row.Path = path.Join("archive", t.Closed.In(v.Policy.Zone).Format("2006-01"), path.Base(t.Path))
			old = append(old, row)
		}
	}
	return old, nil
}

// closedAtOrigin gives the closing date of a task whose state is as it arrived: that in its source, if it was imported.
func closedAtOrigin(v gitsync.View, t task.Task) (time.Time, error) {
	comments, err := v.Comments(t.ID)
	for _, c := range comments {
		if strings.HasPrefix(c.ID, migrate.OriginPrefix) {
			return c.At, nil
		}
	}
	return t.Closed, err
}
