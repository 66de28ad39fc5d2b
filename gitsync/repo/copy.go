package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// copies lists the ignored files of the person's checkout that the patterns name.
func (r *Repo) copies(ctx context.Context, patterns ...string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	if r.Bare {
		return nil, fmt.Errorf("%s is a bare repository, and has no files to copy", r.Dir)
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
	for _, pattern := range patterns {
		if !filepath.IsLocal(pattern) {
			return nil, fmt.Errorf("cannot copy %q: a pattern starts at the top of the checkout, and stays inside it", pattern)
		}
		args = append(args, pathspecs(pattern)...)
	}
	out, err := r.git(ctx, args...)
	// A name that ends in a slash is another repository.
	return slices.DeleteFunc(fields(out), func(path string) bool { return strings.HasSuffix(path, "/") }), err
}

// checkCopy refuses a pattern that names only files which git does not ignore, and so would bring nothing.
func (r *Repo) checkCopy(ctx context.Context) error {
	for _, pattern := range r.Copy {
		ignored, err := r.copies(ctx, pattern)
		if err != nil {
			return err
		}
		if len(ignored) > 0 {
			continue
		}
		out, err := r.git(ctx, append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, pathspecs(pattern)...)...)
		if err != nil {
			return err
		}
		if out != "" {
			return fmt.Errorf("cannot copy %q: only ignored files are copied, and git does not ignore %q", pattern, fields(out)[0])
		}
	}
	return nil
}

// Unmatched lists the patterns of Copy that bring no file now.
func (r *Repo) Unmatched(ctx context.Context) []string {
	return slices.DeleteFunc(slices.Clone(r.Copy), func(pattern string) bool {
		paths, _ := r.copies(ctx, pattern) // what cannot be listed brings none
		return len(paths) > 0
	})
}

// pathspecs name the files that match a pattern, and all in the folders that do.
func pathspecs(pattern string) []string {
	return []string{":(glob)" + filepath.Clean(pattern), ":(glob)" + filepath.Join(pattern, "**")}
}

// copied lists every file that was ever copied into the tree.
func (t Tree) copied() []string { return fields(readText(filepath.Join(t.GitDir, copiedFile))) }

// copyInto brings the files that Copy names into a tree, afresh, and gives their
// secrets. It leaves out any that the tree's commit has.
func (r *Repo) copyInto(ctx context.Context, t Tree) ([]string, error) {
	paths, err := r.copies(ctx, r.Copy...)
	if err != nil || len(paths) == 0 {
		return secretsIn(t.Dir, t.copied()), err
	}
	out, err := t.call().run(ctx, "ls-tree", "-r", "-z", "--name-only", "HEAD")
	if err != nil {
		return nil, err
	}
	tracked := setOf(fields(out))
	paths = slices.DeleteFunc(paths, func(path string) bool { return tracked[path] })
	all := slices.Compact(slices.Sorted(slices.Values(append(t.copied(), paths...))))
	// The list comes first, so that no copied file is ever missing from it.
	if err := writeText(filepath.Join(t.GitDir, copiedFile), strings.Join(all, "\x00")); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(t.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	for _, path := range paths {
		if err := copyFile(filepath.Join(r.Dir, path), root, path); err != nil {
			return nil, fmt.Errorf("copying %q into the work tree: %w", path, err)
		}
	}
	return secretsIn(t.Dir, all), nil
}

// copyFile never writes through a link that leads out of the tree. A link to a
// file that is not copied with it becomes a file, so that no edit reaches the person's own.
func copyFile(from string, root *os.Root, path string) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := root.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	link, _ := os.Readlink(from)
	near := filepath.Join(filepath.Dir(path), link)
	inside := link != "" && !filepath.IsAbs(link) && filepath.IsLocal(near)
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		if inside {
			return root.Symlink(link, path)
		}
		return nil
	}
	// A program in node_modules/.bin finds its own files by where its link leads.
	if inside && info.Mode()&0o100 != 0 {
		return root.Symlink(link, path)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}
