package git

import (
	"context"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Leaf is a file, symlink or submodule at its place in a tree. The zero Leaf stands for none.
type Leaf struct {
	Path string
	Mode filemode.FileMode
	Hash Hash
}

// Regular reports whether the leaf is a plain or an executable file.
func (l Leaf) Regular() bool { return version{l.Mode, l.Hash}.regular() }

// Leaves lists what each of two commits has at the paths where they differ in
// any way. Zero stands for a commit with no files.
func (r *Repo) Leaves(from, to Hash) (before, after []Leaf, err error) {
	err = r.diffCommits(from, to, func(d difference) {
		if !d.Old.none() {
			before = append(before, Leaf{d.Path, d.Old.Mode, d.Old.Hash})
		}
		if !d.New.none() {
			after = append(after, Leaf{d.Path, d.New.Mode, d.New.Hash})
		}
	})
	return before, after, err
}

// MergeText merges by lines. Unless the result is clean it has conflict markers.
func (r *Repo) MergeText(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "taskboard-merge-")
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args := []string{"merge-file", "--stdout"}
	for i, name := range []string{"ours", "base", "theirs"} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, [][]byte{ours, base, theirs}[i], 0o600); err != nil {
			return nil, false, err
		}
		args = append(args, "-L", name, path)
	}
	merged, err = r.Run(ctx, args...)
	if conflicts := ExitCode(err); conflicts > 0 && conflicts < 128 {
		return merged, false, nil
	}
	return merged, err == nil, err
}
