package board

import (
	"fmt"

	"taskboard/store"
	"taskboard/store/task"
)

// Overdue reports whether Tick would change anything.
func Overdue(r store.Reader, f task.Facts) (bool, error) {
	tasks, err := r.Expiring(f.Now)
	for _, t := range tasks {
		if c, _ := task.Step(t, task.Event{Action: task.ActionTick}, f); c.Task.Marks != t.Marks {
			return true, nil
		}
	}
	return false, err
}

// Tick lets time act on every task that is waiting for it.
func (tx *Tx) Tick() error {
	tasks, err := tx.Expiring(tx.Facts.Now)
	for _, listed := range tasks {
		// An earlier tick may have told this task something.
		t, err := tx.Find(listed.ID)
		if err == nil {
			_, err = tx.Apply(t, task.Event{Action: task.ActionTick, Actor: task.System()})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", listed.ID, err)
		}
	}
	return err
}
