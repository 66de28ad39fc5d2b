package api

import (
	"cmp"
	"context"
	"slices"

	"taskboard/scan"
	"taskboard/store/board"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// Edit is a new task, or a change to one.
type Edit struct {
	Request
	// From names the task that a new one is a copy of.
	From string `json:"from,omitzero"`
	// Key makes a new task's id. If that task exists, nothing changes.
	Key string `json:"key,omitzero"`
	// Set gives keys their values; "" clears one. Lists are separated by commas.
	Set map[task.Key]string `json:"set,omitzero"`
	// Add and Remove change the lists blocked_by and labels.
	Add    map[task.Key][]string `json:"add,omitzero"`
	Remove map[task.Key][]string `json:"remove,omitzero"`
	// When changes those parts of the schedule that it sets.
	When   schedule.When `json:"when,omitzero"`
	Status string        `json:"status,omitzero"`
}

// Empty reports whether the edit asks for nothing.
func (e Edit) Empty() bool {
	items := slices.Concat(e.Add["blocked_by"], e.Add["labels"], e.Remove["blocked_by"], e.Remove["labels"])
	return len(e.Set)+len(items) == 0 && e.When == (schedule.When{}) && e.Status == "" && e.Message == ""
}

func (e Edit) edit() board.Edit {
	return board.Edit{ID: task.ID(e.ID), From: e.From, Key: e.Key, Set: e.Set, Add: e.Add, Remove: e.Remove, When: e.When, Status: e.Status, Event: e.event("")}
}

// Create adds a task.
func (b *Board) Create(ctx context.Context, e Edit) (Changed, error) {
	return b.define(ctx, "create", e, func(op *board.Operation) error { return op.Create(e.edit()) })
}

// Update changes a task's definition, its status, or both.
func (b *Board) Update(ctx context.Context, e Edit) (Changed, error) {
	if e.Empty() {
		return Changed{}, task.Invalid("nothing to change; give a key, a status or a message")
	}
	return b.define(ctx, "update", e, func(op *board.Operation) error { return op.Update(e.ID, e.edit()) })
}

// define adds a warning for whatever this clone lacks to run the task. That
// cannot fail: the task is stored, and an error would make the caller try again.
func (b *Board) define(ctx context.Context, action task.Action, e Edit, work func(*board.Operation) error) (Changed, error) {
	t, stored, err := b.operate(ctx, action, work)
	if err != nil {
		return Changed{}, err
	}
	lacking, _ := query(ctx, b, func(v View) ([]string, error) { return scan.Unattended(b.clone, v.View, t, b.wording) })
	stored.Warnings = append(stored.Warnings, lacking...)
	changed := Changed{Task: taskOf(t), Stored: stored}
	if e.Status == "" || !t.InRepo() || t.Claim.Holder == "" || t.Marks.Status != task.InProgress || t.Marks.Run != "" {
		return changed, nil
	}
	tree, err := b.prepare(ctx, t)
	if err != nil {
		return Changed{}, err
	}
	changed.Workdir = tree.Dir
	return changed, nil
}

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
