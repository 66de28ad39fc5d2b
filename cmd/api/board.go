// Package api is every request and query once, with its JSON, whose fields are only ever
// added. It finds, makes and opens a board. It knows nothing of flags, tools or pages.
package api

import (
	"context"

	"taskboard/gitsync"
)

// Board is an open board. It is safe for concurrent use.
type Board struct {
	*gitsync.Clone
}

// Options are what a board needs from the process.
type Options = gitsync.Options

// Open opens the board in dir.
func Open(ctx context.Context, dir string, o Options) (*Board, error) {
	clone, err := gitsync.Open(ctx, dir, o)
	if err != nil {
		return nil, err
	}
	return &Board{clone}, nil
}
