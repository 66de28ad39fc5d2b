package store

import (
	"errors"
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
