package store

import (
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"time"

	"taskboard/store/task"
)

// Reader asks the database questions, inside a transaction or outside.
type Reader struct {
	db interface {
		Query(query string, args ...any) (*sql.Rows, error)
	}
	err error
}

// Read returns a Reader that takes no lock.
func (s *Store) Read() Reader {
	db, err := s.current()
	return Reader{db, err}
}

// Tx is one operation: all of it is stored, or none.
type Tx struct {
	Reader
	// Facts are those of the moment at which the write lock was won.
	Facts task.Facts
	// Arbitrated says that changes of state are also bound for the arbiter.
	Arbitrated bool

	// unindexed holds the texts, by row, that are still to be made searchable.
	unindexed map[int64]string
	// stirred holds what TakeStirred gives.
	stirred map[task.ID]bool

	tx      conn
	op      string
	changed bool
}

// Write runs work in a transaction that holds the database's write lock.
func (s *Store) Write(work func(*Tx) error) error {
	db, unlock, err := s.acquire()
	if err != nil {
		return err
	}
	defer unlock()
	tx := &Tx{op: NewID("op"), unindexed: map[int64]string{}, stirred: map[task.ID]bool{}}
	err = transact(db, func(inner conn) error {
		tx.db, tx.tx = inner, inner
		if s.dir != "" {
			// A writer's page cache fills only in a long import.
			if _, err := inner.Exec("PRAGMA cache_size = -24000"); err != nil {
				return err
			}
		}
		if err := work(tx); err != nil {
			return err
		}
		return tx.index()
	})
	if err == nil && tx.changed {
		s.Signal()
	}
	return err
}

var errRehearsal = errors.New("rehearsal")

// Rehearse is Write, except that nothing is stored.
func (s *Store) Rehearse(work func(*Tx) error) error {
	err := s.Write(func(tx *Tx) error {
		tx.unindexed = nil
		if err := work(tx); err != nil {
			return err
		}
		return errRehearsal
	})
	if errors.Is(err, errRehearsal) {
		return nil
	}
	return err
}

// NewID returns the prefix, a hyphen and 12 random hex digits.
func NewID(prefix string) string {
	var random [6]byte
	_, _ = rand.Read(random[:])
	return prefix + "-" + hex.EncodeToString(random[:])
}

// count runs a statement and returns the number of rows that it changed.
func (tx *Tx) count(query string, args ...any) (int64, error) {
	result, err := tx.tx.Exec(query, args...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	tx.changed = tx.changed || n > 0
	return n, err
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.count(query, args...)
	return err
}

type args = []any

// each calls scan once for every row. scan must not query: in memory there is one connection.
func (r Reader) each(query string, args args, scan func(*sql.Rows) error) error {
	if r.err != nil {
		return r.err
	}
	rows, err := r.db.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// one reads a single row, and leaves dest as it is if there is none.
func (r Reader) one(query string, args args, dest ...any) error {
	return r.each(query, args, func(rows *sql.Rows) error { return rows.Scan(dest...) })
}

// all reads every row with scan. The result is never nil.
func all[T any](r Reader, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	values := []T{}
	err := r.each(query, args, func(rows *sql.Rows) error {
		value, err := scan(rows)
		values = append(values, value)
		return err
	})
	return values, err
}

func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

func (r Reader) ids(query string, args ...any) ([]task.ID, error) {
	return all(r, column[task.ID], query, args...)
}

// unix is NULL for the zero time.
func unix(t time.Time) sql.NullInt64 { return sql.NullInt64{Int64: t.Unix(), Valid: !t.IsZero()} }

func fromUnix(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

// MetaKey names one value that describes the whole board.
type MetaKey string

// What the board remembers about itself.
const (
	// Branch is the branch that is live, and Tip its last imported commit.
	Branch MetaKey = "branch"
	Tip    MetaKey = "tip"
	// Policy is the text of the last valid policy, if there has been one.
	Policy MetaKey = "policy"
	// Receipts is the commit up to which receipts have been read from history.
	Receipts MetaKey = "receipts"
	// Reread is set by a migration that changes how files are read, until all have been read again.
	Reread MetaKey = "reread"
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

// Attempt runs work, and undoes it if it fails, so that the transaction can go on.
func (tx *Tx) Attempt(work func() error) error {
	if _, err := tx.tx.Exec("SAVEPOINT attempt"); err != nil {
		return err
	}
	failure := work()
	end := "RELEASE attempt"
	if failure != nil {
		end = "ROLLBACK TO attempt; " + end
	}
	if _, err := tx.tx.Exec(end); err != nil {
		return err
	}
	return failure
}
