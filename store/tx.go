package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"slices"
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

// ReadImported is Read for a caller that has imported before. A database that has
// been made anew since then would pass for an empty board, so it gives ErrReplaced.
func (s *Store) ReadImported() Reader {
	r := s.Read()
	meta, err := r.Meta()
	if err == nil && meta[Branch] == "" {
		err = ErrReplaced
	}
	return Reader{r.db, err}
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

func newTx(c conn) *Tx {
	return &Tx{Reader: Reader{db: c}, tx: c, op: NewID("op"), unindexed: map[int64]string{}, stirred: map[task.ID]bool{}}
}

// SpareMemory gives the transaction a small page cache. It is for one of many that each write new pages, which would else fill the large one.
func (tx *Tx) SpareMemory() error {
	_, err := tx.tx.Exec("PRAGMA cache_size = -8000")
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
//
// A query that runs once for each task compares with `+?`. SQLite's planner may look at
// the value of a bare `?`, and then compiles the statement anew each time that it is bound.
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
		if len(values) == cap(values) {
			values = slices.Grow(values, len(values)) // append would copy a long list five times over
		}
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

// conn is a connection with a transaction open. A sql.Tx would start a
// goroutine for every query, which doubles the time of a long import.
type conn struct{ *sql.Conn }

func (c conn) Exec(query string, args ...any) (sql.Result, error) {
	return c.ExecContext(context.Background(), query, args...)
}

func (c conn) Query(query string, args ...any) (*sql.Rows, error) {
	return c.QueryContext(context.Background(), query, args...)
}

// ReadAtOnce gives read the database as of one moment. It takes no lock, and read must use no other Reader.
func (s *Store) ReadAtOnce(read func(Reader) error) error {
	db, err := s.current()
	if err != nil {
		return err
	}
	var c conn
	c.Conn, err = db.Conn(context.Background())
	if err != nil {
		return err
	}
	defer func() {
		_, _ = c.Exec("ROLLBACK")
		_ = c.Close()
	}()
	if _, err := c.Exec("BEGIN"); err != nil {
		return err
	}
	return read(Reader{db: c})
}
