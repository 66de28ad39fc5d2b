package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"taskboard/store/durable"
)

// ErrReplaced says that a reading began in a database that another has succeeded, and must begin again.
var ErrReplaced = errors.New("the database has just been made anew")

// nameLock guards the names of the database and its log. SQLite opens them one after the other, and a database
// with another's log is corrupt. So whoever connects shares this lock, and whoever changes a name has it alone.
func (s *Store) nameLock() string { return filepath.Join(s.dir, "open.lock") }

// connector connects to one file, for as long as that is the database.
type connector struct {
	store *Store
	file  fs.FileInfo
}

func (connector) Driver() driver.Driver { return sqlite }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	shared, err := lockedfile.OpenFile(c.store.nameLock(), os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	defer func() { _ = shared.Close() }()
	uri := url.URL{Scheme: "file", Path: c.store.path()}
	if now, err := os.Stat(uri.Path); err != nil || !os.SameFile(now, c.file) {
		return nil, ErrReplaced
	}
	return sqlite.Open(uri.String() + options)
}

// keptPrefix begins the name of a damaged database that has been set aside.
const keptPrefix = "board.db.damaged-"

// successorDir is where a repair builds. A complete database there has the name under which
// the damaged one is to be kept, so that one renaming both retires that and makes this due.
func (s *Store) successorDir() string { return filepath.Join(s.dir, "successor") }

// dueSuccessor gives the path of the successor whose predecessor has been retired, or "".
func (s *Store) dueSuccessor() string {
	entries, _ := os.ReadDir(s.successorDir())
	for _, e := range entries {
		if _, err := os.Stat(filepath.Join(s.dir, e.Name())); err == nil && strings.HasPrefix(e.Name(), keptPrefix) {
			return filepath.Join(s.successorDir(), e.Name())
		}
	}
	return ""
}

// create puts a due successor or else an empty file in the place of a lost database, for a caller with the
// write lock. The old log must not be read into it, and only a new file tells running processes of the change.
func (s *Store) create() error {
	unlock, err := lockedfile.MutexAt(s.nameLock()).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	for _, suffix := range []string{"-wal", "-shm", ""} {
		_ = os.Remove(s.path() + suffix)
	}
	successor := s.dueSuccessor()
	if successor == "" {
		return os.WriteFile(s.path(), nil, 0o644)
	}
	if err := durable.Sync(s.dir); err != nil {
		return err
	}
	if err := os.Rename(successor, s.path()); err != nil {
		return err
	}
	return durable.Sync(s.dir, s.successorDir())
}

// Replace gives a damaged database a successor, which fill makes complete before anyone else can see it.
// Writers wait meanwhile, and if fill fails nothing is changed. fill must not use s.
// It returns the damaged file's new path, or "" if there is no damage any more.
func (s *Store) Replace(now time.Time, fill func(damaged Reader, successor *Store) error) (kept string, err error) {
	// A connection that was open before the damage may read what a new one cannot.
	damaged := s.Read()
	unlock, err := s.lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	if s.lost() {
		return "", nil
	}
	probe := &Store{dir: s.dir}
	_, err = probe.connect()
	err = Reader{probe.db, err}.check()
	_ = probe.Close()
	if !Damaged(err) {
		return "", err
	}

	defer func() {
		if s.dueSuccessor() == "" {
			_ = os.RemoveAll(s.successorDir())
		}
	}()
	name := fmt.Sprintf("%s%s-%d", keptPrefix, now.UTC().Format("20060102T150405Z"), os.Getpid())
	if err := s.build(name, func(successor *Store) error { return fill(damaged, successor) }); err != nil {
		return "", err
	}
	kept = filepath.Join(s.dir, name)
	if err := s.retire(kept); err != nil {
		return "", err
	}
	if err := s.create(); err != nil {
		return "", err
	}
	s.Signal()
	return kept, nil
}

// build makes a successor, whatever a killed process has left of one, and gives the name to the one file that holds all of it.
func (s *Store) build(name string, fill func(*Store) error) error {
	dir := s.successorDir()
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	successor, err := Open(dir)
	if err == nil {
		err = fill(successor)
	}
	if err == nil {
		// Closing does this too, but says nothing if the disk is full.
		_, err = successor.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	}
	if err := errors.Join(err, successor.Close()); err != nil {
		return err
	}
	if err := os.Rename(successor.path(), filepath.Join(dir, name)); err != nil {
		return err
	}
	return durable.Sync(dir, s.dir)
}

// retire moves the database to kept. From then on whoever opens the store, after a kill too, gets the successor.
func (s *Store) retire(kept string) error {
	unlock, err := lockedfile.MutexAt(s.nameLock()).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.Rename(s.path(), kept); err != nil {
		return err
	}
	_ = os.Rename(s.path()+"-wal", kept+"-wal")
	return nil
}
