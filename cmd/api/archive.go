package api

import (
	"context"
	"fmt"
	"time"

	"taskboard/scan"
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
	done, err := query(ctx, b, func(v View) (scan.Archived, error) {
		actor, err := v.me(ctx)
		if err != nil {
			return scan.Archived{}, err
		}
		return scan.Archive(ctx, b.clone, v.View, scan.Archiving{Age: time.Duration(a.OlderThan), Caller: b.caller, By: actor, DryRun: a.DryRun})
	})
	var warnings []string
	if done.Left > 0 {
		warnings = append(warnings, fmt.Sprintf("%d %s left for a later archive, because of an uncommitted edit, a pending commit, a run or a sync conflict", done.Left, task.Plural(done.Left, "task")))
	}
	return Archived{listOf(done.Moved, len(done.Moved)), storedOf(done.Pending, warnings)}, err
}
