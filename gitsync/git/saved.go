package git

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
)

// Edit is a file that is not as HEAD has it.
type Edit struct {
	Path string
	// Staged says that the index has a change of it, and Untracked that the index lacks it.
	Staged, Untracked bool
}

// Edits lists the changed files that git does not ignore, at and below the
// given paths or, with none, everywhere. A rename is two edits.
func (r *Repo) Edits(ctx context.Context, paths ...string) (edits []Edit, err error) {
	args := []string{"status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all", "--"}
	out, err := output(quietly(ctx, r.Dir, []string{"GIT_LITERAL_PATHSPECS=1"}, append(args, paths...)...))
	staged := map[string]bool{}
	for record := range strings.SplitSeq(string(out), "\x00") {
		// After `git rm --cached` a path comes twice: as staged, and later as untracked.
		if len(record) > 3 && !staged[record[3:]] {
			e := Edit{Path: record[3:], Untracked: record[0] == '?'}
			e.Staged = !e.Untracked && (record[0] != ' ' || record[1] == 'A')
			edits, staged[e.Path] = append(edits, e), e.Staged
		}
	}
	return edits, err
}

// EditsOf is Edits for many files, given with their committed blobs. Git matches each entry
// of the index against each path, so it is asked only about those that are not plainly unchanged.
func (r *Repo) EditsOf(ctx context.Context, committed map[string]Hash) ([]Edit, error) {
	c, paths := checkout{r.Dir, r.GitDir}, slices.Collect(maps.Keys(committed))
	index, err := readIndex(ctx, c.dir, c.index(), paths)
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		file, err := c.readFile(path)
		return err == nil && file.hash() == committed[path] && index[path].Version.Hash == committed[path]
	})
	if len(paths) == 0 {
		return nil, nil
	}
	return r.Edits(ctx, paths...)
}

// AsAdded gives the content that `git add` would stage for each file, on top
// of the commit head: with line ends and filters applied. It stages nothing.
func (r *Repo) AsAdded(ctx context.Context, head Hash, paths []string) (map[string][]byte, error) {
	c := checkout{r.Dir, r.GitDir}
	hashes, err := c.toBlobs(ctx, paths)
	files := map[string][]byte{}
	for i := 0; i < len(paths) && err == nil; i++ {
		var data []byte
		// Git converts no line ends in a file that was committed with CRLF.
		if old, _ := r.File(head, paths[i]); !old.IsZero() {
			data, _ = r.Blob(old, anySize)
		}
		if bytes.Contains(data, []byte("\r\n")) {
			var file workFile
			file, err = c.readFile(paths[i])
			data = file.Data
		} else {
			data, err = r.Blob(hashes[i], anySize)
		}
		files[paths[i]] = append([]byte{}, data...)
	}
	return files, err
}
