package repo

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"taskboard/store/durable"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// realPath follows the links in as much of path as exists.
func realPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// readText is empty for a file that cannot be read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(data), "\n")
}

// writeText replaces a file whole and durably.
func writeText(path, text string) error { return durable.Replace(path, []byte(text+"\n")) }

// removeFolder also removes folders that a build made read-only, as Go does with its module cache.
func removeFolder(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// asideMark is in the name of what was set aside, and in no name from fileName.
const asideMark = ".kept-"

// setAside moves a file or folder to a free name that starts with to.
func setAside(path, to string) error {
	n := 1
	for exists(to + asideMark + strconv.Itoa(n)) {
		n++
	}
	return os.Rename(path, to+asideMark+strconv.Itoa(n))
}
