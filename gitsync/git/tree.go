package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// A version is what a tree or the index has at a path; zero if nothing.
type version struct {
	Mode filemode.FileMode
	Hash Hash
}

func (v version) none() bool    { return v.Mode == filemode.Empty }
func (v version) regular() bool { return v.Mode == filemode.Regular || v.Mode == filemode.Executable }

// blob is zero for anything but a file or a symlink.
func (v version) blob() Hash {
	if v.regular() || v.Mode == filemode.Symlink {
		return v.Hash
	}
	return Hash{}
}

// A treeEntry is the raw "MODE NAME\0HASH". Trees are never decoded as a whole:
// at 10,000 files that costs more than all the rest of a commit.
type treeEntry []byte

var errBadTree = errors.New("a tree is damaged; run `git fsck`")

// firstEntry is nil for an empty tree.
func firstEntry(tree []byte) (treeEntry, error) {
	if len(tree) == 0 {
		return nil, nil
	}
	end := bytes.IndexByte(tree, 0)
	if end < len("40000 x") || end+1+hashSize > len(tree) {
		return nil, errBadTree
	}
	return tree[:end+1+hashSize], nil
}

func (e treeEntry) name() []byte {
	text := e[:len(e)-hashSize-1]
	return text[bytes.IndexByte(text, ' ')+1:]
}

func (e treeEntry) isDir() bool { return e[0] == '4' || e[0] == '0' && e[1] == '4' }

func (e treeEntry) version() version {
	text, _, _ := bytes.Cut(e, []byte(" "))
	mode, _ := filemode.New(string(text))
	if mode == filemode.Deprecated {
		mode = filemode.Regular
	}
	return version{mode, Hash(e[len(e)-hashSize:])}
}

// compareNames is git's order, in which a folder's name ends in a slash.
func compareNames(a []byte, aIsDir bool, b []byte, bIsDir bool) int {
	n := min(len(a), len(b))
	if order := bytes.Compare(a[:n], b[:n]); order != 0 {
		return order
	}
	next := func(name []byte, isDir bool) byte {
		switch {
		case len(name) > n:
			return name[n]
		case isDir:
			return '/'
		}
		return 0
	}
	return cmp.Compare(next(a, aIsDir), next(b, bIsDir))
}

// tree takes zero for the empty tree.
func (r *Repo) tree(h Hash) ([]byte, error) {
	if h.IsZero() {
		return nil, nil
	}
	return r.read(h, plumbing.TreeObject, anySize)
}

// File returns the blob that commit has at path, or zero.
func (r *Repo) File(commit Hash, path string) (Hash, error) {
	at, err := r.versionAt(commit, path)
	return at.blob(), err
}

// Lookup reports whether commit has anything at path, and whether that is a folder.
func (r *Repo) Lookup(commit Hash, path string) (found, folder bool, err error) {
	at, err := r.versionAt(commit, path)
	return !at.none(), at.Mode == filemode.Dir, err
}

func (r *Repo) versionAt(commit Hash, path string) (version, error) {
	root, _, err := r.commitHeader(commit)
	if err != nil {
		return version{}, err
	}
	at := version{filemode.Dir, root}
	for name := range strings.SplitSeq(path, "/") {
		if at.Mode != filemode.Dir {
			return version{}, nil
		}
		tree, err := r.tree(at.Hash)
		if err != nil {
			return version{}, err
		}
		for at = (version{}); len(tree) > 0 && at.none(); {
			e, err := firstEntry(tree)
			if err != nil {
				return version{}, err
			}
			tree = tree[len(e):]
			if string(e.name()) == name {
				at = e.version()
			}
		}
	}
	return at, nil
}

// Change is a file that differs between two states.
type Change struct {
	Path     string
	Old, New Hash // zero where there is no file
	Symlink  bool // New is a symbolic link
}

// A difference is a Change that also sees modes and submodules.
type difference struct {
	Path     string
	Old, New version
}

func (d difference) appendTo(changes []Change) []Change {
	c := Change{d.Path, d.Old.blob(), d.New.blob(), d.New.Mode == filemode.Symlink}
	if c.Old == c.New && c.Symlink == (d.Old.Mode == filemode.Symlink) {
		return changes
	}
	return append(changes, c)
}

// Diff lists the files whose content differs between two commits, in git's
// order. Zero stands for a commit with no files. Submodules are left out.
func (r *Repo) Diff(from, to Hash) ([]Change, error) {
	var changes []Change
	err := r.diffCommits(from, to, func(d difference) { changes = d.appendTo(changes) })
	return changes, err
}

func (r *Repo) diffCommits(from, to Hash, found func(difference)) error {
	a, _, errA := r.commitHeader(from)
	b, _, errB := r.commitHeader(to)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	return r.diffTrees("", a, b, found)
}

func (r *Repo) diffTrees(dir string, from, to Hash, found func(difference)) error {
	if from == to {
		return nil
	}
	a, errA := r.tree(from)
	b, errB := r.tree(to)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	for len(a) > 0 || len(b) > 0 {
		x, errA := firstEntry(a)
		if x != nil && bytes.HasPrefix(b, x) {
			a, b = a[len(x):], b[len(x):]
			continue
		}
		y, errB := firstEntry(b)
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		if x != nil && y != nil {
			switch order := compareNames(x.name(), x.isDir(), y.name(), y.isDir()); {
			case order < 0:
				y = nil
			case order > 0:
				x = nil
			}
		}
		a, b = a[len(x):], b[len(y):]
		if err := r.diffEntries(dir, x, y, found); err != nil {
			return err
		}
	}
	return nil
}

// diffEntries compares two entries of one name and kind, of which one may be nil.
func (r *Repo) diffEntries(dir string, x, y treeEntry, found func(difference)) error {
	var d difference
	either := x
	if x != nil {
		d.Old = x.version()
	}
	if y != nil {
		d.New, either = y.version(), y
	}
	d.Path = dir + string(either.name())
	if either.isDir() {
		return r.diffTrees(d.Path+"/", d.Old.Hash, d.New.Hash, found)
	}
	if d.Old != d.New {
		found(d)
	}
	return nil
}

// checkPath refuses a path that would leave the work tree or enter .git, in any
// spelling that macOS or Windows takes for that name.
func checkPath(path string) error {
	for name := range strings.SplitSeq(path, "/") {
		visible := strings.Map(func(c rune) rune {
			if c >= 0x200c && c <= 0x200f || c >= 0x202a && c <= 0x202e || c >= 0x206a && c <= 0x206f || c == 0xfeff {
				return -1
			}
			return c
		}, strings.ToLower(name))
		unsafe := name == "" || name == "." || name == ".." || strings.ContainsRune(name, 0)
		for part := range strings.SplitSeq(visible, `\`) {
			part, _, _ = strings.Cut(part, ":")
			part = strings.TrimRight(part, ". ")
			unsafe = unsafe || part == ".git" || part == "git~1"
		}
		if unsafe {
			return fmt.Errorf("%q is not a safe path for a file in a repository", path)
		}
	}
	return nil
}
