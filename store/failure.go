package store

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/mattn/go-sqlite3"
)

// DiskFull reports whether a write failed for lack of room, on the disk or in a quota.
func DiskFull(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	if ok {
		return e.Code == sqlite3.ErrFull || DiskFull(e.SystemErrno)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Unwritable reports whether a write failed because the disk is full or may only be read.
func Unwritable(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	return ok && e.Code == sqlite3.ErrReadonly || DiskFull(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// Damaged reports whether an error means that the database file is corrupt.
func Damaged(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	return ok && (e.Code == sqlite3.ErrCorrupt || e.Code == sqlite3.ErrNotADB)
}

// Check reads the whole database. Its error is Damaged if the file is.
func (s *Store) Check() error { return s.Read().check() }

func (r Reader) check() error {
	var verdict string
	if err := r.one("PRAGMA quick_check(1)", nil, &verdict); err != nil || verdict == "ok" {
		return err
	}
	return fmt.Errorf("%s: %w", verdict, sqlite3.Error{Code: sqlite3.ErrCorrupt})
}
