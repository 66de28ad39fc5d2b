package hooks

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/durable"
)

const (
	// theirsLink, in the board's private folder, leads to the hooks that git was redirected from.
	theirsLink = "hooks.theirs"
	// forwarder runs a hook by its real path: husky's, for one, find the user's scripts from $0.
	forwarder = "#!/bin/sh\n" + signature + `: runs your own hook of this name.
theirs="${0%/*}/../` + theirsLink + `"
if [ -x "$theirs/${0##*/}" ]; then
	exec "$(CDPATH='' cd -P "$theirs" && pwd)/${0##*/}" "$@"
fi
`
)

// inWorkTree gives a folder's path from the top of the work tree, and whether it lies where git could commit it.
func inWorkTree(repo *git.Repo, dir string) (string, bool) {
	top, _ := filepath.EvalSymlinks(repo.Dir)
	inside, err := filepath.Rel(top, dir)
	first, _, _ := strings.Cut(inside, string(filepath.Separator))
	return inside, err == nil && filepath.IsLocal(inside) && first != ".git"
}

// shared reports whether the hooks folder is not the board's to write in: it is
// in the work tree, or core.hooksPath names it for other repositories too.
func shared(ctx context.Context, repo *git.Repo, dir string) bool {
	if _, inside := inWorkTree(repo, dir); inside {
		return true
	}
	if setting(ctx, repo, "core.hooksPath") == "" {
		return false
	}
	info, err := os.Stat(dir)
	return setting(ctx, repo, "--local", "core.hooksPath") == "" || err == nil && !info.IsDir()
}

// redirect points core.hooksPath at a folder of this clone's own, from which every hook in theirs is still reached.
func redirect(ctx context.Context, repo *git.Repo, theirs string) (string, error) {
	ours := repo.Home("hooks")
	if err := os.MkdirAll(ours, 0o777); err != nil {
		return "", err
	}
	// Paths within the board are relative, so that it can be moved.
	relative, inside := inWorkTree(repo, theirs)
	if inside && repo.GitDir == repo.CommonDir {
		theirs = filepath.Join("..", "..", relative)
	}
	_ = os.Remove(repo.Home(theirsLink))
	if err := os.Symlink(theirs, repo.Home(theirsLink)); err != nil {
		return "", err
	}
	path := ours
	if repo.GitDir == filepath.Join(repo.Dir, ".git") {
		path = ".git/taskboard/hooks"
	}
	return ours, repo.SetConfig(ctx, "core.hooksPath", path)
}

// follow keeps a redirection true: it reaches the hooks that they have added
// since, and holds in linked work trees, where a relative path would name nothing.
func follow(ctx context.Context, repo *git.Repo) error {
	ours, theirs := repo.Home("hooks"), repo.Home(theirsLink)
	if _, err := os.Lstat(theirs); err != nil {
		return nil
	}
	if err := os.MkdirAll(ours+previous, 0o777); err != nil {
		return err
	}
	var paths []string
	for _, name := range names() {
		paths = append(paths, filepath.Join(ours+previous, name))
	}
	entries, _ := os.ReadDir(theirs)
	for _, entry := range entries {
		name := entry.Name()
		// No hook of git's has a dot in its name.
		if !slices.Contains(names(), name) && !strings.Contains(name, ".") && !entry.IsDir() {
			paths = append(paths, filepath.Join(ours, name))
		}
	}
	for _, path := range paths {
		if err := writeHook(path, []byte(forwarder)); err != nil {
			return err
		}
	}
	if _, err := repo.Run(ctx, "config", "--file", repo.Home("worktrees.config"), "core.hooksPath", ours); err != nil {
		return err
	}
	if err := durable.Sync(repo.Home("worktrees.config")); err != nil {
		return err
	}
	return repo.SetConfig(ctx, "includeIf.gitdir:./worktrees/.path", "taskboard/worktrees.config")
}

// migrate takes over what format 1 installed: its link to a redirected folder,
// and the hooks that it set aside within the work tree, which go back.
func migrate(ctx context.Context, repo *git.Repo, dir string) error {
	link := repo.Home("hooks" + previous)
	if _, err := os.Readlink(link); err == nil {
		return os.Rename(link, repo.Home(theirsLink))
	}
	entries, _ := os.ReadDir(dir + previous)
	if _, inside := inWorkTree(repo, dir); !inside || len(entries) == 0 {
		return nil
	}
	tracked, err := repo.Run(ctx, "ls-files", "--", ":(literal)"+dir)
	if err != nil || len(tracked) > 0 {
		return err
	}
	for _, name := range names() {
		if err := putBack(dir, name); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		path := filepath.Join(dir+previous, entry.Name())
		target, _ := os.Readlink(path)
		if target != filepath.Join("..", filepath.Base(dir), entry.Name()) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	_ = os.Remove(dir + previous) // stays if it holds anything else
	return nil
}

// putBack undoes setAside, unless another hook of theirs has taken the place.
func putBack(dir, name string) error {
	place, aside := filepath.Join(dir, name), filepath.Join(dir+previous, name)
	current, _ := os.ReadFile(place)
	earlier, _ := os.ReadFile(aside)
	if len(current) > 0 && !bytes.Contains(current, []byte(signature)) && !bytes.Equal(current, earlier) {
		return nil
	}
	err := os.Rename(aside, place)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(place)
	}
	return err
}
