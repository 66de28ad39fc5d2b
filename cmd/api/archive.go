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
	plans, err := plansByStep(v)
	if err != nil {
		return nil, err
	}
	var history map[string]time.Time
	for _, row := range slices.DeleteFunc(rows, inArchive) {
		t, err := v.Find(row.ID)
		name, fault := path.Base(t.Path), t.Fault
		// A step goes when its plan does, and keeps its folder.
		if plan, isStep := plans[row.ID]; isStep {
			t = plan
			if path.Dir(row.Path) != path.Dir(plan.Path) {
				name = path.Join(path.Base(path.Dir(row.Path)), name)
			}
		}
		if err == nil && !t.Marks.Status.Closed() {
			continue
		}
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
		if fault == "" && t.Fault == "" && !t.Closed.IsZero() && !t.Closed.Add(age).After(v.Facts.Now) {
			row.Path = path.Join("archive", t.Closed.In(v.Policy.Zone).Format("2006-01"), name)
			old = append(old, row)
		}
	}
	return old, nil
}

// plansByStep gives the plan of each step and follow-up, for the plans that are not in the archive yet.
func plansByStep(v gitsync.View) (map[task.ID]task.Task, error) {
	rows, _, err := v.List(store.Filter{Types: []task.Type{task.Plan}, Statuses: task.Statuses()})
	plans := map[task.ID]task.Task{}
	for _, row := range slices.DeleteFunc(rows, inArchive) {
		plan, err := v.Find(row.ID)
		if err != nil {
			return nil, err
		}
		for _, id := range plan.StepIDs() {
			plans[id], plans[task.FollowUp(id)] = plan, plan
		}
	}
	return plans, err
}

func inArchive(r store.Row) bool { return strings.HasPrefix(r.Path, "archive/") }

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
