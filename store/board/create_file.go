package board

import (
	"cmp"
	"maps"
	"strings"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// A GivenFile is a whole task file that someone hands in.
type GivenFile struct {
	// Name stands in messages, and for a missing title if it is a path. It may be empty.
	Name string `json:"name,omitzero"`
	Text []byte `json:"text"`
}

// CreateFile adds a task from a file. That is turned into keys, so that it meets every rule that
// keys do. What the edit itself says takes the place of what the file says.
func (op *Operation) CreateFile(file GivenFile, e Edit) error {
	if e.From != "" {
		return task.Invalid("a task to copy and a file are two definitions; give one")
	}
	f, problems := taskfile.ParseNew(file.Name, file.Text, op.tx.Context())
	if err := problems.Err(); err != nil {
		return err
	}
	for _, p := range problems {
		op.Warnings = append(op.Warnings, strings.Replace(p.String(), "warning: ", "", 1))
	}
	set := map[task.Key]string{}
	for _, key := range task.Defaults().Diff(f.Spec) {
		if key != "when" {
			set[key] = taskfile.Show(f.Spec, key)
		}
	}
	maps.Copy(set, e.Set)
	if e.Key == "" {
		e.ID = cmp.Or(e.ID, f.ID)
	}
	e.Set, e.Status = set, cmp.Or(e.Status, string(f.Status))
	own, filed := &e.When, f.Spec.When
	if own.Kind == "" {
		own.Kind, own.Value = filed.Kind, cmp.Or(own.Value, filed.Value)
	}
	own.TZ = cmp.Or(own.TZ, filed.TZ)
	e.Event.Text = cmp.Or(e.Event.Text, f.Reason)
	return op.Create(e)
}
