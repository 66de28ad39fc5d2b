package task

import (
	"fmt"
	"strings"
)

// ForeignKey is a key in a task's file with which another tool would hold the task back.
type ForeignKey struct {
	// Name is the key as typed, and Use what says the same here.
	Name string `json:"name"`
	Use  string `json:"use"`
}

// Cause says what is wrong.
func (k ForeignKey) Cause() string {
	return fmt.Sprintf("%q is another tool's key, and holds the task back while it has a value", k.Name)
}

// Fix says how to let the task go on.
func (k ForeignKey) Fix() string { return fmt.Sprintf("write `%s` in its place, or remove it", k.Use) }

// foreignKeys explains all the task's foreign keys.
func (t Task) foreignKeys() string {
	parts := make([]string, len(t.Foreign))
	for i, k := range t.Foreign {
		parts[i] = k.Cause() + "; " + k.Fix()
	}
	return "in " + t.Path + ", " + strings.Join(parts, ". ")
}
