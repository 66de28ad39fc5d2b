// Package durable owns what makes files outlast a power cut. A file's content is
// safe once the file is synced, and its name once its folder is. It knows no git and no tasks.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

// AtOnce is how many syncs are worth running together: a file system serves them with one flush.
const AtOnce = 32

// Sync syncs files and folders, in no order. It passes over what is missing, is closed to
// this user, or lies where nothing can be synced. Never give it an open database: closing
// the file would drop SQLite's locks.
func Sync(paths ...string) error {
	var all errgroup.Group
	all.SetLimit(AtOnce)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		all.Go(func() error {
			f, err := os.Open(path)
			if err == nil {
				err = errors.Join(f.Sync(), f.Close())
			}
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) {
				return nil
			}
			return err
		})
	}
	return all.Wait()
}

// SyncTree syncs the files below dir and then its folders, except in the folders to skip.
func SyncTree(dir string, skip ...string) error {
	var files, folders []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case slices.Contains(skip, path):
			return fs.SkipDir
		case entry.IsDir():
			folders = append(folders, path)
		case entry.Type().IsRegular():
			files = append(files, path)
		}
		return nil
	})
	if err := Sync(files...); err != nil {
		return err
	}
	return Sync(folders...)
}

// MkdirAll is os.MkdirAll, with the names of the folders that it makes synced.
func MkdirAll(dir string, perm fs.FileMode) error {
	var parents []string
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(at); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		parents = append(parents, filepath.Dir(at))
	}
	if err := os.MkdirAll(dir, perm); err != nil {
		return err
	}
	return Sync(parents...)
}

// Replace writes a file that only its owner can read, and makes its folder if need be.
// A reader, a kill or a power cut finds the old file or the new, and the new once Replace has returned.
func Replace(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if err != nil {
		return errors.Join(err, file.Cleanup())
	}
	return Sync(dir)
}
