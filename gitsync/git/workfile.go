package git

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/proc"
)

// A workFile is what the work tree has at a path: a file's bytes or a symlink's target.
type workFile struct {
	Present bool
	Mode    fs.FileMode
	Data    []byte
}

func (f workFile) symlink() bool { return f.Mode&fs.ModeSymlink != 0 }

func (f workFile) same(g workFile) bool {
	return f.Present == g.Present && f.symlink() == g.symlink() && bytes.Equal(f.Data, g.Data)
}

func (f workFile) hash() Hash {
	if !f.Present {
		return Hash{}
	}
	return hashOf(plumbing.BlobObject, f.Data)
}

// A fileSwap replaces a file, provided that it is still From.
type fileSwap struct {
	Path     string
	From, To workFile
}

// tempName is the file from which a new version is renamed. Landings take turns, so one name serves.
const tempName = ".taskboard-landing.tmp"

// parents yields the folders of a path, innermost first.
func parents(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(file); dir != "." && yield(dir); dir = path.Dir(dir) {
		}
	}
}

// reachable reports whether no file or symlink stands where file needs a folder.
func (c checkout) reachable(file string) bool {
	for dir := range parents(file) {
		if info, err := os.Lstat(filepath.Join(c.dir, dir)); err == nil && !info.IsDir() {
			return false
		}
	}
	return true
}

// readFile follows no symlink, and takes a folder or a device for no file.
func (c checkout) readFile(file string) (workFile, error) {
	if !c.reachable(file) {
		return workFile{}, nil
	}
	full := filepath.Join(c.dir, file)
	info, err := os.Lstat(full)
	var data []byte
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		data, err = os.ReadFile(full)
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(full)
		data = []byte(target)
	default:
		return workFile{}, nil
	}
	if absent(err) || errors.Is(err, syscall.ENAMETOOLONG) {
		return workFile{}, nil
	} else if err != nil {
		return workFile{}, err
	}
	return workFile{true, info.Mode(), data}, nil
}

// swapFiles makes each group's swaps in order, and gives up on a group at the
// first that finds something else in its place. A move is one group, so the old
// file goes only when the new one is there. With whole, giving up is an error.
func (c checkout) swapFiles(groups [][]fileSwap, whole bool) (first error) {
	for _, group := range groups {
		for _, s := range group {
			done, err := c.swapFile(s)
			if err == nil && !done && whole {
				return InTheWay{c.dir, []string{s.Path}}
			}
			if err != nil || !done {
				first = cmp.Or(first, err)
				break
			}
			proc.Step("land.file-written")
		}
	}
	return first
}

func (c checkout) swapFile(s fileSwap) (done bool, err error) {
	if !c.reachable(s.Path) {
		return false, nil
	}
	full := filepath.Join(c.dir, s.Path)
	temp := filepath.Join(filepath.Dir(full), tempName)
	defer func() {
		err = errors.Join(err, remove(temp))
		for dir := range parents(s.Path) {
			if s.To.Present || syscall.Rmdir(filepath.Join(c.dir, dir)) != nil {
				break
			}
		}
	}()
	// An undo after a full disk must need no space for the files that were never written.
	now, err := c.readFile(s.Path)
	if err != nil || !now.same(s.From) {
		return now.same(s.To), err
	}
	if s.To.Present {
		if err := writeTemp(temp, s.To, s.From.Present); err != nil {
			return false, err
		}
		proc.Step("land.file-prepared")
	}
	return c.replace(s, full, temp)
}

// replace puts temp in the place of full. Editors honour no lock, so it looks
// once more, and holds the old file to see a save that comes even later.
func (c checkout) replace(s fileSwap, full, temp string) (done bool, err error) {
	var old *os.File
	if s.From.Present && !s.From.symlink() {
		old, err = os.OpenFile(full, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err == nil {
			defer func() { _ = old.Close() }()
		}
	}
	now, err := c.readFile(s.Path)
	if err != nil || !now.same(s.From) {
		return now.same(s.To), err
	}
	switch {
	case !s.To.Present:
		err = remove(full)
	case s.From.Present:
		err = os.Rename(temp, full)
	case s.To.symlink():
		err = os.Symlink(string(s.To.Data), full)
	default:
		err = os.Link(temp, full)
	}
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil || old == nil {
		return err == nil, err
	}
	saved, err := io.ReadAll(old)
	if err != nil || bytes.Equal(saved, s.From.Data) {
		return true, err
	}
	if err := writeTemp(temp, workFile{true, s.From.Mode, saved}, true); err != nil {
		return false, err
	}
	return false, os.Rename(temp, full)
}

// writeTemp leaves the permissions to the umask unless exact is set.
func writeTemp(temp string, f workFile, exact bool) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(temp), 0o777), remove(temp)); err != nil {
		return err
	}
	if f.symlink() {
		return os.Symlink(string(f.Data), temp)
	}
	out, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = out.Write(f.Data)
	if err == nil && exact {
		err = out.Chmod(f.Mode.Perm())
	}
	return errors.Join(err, out.Close())
}
