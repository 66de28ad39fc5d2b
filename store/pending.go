package store

// PatchedSince reads all entries, oldest first, of the tasks whose existing
// files were given one after a position in the outbox.
func (r Reader) PatchedSince(position int64) ([]Entry, error) {
	return all(r, scanEntry, `SELECT seq, task, data FROM outbox
		WHERE task IN (SELECT task FROM outbox WHERE seq > ? AND CAST(data AS TEXT) ->> 'path' IS NULL) ORDER BY seq`, position)
}
