package api

import (
	"cmp"
	"context"

	"taskboard/store/board"
	"taskboard/store/task"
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
	// A file asks for a status even if the edit does not, and may thus claim the task.
	asked := Edit{Status: cmp.Or(e.Status, string(task.Todo))}
	return b.define(ctx, "create", asked, func(op *board.Operation) error { return op.CreateFile(e.File, e.edit()) })
}
