package api

import (
	"context"

	"taskboard/store/board"
)

// File is a whole task file.
type File = board.GivenFile

// FileEdit is a new task from a file. What the edit says replaces what the file says.
type FileEdit struct {
	Edit
	File File `json:"file"`
}

// CreateFile adds that task.
func (b *Board) CreateFile(ctx context.Context, e FileEdit) (Changed, error) {
	return b.define(ctx, "create", e.Edit, func(op *board.Operation) error { return op.CreateFile(e.File, e.edit()) })
}
