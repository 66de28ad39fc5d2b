// Package memo keeps what was made of a file for as long as that file stays as it is.
// It knows nothing of what the file holds.
package memo

import (
	"io/fs"
	"os"
	"sync"
	"time"
)

// settled is how old a file must be before its time can be trusted: within
// one tick of the file system's clock, a second edit leaves the time as it was.
const settled = 2 * time.Second

// File holds what was made of one file.
// Its zero value is empty, and it is safe for concurrent use. Callers share the value, and must not change it.
type File[T any] struct {
	mu    sync.Mutex
	file  fs.FileInfo
	value T
}

// Load gives what read makes of the file at path. A failure is never kept.
func (m *File[T]) Load(path string, read func() (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Both come before the read, so an edit during it shows at the next call.
	now := time.Now()
	file, absent := os.Stat(path)
	if absent == nil && m.file != nil && sameVersion(m.file, file) {
		return m.value, nil
	}
	value, err := read()
	m.file, m.value = nil, value
	if absent == nil && err == nil && now.Sub(file.ModTime()) > settled {
		m.file = file
	}
	return value, err
}

func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
