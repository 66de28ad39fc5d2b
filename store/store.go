// Package store is the SQLite sidecar: the truth of each task's execution, the
// index that reads come from, and the outbox of changes bound for git. It
// knows nothing of git itself, and starts no process.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mattn/go-sqlite3"
	"github.com/rogpeppe/go-internal/lockedfile"
)

//go:embed schema/*.sql
var migrations embed.FS

// ErrNewer is wrapped by the error for a database that a later release wrote.
var ErrNewer = errors.New("upgrade taskboard")

// Every commit is synced, because an occurrence must be spent durably before
// its agent starts. database/sql never shares a connection, so none needs a mutex.
// A reader's page cache is small, since fresh memory costs more than reading a page again.
const options = "?_journal_mode=WAL&_synchronous=FULL&_busy_timeout=10000&_stmt_cache_size=64&_mutex=no&_cache_size=-256"

// Store is an open sidecar. It is safe for concurrent use.
type Store struct {
	dir string // "" in memory

	mu   sync.Mutex
	db   *sql.DB
	file fs.FileInfo
}

// Open opens board.db in dir, and creates or migrates it as needed.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	return s, s.open()
}

// Memory opens an empty store that lasts until it is closed.
func Memory() (*Store, error) { return transient("file::memory:") }

// Scratch is Memory, except that SQLite moves what passes 2 MB to a nameless temporary file.
func Scratch() (*Store, error) { return transient("file:") }

func transient(uri string) (*Store, error) {
	db, err := sql.Open(driver, uri+"?_stmt_cache_size=64")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &Store{db: db}, migrate(db)
}

func (s *Store) path() string { return filepath.Join(s.dir, "board.db") }

// lock queues writers in the kernel. SQLite's own busy handler polls, which
// starves some of many writers, and does not cover the creation of a database.
func (s *Store) lock() (unlock func(), err error) {
	if s.dir == "" {
		return func() {}, nil
	}
	return lockedfile.MutexAt(filepath.Join(s.dir, "db.lock")).Lock()
}

func (s *Store) connect(mode string) (current bool, err error) {
	if s.db != nil {
		// Other goroutines' Readers hold the old pool, so it stays open. It keeps
		// no connection, which takes their next query to the new file.
		s.db.SetMaxIdleConns(0)
	}
	uri := url.URL{Scheme: "file", Path: s.path()}
	s.db, err = sql.Open(driver, uri.String()+options+"&mode="+mode)
	if err != nil {
		return false, err
	}
	have, want, err := versions(s.db)
	if err == nil {
		s.file, err = os.Stat(s.path())
	}
	return have == len(want), err
}

func (s *Store) open() error {
	if info, err := os.Stat(s.path()); err == nil && info.Size() > 0 {
		if current, err := s.connect("rw"); current && err == nil {
			return nil
		}
	}
	if err := os.MkdirAll(s.SignalDir(), 0o777); err != nil {
		return err
	}
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Stat(s.path()); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		// The log of a lost database must not be read into its successor, and
		// only a new file tells running processes that there is a successor.
		for _, suffix := range []string{"-wal", "-shm", ""} {
			_ = os.Remove(s.path() + suffix)
		}
	}
	if _, err := s.connect("rwc"); err != nil {
		return fmt.Errorf("open %s: %w", s.path(), err)
	}
	return migrate(s.db)
}

func versions(db *sql.DB) (have int, want []fs.DirEntry, err error) {
	want, _ = migrations.ReadDir("schema")
	err = db.QueryRow("PRAGMA user_version").Scan(&have)
	if err == nil && have > len(want) {
		err = fmt.Errorf("it has the newer format %d, and this program reads up to %d; %w", have, len(want), ErrNewer)
	}
	return have, want, err
}

func migrate(db *sql.DB) error {
	have, want, err := versions(db)
	for ; err == nil && have < len(want); have++ {
		script, _ := migrations.ReadFile("schema/" + want[have].Name())
		err = transact(db, func(tx conn) error {
			_, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", script, have+1))
			return err
		})
	}
	return err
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

// transact takes the write lock at once: a deferred transaction fails when it meets another writer.
func transact(db *sql.DB, work func(conn) error) (err error) {
	var c conn
	c.Conn, err = db.Conn(context.Background())
	if err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = c.Exec("ROLLBACK")
		}
		_ = c.Close()
	}()
	if _, err := c.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	if err := work(c); err != nil {
		return err
	}
	_, err = c.Exec("COMMIT")
	committed = err == nil
	return err
}

// current returns the database, reopened if its file was deleted, emptied or
// replaced under a process that is still running.
func (s *Store) current() (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != "" {
		if now, err := os.Stat(s.path()); err != nil || now.Size() == 0 || !os.SameFile(now, s.file) {
			if err := s.open(); err != nil {
				s.file = nil
				return nil, err
			}
		}
	}
	return s.db, nil
}

// acquire returns the database with the write lock held. The file may be
// replaced while a writer waits, and what it wrote to the old one would be lost.
func (s *Store) acquire() (db *sql.DB, unlock func(), err error) {
	for {
		db, err = s.current()
		if err != nil {
			return nil, nil, err
		}
		s.mu.Lock()
		opened, same := s.file, s.db == db
		s.mu.Unlock()
		unlock, err = s.lock()
		if err != nil || s.dir == "" {
			return db, unlock, err
		}
		if now, err := os.Stat(s.path()); err == nil && same && os.SameFile(now, opened) {
			return db, unlock, nil
		}
		unlock()
	}
}

// Close closes the database.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

// SignalDir is a folder in which a file is written after each change, for
// other processes to watch. The database's own folder will not do: on macOS a
// watcher opens and closes every file, and that drops SQLite's locks.
func (s *Store) SignalDir() string { return filepath.Join(s.dir, "signal") }

// Signal tells watchers that the board has changed.
func (s *Store) Signal() {
	if s.dir != "" {
		_ = os.WriteFile(filepath.Join(s.SignalDir(), "changed"), []byte{'\n'}, 0o666)
	}
}

// Damaged reports whether an error means that the database file is corrupt.
func Damaged(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	return ok && (e.Code == sqlite3.ErrCorrupt || e.Code == sqlite3.ErrNotADB)
}

// Check reads the whole database. Its error is Damaged if the file is.
func (s *Store) Check() error {
	var verdict string
	if err := s.Read().one("PRAGMA quick_check(1)", nil, &verdict); err != nil || verdict == "ok" {
		return err
	}
	return fmt.Errorf("%s: %w", verdict, sqlite3.Error{Code: sqlite3.ErrCorrupt})
}

// SetAside renames a damaged database and starts an empty one. It returns the
// damaged file's new path, or "" if another process has replaced it already.
func (s *Store) SetAside(now time.Time) (kept string, err error) {
	unlock, err := s.lock()
	if err != nil {
		return "", err
	}
	probe := &Store{dir: s.dir}
	_, err = probe.connect("rw")
	if err == nil {
		err = probe.Check()
	}
	_ = probe.Close()
	if Damaged(err) {
		kept = fmt.Sprintf("%s.damaged-%s-%d", s.path(), now.UTC().Format("20060102T150405Z"), os.Getpid())
		_ = os.Rename(s.path()+"-wal", kept+"-wal")
		err = os.Rename(s.path(), kept)
	}
	unlock()
	if err != nil {
		return "", err
	}
	_, err = s.current()
	return kept, err
}
