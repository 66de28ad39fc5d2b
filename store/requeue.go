package store

import (
	"encoding/json"
	"slices"
)

// Requeue puts changes that git has lost at the front of the outbox, since they
// were made before all that is there. No entry has the position 0.
func (tx *Tx) Requeue(entries []Entry) error {
	oldest, _, err := tx.OutboxSpan()
	if err != nil {
		return err
	}
	seq := min(oldest, 0)
	for _, e := range slices.Backward(entries) {
		data, err := json.Marshal(e)
		if err != nil {
			return err
		}
		seq--
		if err := tx.exec("INSERT INTO outbox (seq, task, data) VALUES (?, ?, ?)", seq, e.Task, data); err != nil {
			return err
		}
	}
	return nil
}
