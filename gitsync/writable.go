package gitsync

import (
	"taskboard/store"
	"taskboard/store/task"
)

// Writable runs work, and refuses it if a file would not take one of its
// changes. So nothing is acknowledged whose commit could never be made.
func (cl *Clone) Writable(tx *Tx, work func() error) error {
	_, before, err := tx.OutboxSpan()
	if err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	entries, err := tx.PatchedSince(before)
	if err != nil {
		return err
	}
	return cl.rehearse(tx, entries)
}

func (cl *Clone) rehearse(tx *Tx, entries []store.Entry) error {
	var b batch
	if err := b.take(cl.repo, tx, entries); err != nil {
		return err
	}
	for _, e := range b.entries {
		if _, err := b.add(e, map[string][]byte{}); err != nil {
			return task.Invalid("nothing was changed: %v", err)
		}
	}
	return nil
}
