package gitsync

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Replace writes a private file under Home whole, so that a reader or a kill finds the old one or the new.
func Replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
