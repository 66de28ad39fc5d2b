package task

import "fmt"

// Unverified refuses to finish a task whose `verify` tool has not accepted
// the result. Whoever can run the tool sends the event again with Verified set.
type Unverified struct{ Task Task }

func (u Unverified) Error() string {
	return fmt.Sprintf("%s is done only when verify %s has accepted its result", u.Task.ID, u.Task.Verify)
}

func (Unverified) Unwrap() error { return ErrConflict }

// verified lets a result pass that needs no check or has had it, and a person's --force, on record.
func (x *transition) verified() error {
	t, e := x.Task, x.e
	switch {
	case t.Verify == "" || e.Verified:
	case e.Force && e.Actor.Person:
		x.remark("%s forced this: verify %s did not check the result.", e.Actor.Name, t.Verify)
	default:
		return Unverified{t}
	}
	return nil
}
