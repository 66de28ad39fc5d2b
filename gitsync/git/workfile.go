package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"taskboard/gitsync/proc"
	"taskboard/store/durable"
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
	return BlobHash(f.Data)
}

// A fileSwap replaces a file, provided that it is still From.
type fileSwap struct {
	Path     string
	From, To workFile
}

// tempName starts the name of a file from which a new version is renamed.
const tempName = ".taskboard-landing.tmp"

// tempOf depends on the path alone, so an undo finds what its landing has left.
func (c checkout) tempOf(file string) string {
	return filepath.Join(c.dir, path.Dir(file), fmt.Sprintf("%s%.16s", tempName, BlobHash([]byte(file))))
}

// asideOf is where a new version waits until the index is locked. In the work tree, `git add -A` would take it.
func (c checkout) asideOf(file string) string {
	return filepath.Join(c.gitDir, filepath.Base(c.tempOf(file)))
}

// dropAside removes what has been set aside and not used.
func (c checkout) dropAside() error {
	err := c.dropDraft()
	files, _ := os.ReadDir(c.gitDir)
	for _, f := range files {
		if strings.HasPrefix(f.Name(), tempName) {
			err = errors.Join(err, remove(filepath.Join(c.gitDir, f.Name())))
		}
	}
	return err
}

// foldersOf lists the folders in which a plan changes a name.
func (c checkout) foldersOf(todo plan) (folders []string) {
	if c.none() {
		return nil
	}
	folders = []string{c.gitDir}
	for _, s := range slices.Concat(todo.Files...) {
		folders = append(folders, filepath.Join(c.dir, path.Dir(s.Path)))
		if s.From.Present == s.To.Present {
			continue
		}
		for dir := range parents(s.Path) {
			folders = append(folders, filepath.Join(c.dir, path.Dir(dir)))
		}
	}
	return folders
}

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
	swaps := slices.Concat(groups...)
	defer func() {
		for _, s := range swaps {
			if c.reachable(s.Path) {
				_ = os.Remove(c.tempOf(s.Path)) // that of a swap which was given up
			}
		}
	}()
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

// writeAside writes the new versions to their asideOf. What it cannot write is left to swapFile.
func (c checkout) writeAside(groups [][]fileSwap) {
	var all errgroup.Group
	all.SetLimit(durable.AtOnce)
	for _, s := range slices.Concat(groups...) {
		if !s.To.Present {
			continue
		}
		all.Go(func() error {
			if writeTemp(c.asideOf(s.Path), s.To, s.From.Present) != nil {
				_ = os.Remove(c.asideOf(s.Path))
			}
			return nil
		})
	}
	_ = all.Wait()
}

// bringIn moves a swap's new version from aside to temp. One that waits on another file system is written again.
func (c checkout) bringIn(s fileSwap, temp string) error {
	if os.MkdirAll(filepath.Dir(temp), 0o777) == nil && os.Rename(c.asideOf(s.Path), temp) == nil {
		return nil
	}
	return writeTemp(temp, s.To, s.From.Present)
}

func (c checkout) swapFile(s fileSwap) (done bool, err error) {
	if !c.reachable(s.Path) {
		return false, nil
	}
	full := filepath.Join(c.dir, s.Path)
	temp := c.tempOf(s.Path)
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
		if err := c.bringIn(s, temp); err != nil {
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

// writeTemp is createSynced for a file or a symlink, in place of one that an earlier try has left.
func writeTemp(temp string, f workFile, exact bool) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(temp), 0o777), remove(temp)); err != nil {
		return err
	}
	if f.symlink() {
		return os.Symlink(string(f.Data), temp)
	}
	return createSynced(temp, f.Data, f.Mode.Perm(), exact)
}

// createSynced makes a new file with durable content. It leaves perm to the umask unless exact is set.
func createSynced(path string, data []byte, perm fs.FileMode, exact bool) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = out.Write(data)
	if err == nil && exact {
		err = out.Chmod(perm)
	}
	return errors.Join(err, out.Sync(), out.Close())
}
