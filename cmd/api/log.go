package api

import (
	"context"
	"time"

	"taskboard/gitsync"
	"taskboard/store/task"
)

// Commit is one entry of the log.
type Commit = gitsync.Event

// LogFilter picks the commits of one task, or with no ID all.
type LogFilter struct {
	ID string `json:"id,omitzero"`
	Paging
}

// Log is one page of commits, newest first.
type Log struct {
	Commits []Commit       `json:"commits"`
	Total   int            `json:"total"`
	Zone    *time.Location `json:"-"`
}

// Log says who changed what.
func (b *Board) Log(ctx context.Context, f LogFilter) (Log, error) {
	if f.ID != "" {
		return queryTask(ctx, b, f.ID, func(v View, t task.Task) (Log, error) {
			return v.LogOf(ctx, t, f.Paging)
		})
	}
	return query(ctx, b, func(v View) (Log, error) {
		commits, total, err := b.clone.History(ctx, v.View, f.Limit, f.Offset)
		return Log{commits, total, v.Policy.Zone}, err
	})
}

// LogOf reads one page of a task's log.
func (v View) LogOf(ctx context.Context, t task.Task, p Paging) (Log, error) {
	commits, total, err := v.board.clone.TaskHistory(ctx, v.View, t, p.Limit, p.Offset)
	return Log{commits, total, v.Policy.Zone}, err
}
