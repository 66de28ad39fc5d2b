package api

import (
	"context"

	"taskboard/scan"
)

// Outlook is what will come of a task's schedule in this clone.
type Outlook = scan.Outlook

// Outlooks gives that of each open task that has a schedule.
func (v View) Outlooks(ctx context.Context) ([]Outlook, error) {
	return scan.Outlooks(ctx, v.board.clone, v.View)
}
