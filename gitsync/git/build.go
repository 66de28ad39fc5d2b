package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"taskboard/gitsync/proc"
)

// Commit is a commit to be built. Its author is also its committer.
type Commit struct {
	Author  Person
	At      time.Time
	Message string
	Files   map[string][]byte // by slash-separated path; nil deletes
	Parents []Hash            // besides the commit that it is built on
}

// Build writes a chain of commits on top of base, zero for none, and returns the
// last. The objects are on disk when it returns. It moves no ref. The caller holds Lock.
func (r *Repo) Build(base Hash, commits []Commit) (Hash, error) {
	return r.build(base, commits, func(b *batch, c Commit) map[string]version {
		edits := map[string]version{}
		for _, path := range slices.Sorted(maps.Keys(c.Files)) {
			edits[path] = version{}
			if c.Files[path] != nil {
				edits[path] = version{Hash: b.add(plumbing.BlobObject, c.Files[path])}
			}
		}
		return edits
	})
}

// Graft is Build for one commit that takes whole leaves, so that modes, symlinks
// and submodules carry over from another commit. A leaf with only a path deletes,
// and the last for a path counts. blobs are the contents that the repository does not have yet.
func (r *Repo) Graft(base Hash, c Commit, leaves []Leaf, blobs [][]byte) (Hash, error) {
	return r.build(base, []Commit{c}, func(b *batch, _ Commit) map[string]version {
		for _, data := range blobs {
			b.add(plumbing.BlobObject, data)
		}
		edits := map[string]version{}
		for _, l := range leaves {
			edits[l.Path] = version{l.Mode, l.Hash}
		}
		return edits
	})
}

func (r *Repo) build(base Hash, commits []Commit, editsOf func(*batch, Commit) map[string]version) (Hash, error) {
	root, _, err := r.commitHeader(base)
	if err != nil {
		return Hash{}, err
	}
	b := r.newBatch()
	for _, c := range commits {
		var edits []fileEdit
		for path, to := range editsOf(b, c) {
			if err := checkPath(path); err != nil {
				return Hash{}, err
			}
			edits = append(edits, fileEdit{path, to})
		}
		slices.SortFunc(edits, func(a, b fileEdit) int { return strings.Compare(a.path, b.path) })
		root, err = b.editTree("", root, edits)
		if err != nil {
			return Hash{}, err
		}
		base = b.add(plumbing.CommitObject, c.encode(root, base))
	}
	if err := b.flush(); err != nil {
		return Hash{}, err
	}
	r.objects.releasePacks(b.sum)
	proc.Step("build.written")
	return base, nil
}

func (c Commit) encode(tree, base Hash) []byte {
	out := fmt.Appendf(nil, "tree %s\n", tree)
	for _, parent := range append([]Hash{base}, c.Parents...) {
		if !parent.IsZero() {
			out = fmt.Appendf(out, "parent %s\n", parent)
		}
	}
	who := fmt.Sprintf("%s <%s> %d %s", cmp.Or(identText(c.Author.Name), "unknown"), identText(c.Author.Email),
		max(c.At.Unix(), 0), c.At.Format("-0700"))
	message := strings.TrimRight(strings.ReplaceAll(c.Message, "\x00", ""), "\n")
	return fmt.Appendf(out, "author %s\ncommitter %s\n\n%s\n", who, who, message)
}

// identText drops what would end a name or an address in a commit's header.
func identText(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c <= ' ' || c == '<' || c == '>' }), " ")
}

// A fileEdit with no hash deletes, and one with no mode keeps the file's.
type fileEdit struct {
	path string
	to   version
}

// editTree applies edits, which are sorted and all lie in dir, to the tree of dir.
// Paths sort as tree entries do, so one pass splices them in. A folder that
// becomes empty gives zero.
func (b *batch) editTree(dir string, old Hash, edits []fileEdit) (Hash, error) {
	rest, err := b.tree(old)
	if err != nil {
		return Hash{}, err
	}
	out := slices.Grow(b.latest[dir].spare[:0], len(rest)+64*len(edits))
	added := map[string]bool{}
	for len(edits) > 0 {
		name, _, isDir := strings.Cut(edits[0].path[len(dir):], "/")
		var before []byte
		var was, now version
		before, was, rest, err = cutTree(rest, []byte(name), isDir)
		if err != nil {
			return Hash{}, err
		}
		n := 1
		switch {
		case isDir:
			sub := dir + name + "/"
			for n < len(edits) && strings.HasPrefix(edits[n].path, sub) {
				n++
			}
			now.Mode = filemode.Dir
			now.Hash, err = b.editTree(sub, was.Hash, edits[:n])
			if err != nil {
				return Hash{}, err
			}
		case edits[0].to.Hash.IsZero():
		case was.Mode == filemode.Submodule && edits[0].to.none():
			return Hash{}, fmt.Errorf("%q is a submodule, not a file", dir+name)
		default:
			now = version{cmp.Or(edits[0].to.Mode, was.Mode, filemode.Regular), edits[0].to.Hash}
		}
		edits, out = edits[n:], append(out, before...)
		if !now.Hash.IsZero() {
			out = append(fmt.Appendf(out, "%o %s\x00", uint32(now.Mode), name), now.Hash[:]...)
			if was.none() {
				added[name] = false
			}
		}
	}
	out = append(out, rest...)
	if len(out) == 0 && dir != "" {
		return Hash{}, nil
	}
	if err := checkClash(dir, out, added); err != nil {
		return Hash{}, err
	}
	return b.addTree(dir, out), nil
}

// cutTree splits a tree around the place of a name.
func cutTree(tree, name []byte, isDir bool) (before []byte, at version, after []byte, err error) {
	for i := skipBefore(tree, name, isDir); i < len(tree); {
		e, err := firstEntry(tree[i:])
		if err != nil {
			return nil, version{}, nil, err
		}
		switch order := compareNames(e.name(), e.isDir(), name, isDir); {
		case order == 0:
			return tree[:i], e.version(), tree[i+len(e):], nil
		case order > 0:
			return tree[:i], version{}, tree[i:], nil
		}
		i += len(e)
	}
	return tree, version{}, nil, nil
}

// skipBefore gives an offset up to which all entries come before a name. Comparing costs more than stepping, so it takes strides.
func skipBefore(tree, name []byte, isDir bool) (offset int) {
	const stride = 64
	for i, n := 0, 1; ; n++ {
		e, err := firstEntry(tree[i:])
		if err != nil || e == nil {
			return offset
		}
		i += len(e)
		if n%stride != 0 {
			continue
		}
		if compareNames(e.name(), e.isDir(), name, isDir) >= 0 {
			return offset
		}
		offset = i
	}
}

// checkClash refuses a tree that has one of the added names twice. It marks those it sees.
func checkClash(dir string, tree []byte, added map[string]bool) error {
	for len(added) > 0 && len(tree) > 0 {
		e, err := firstEntry(tree)
		if err != nil {
			return err
		}
		if seen, ok := added[string(e.name())]; seen {
			return fmt.Errorf("%q would be both a file and a folder", dir+string(e.name()))
		} else if ok {
			added[string(e.name())] = true
		}
		tree = tree[len(e):]
	}
	return nil
}
