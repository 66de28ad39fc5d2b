package store

import "database/sql"

// MetaKey names one value that describes the whole board.
type MetaKey string

// What the board remembers about itself.
const (
	// Branch is the branch that is live, and Tip its last imported commit.
	Branch MetaKey = "branch"
	Tip    MetaKey = "tip"
	// Policy is the text of the last valid policy, if there has been one.
	Policy MetaKey = "policy"
	// Reread is set by a migration that changes how files are read, until all have been read again.
	Reread MetaKey = "reread"
	// History is the tip whose commits are indexed, and whose receipts are stored. Shallow is where git's history ended then.
	History MetaKey = "history"
	Shallow MetaKey = "shallow"
	// RunZone is the zone of the runs' dates. While they are being changed to it, Redated says how far that has come.
	RunZone MetaKey = "run_zone"
	Redated MetaKey = "redated"
	// Wins lists what was won at the arbiter and has not arrived through git.
	Wins MetaKey = "wins"
	// Unmerged is the fetched commit that sync could not merge, while tasks wait for that.
	Unmerged MetaKey = "unmerged"
)

// Meta reads all those values.
func (r Reader) Meta() (map[MetaKey]string, error) {
	meta := map[MetaKey]string{}
	return meta, r.each("SELECT key, value FROM meta", nil, func(rows *sql.Rows) error {
		var key, value string
		err := rows.Scan(&key, &value)
		meta[MetaKey(key)] = value
		return err
	})
}

// SetMeta stores one of them.
func (tx *Tx) SetMeta(key MetaKey, value string) error {
	return tx.exec("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)
}
