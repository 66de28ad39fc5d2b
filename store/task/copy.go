package task

import (
	"crypto/sha256"
	"fmt"
)

// MaxInput is the most bytes that a task is given as its input.
const MaxInput = 256 << 10

// KeyedID is the id of the task that is created with a key, in any clone.
func KeyedID(key string) ID {
	sum := sha256.Sum256([]byte(key))
	return ID(fmt.Sprintf("t-%x", sum[:16]))
}

// Copyable refuses a task whose definition cannot be that of a new one.
func (t Task) Copyable() error {
	switch {
	case t.IsFollowUp():
		return Conflict("%s is the one act that %s allowed, and cannot be copied; ask for a new approval", t.ID, t.Parent)
	case t.Archived:
		return Conflict("%s cannot be copied: its file was deleted; restore the file with git to bring it back", t.ID)
	case t.Fault != "":
		return Conflict("%s cannot be copied until its file is mended: %s", t.ID, t.Fault)
	}
	return nil
}

// CopyHeld gives the reason for which an agent's copy of the task waits for a person, or "".
func (t Task) CopyHeld() string {
	if t.withheld() == nil && len(t.Foreign) == 0 {
		return ""
	}
	return fmt.Sprintf("%sit is an agent's copy of %s, which is held back", BrakePrefix, t.ID)
}
