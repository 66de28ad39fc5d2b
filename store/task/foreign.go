package task

import "fmt"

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
