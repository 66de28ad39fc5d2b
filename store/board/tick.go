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

// Tick lets time act, and plans and their steps follow each other, until nothing more comes of it.
// Plans go first: an approval must not be asked for before it waits for an earlier one's follow-up.
func (tx *Tx) Tick() error {
	for {
		for tx.Stirred() {
			if err := tx.followStirred(); err != nil {
				return err
			}
		}
		if err := tx.expire(); err != nil {
			return err
		}
		if err := tx.beginUnopposed(); err != nil || !tx.Stirred() {
			return err
		}
	}
}

// expire lets time act on every task that is waiting for it.
func (tx *Tx) expire() error {
	tasks, err := tx.Expiring(tx.Facts.Now)
	for _, listed := range tasks {
		// An earlier tick may have told this task something.
		if err := tx.applyTo(listed.ID, task.Event{Action: task.ActionTick, Actor: task.System()}); err != nil {
			return fmt.Errorf("%s: %w", listed.ID, err)
		}
	}
	return err
}
