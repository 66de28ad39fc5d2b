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

// Forecast gives the outlooks of single tasks.
type Forecast = scan.Forecast

// Forecast holds for as long as the view does.
func (v View) Forecast(ctx context.Context) (*Forecast, error) {
	return scan.NewForecast(ctx, v.board.clone, v.View)
}
