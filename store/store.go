// Package store is the SQLite sidecar: the truth of each task's execution, the
// index that reads come from, and the outbox of changes bound for git. It
// knows nothing of git itself, and starts no process.
package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"
)

//go:embed schema/*.sql
var migrations embed.FS

// ErrNewer is wrapped by the error for a database that a later release wrote.
var ErrNewer = errors.New("upgrade taskboard")

// Every commit is synced, because an occurrence must be spent durably before
// its agent starts. database/sql never shares a connection, so none needs a mutex.
// A reader's page cache is small, since fresh memory costs more than reading a page again.
const options = "?mode=rw&_journal_mode=WAL&_synchronous=FULL&_busy_timeout=10000&_stmt_cache_size=64&_mutex=no&_cache_size=-256"

// keptConnections spares a server with many clients from opening the file, reading
// the schema and preparing each statement again and again.
const keptConnections = 16

// Store is an open sidecar. It is safe for concurrent use.
type Store struct {
	dir string // "" in memory

	mu   sync.Mutex
	db   *sql.DB
	file fs.FileInfo

	writers queue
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
	db, err := sql.Open(driverName, uri+"?_stmt_cache_size=64")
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

func (s *Store) connect() (current bool, err error) {
	if s.db != nil {
		// Other goroutines' Readers hold the old pool. Left without a connection, it answers them with ErrReplaced.
		s.db.SetMaxIdleConns(0)
	}
	file, err := os.Stat(s.path())
	if err != nil {
		return false, err
	}
	s.db = sql.OpenDB(connector{s, file})
	s.db.SetMaxIdleConns(keptConnections)
	have, want, err := versions(s.db)
	if err == nil {
		s.file = file
	}
	return have == len(want), err
}

// lost reports whether the file is missing or empty.
func (s *Store) lost() bool {
	info, err := os.Stat(s.path())
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
}

func (s *Store) open() error {
	if !s.lost() {
		if current, err := s.connect(); current && err == nil {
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
	if s.lost() {
		if err := s.create(); err != nil {
			return err
		}
	}
	if _, err := s.connect(); err != nil {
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

// migrate applies the missing migrations in one transaction, and so with one sync.
func migrate(db *sql.DB) error {
	have, want, err := versions(db)
	if err != nil || have == len(want) {
		return err
	}
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	for ; have < len(want); have++ {
		script, _ := migrations.ReadFile("schema/" + want[have].Name())
		if _, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", script, have+1)); err != nil {
			_ = tx.Rollback()
			return err
		}
	}
	return tx.Commit()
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
	if s.dir == "" {
		return
	}
	// The file is not truncated: that makes some file systems wait for the disk.
	f, err := os.OpenFile(filepath.Join(s.SignalDir(), "changed"), os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil {
		_, _ = f.WriteString("\n")
		_ = f.Close()
	}
}
