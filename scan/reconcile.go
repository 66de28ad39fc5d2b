package scan

import (
	"context"
	"errors"
	"slices"

	"taskboard/gitsync"
	"taskboard/gitsync/migrate"
	"taskboard/store/task"
)

// Reconciled is what a reconciliation has left to say.
type Reconciled struct {
	Warnings []string
	Pending  error
}

// Reconcile brings database and files in line after anything that may have
// happened while no scanner ran. With reread it trusts nothing that it has
// stored about the files. Reconciled.Pending says why a commit is still to be made.
func Reconcile(ctx context.Context, b *gitsync.Clone, reread bool) (Reconciled, error) {
	if reread {
		if err := b.CheckDatabase(); err != nil {
			return Reconciled{}, err
		}
		if err := b.Reread(ctx); err != nil {
			return Reconciled{}, err
		}
	}
	v, err := b.Look(ctx)
	if err != nil {
		return Reconciled{}, err
	}
	if err := b.ReadReceipts(ctx, v); err != nil {
		return Reconciled{}, err
	}
	// A scanner leaves this to the claim, so that a stretch which many scans see is still one record.
	if reread {
		behind, err := v.Behind(v.Facts.Now)
		if err != nil {
			return Reconciled{}, err
		}
		if err := skip(ctx, b, v, behind); err != nil {
			return Reconciled{}, err
		}
	}
	warnings, err := migrate.AtStart(ctx, b, v)
	if err != nil {
		return Reconciled{}, err
	}
	return Reconciled{Warnings: warnings, Pending: b.WriteBack(ctx)}, nil
}

// skip puts on record those of the tasks' past occurrences that will not run.
func skip(ctx context.Context, b *gitsync.Clone, v gitsync.View, tasks []task.Task) error {
	event := task.Event{Action: task.ActionSkip, Actor: task.System()}
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t task.Task) bool {
		change, err := task.Step(t, event, v.Facts)
		return err != nil || change.Task.Passed.Equal(t.Passed)
	})
	if len(tasks) == 0 {
		return nil
	}
	var records []task.Run
	err := b.Write(ctx, func(tx *gitsync.Tx) error {
		records = nil
		for _, listed := range tasks {
			t, err := tx.Find(listed.ID)
			if err != nil {
				return err
			}
			change, err := tx.Apply(t, event)
			if err != nil && !errors.Is(err, task.ErrConflict) {
				return err
			}
			records = append(records, change.Runs...)
		}
		return nil
	})
	for _, r := range records {
		b.Log().Info(string(r.Outcome), "task", r.Task, "occurrence", r.Occurrence, "detail", r.Detail)
	}
	return err
}
