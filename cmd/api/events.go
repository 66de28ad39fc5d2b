package api

import (
	"context"
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

// eventsAtOnce is the most that one call of Events gives.
const eventsAtOnce = 500

// ErrFeedGap is the error for a position after which events are missing.
var ErrFeedGap = store.ErrFeedGap

// Event is one thing that happened. It holds no free text.
type Event struct {
	// Cursor is the position after it.
	Cursor Cursor    `json:"id"`
	At     time.Time `json:"at"`
	// Task is empty if the event is about the board as a whole.
	Task   task.ID     `json:"task,omitzero"`
	Action task.Action `json:"action"`
	// Actor is empty for a change that came as a commit or from the arbiter.
	Actor  string      `json:"actor,omitzero"`
	Was    task.Status `json:"was,omitzero"`
	Status task.Status `json:"status,omitzero"`
	Run    task.RunID  `json:"run,omitzero"`
}

// Events reads the next events after a position, oldest first. It gives none at the feed's end.
func (b *Board) Events(ctx context.Context, after Cursor) ([]Event, error) {
	return query(ctx, b, func(v View) ([]Event, error) {
		stored, err := v.Feed(after, eventsAtOnce)
		events := make([]Event, len(stored))
		for i, e := range stored {
			events[i] = Event(e)
		}
		return events, err
	})
}

// Cursor is a place in the feed of events.
type Cursor = store.Cursor

// FeedEnd gives the place after the newest event.
func (b *Board) FeedEnd(ctx context.Context) (Cursor, error) { return query(ctx, b, View.FeedEnd) }

// Changes signals whenever the board may have changed, until ctx ends.
func (b *Board) Changes(ctx context.Context) (<-chan struct{}, error) {
	return query(ctx, b, func(v View) (<-chan struct{}, error) { return b.clone.Changes(ctx, v.Branch) })
}
