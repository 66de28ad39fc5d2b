package repo

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/secret"
)

// ErrUnsupported says that a commit uses submodules or Git LFS.
var ErrUnsupported = errors.New("not supported")

// ErrSecret says that a change adds a secret.
var ErrSecret = errors.New("a secret")

// Inspect refuses a change that must not land whatever the tests say. The error names
// the place and never a secret, and wraps ErrSecret or ErrUnsupported.
// Only added text counts, and no value that the repository already has.
func (r *Repo) Inspect(ctx context.Context, c Change, secrets secret.Masker) error {
	if err := r.Supported(ctx, c.To); err != nil {
		return err
	}
	if err := r.addsNoCopy(ctx, c); err != nil {
		return err
	}
	from, to := io.Pipe()
	go func() { to.CloseWithError(r.diffTree(ctx, to, c, "--patch", "--text", "--unified=0")) }()
	found := findings{secrets: secrets, places: map[string]string{}}
	if err := found.read(from); err != nil {
		return err
	}
	for _, value := range slices.Sorted(maps.Keys(found.places)) {
		_, err := call{dir: r.Dir, stdin: value + "\n"}.run(ctx, "grep", "--quiet", "--fixed-strings", "--no-textconv", "-f", "-", c.From, "--")
		if git.ExitCode(err) == 1 {
			return fmt.Errorf("the change has %w in %s", ErrSecret, secrets.Mask(found.places[value]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addsNoCopy finds what Commit could not take out, because the tree and its list of copied files were deleted.
func (r *Repo) addsNoCopy(ctx context.Context, c Change) error {
	paths, err := r.copies(ctx, r.Copy...)
	if err != nil || len(paths) == 0 {
		return err
	}
	var added strings.Builder
	if err := r.diffTree(ctx, &added, c, "--no-renames", "--diff-filter=A", "--name-only", "-z"); err != nil {
		return err
	}
	copied := setOf(paths)
	for _, path := range fields(added.String()) {
		if copied[path] {
			return fmt.Errorf("the change adds %q, which is copied into work trees and may hold %w", path, ErrSecret)
		}
	}
	return nil
}

// findings is what a patch adds that it should not.
type findings struct {
	secrets secret.Masker
	places  map[string]string // where each secret first stands

	path string
	line int // in the new file; 0 in a file's header
}

func (f *findings) read(patch io.Reader) error {
	lines := bufio.NewReader(patch)
	for {
		text, err := lines.ReadString('\n')
		f.take(strings.TrimSuffix(text, "\n"))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (f *findings) take(text string) {
	switch {
	case strings.HasPrefix(text, "diff --git "):
		f.line = 0
		for _, value := range f.secrets.ValuesIn(text) {
			f.places[value] = "the name of a file"
		}
	case f.line == 0 && strings.HasPrefix(text, "+++ "):
		f.path = strings.TrimSuffix(strings.Replace(text[len("+++ "):], "b/", "", 1), "\t")
	case strings.HasPrefix(text, "@@ "):
		_, added, _ := strings.Cut(text, "+")
		start, _ := strconv.Atoi(added[:max(strings.IndexAny(added, ", "), 0)])
		f.line = max(start, 1)
	case f.line > 0 && strings.HasPrefix(text, "+"):
		for _, value := range f.secrets.ValuesIn(text[1:]) {
			f.places[value] = cmp.Or(f.places[value], f.path+":"+strconv.Itoa(f.line))
		}
		f.line++
	}
}

// Supported refuses, with ErrUnsupported, a commit that has submodules or keeps
// files in Git LFS. Their content lies outside the commit, so what was tested
// and reviewed would not be what lands.
func (r *Repo) Supported(ctx context.Context, commit string) error {
	out, err := r.git(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	for _, entry := range fields(out) {
		about, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(about, "160000 ") {
			return fmt.Errorf("%q in %s is a submodule, and submodules are %w", path, r.Name, ErrUnsupported)
		}
		if filepath.Base(path) != ".gitattributes" {
			continue
		}
		text, err := r.git(ctx, "cat-file", "blob", about[strings.LastIndexByte(about, ' ')+1:])
		if err != nil {
			return err
		}
		for line := range strings.Lines(text) {
			if strings.Contains(strings.Join(strings.Fields(line), " ")+" ", " filter=lfs ") && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				return fmt.Errorf("%q in %s keeps files in Git LFS, which is %w", path, r.Name, ErrUnsupported)
			}
		}
	}
	return nil
}
