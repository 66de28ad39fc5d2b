// Package hooks is the board's side of git's callbacks: it installs the hooks
// and the merge driver, and is what they run. It has no rules of its own.
package hooks

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"taskboard/gitsync/git"
	"taskboard/store/durable"
)

//go:embed scripts
var scripts embed.FS

const (
	// signature tells our hooks, of any release, from other people's.
	signature = "# Installed by `taskboard init`"
	// previous ends the name of the folder, beside the hooks, with the ones
	// that were there before. There they keep their names and their depth, which
	// hooks that look at $0, and relative symlinks, depend on.
	previous = ".previous"
	// driver must never be missing: git would report a conflict without the other side's text.
	driver = `t=$(command -v taskboard || git config taskboard.program); ` +
		`if [ -x "$t" ]; then "$t" hook merge -- %O %A %B %P; else git merge-file -L ours -L base -L theirs %A %O %B; fi`
)

func names() []string {
	return []string{"pre-commit", "prepare-commit-msg", "post-commit", "post-merge", "post-checkout"}
}

func script(name string) []byte {
	data, _ := scripts.ReadFile("scripts/" + name)
	return data
}

// Install adds the hooks and the merge driver to a board's repository. Hooks
// that are there go on working, and installing twice changes nothing.
func Install(ctx context.Context, board string) error {
	repo, err := git.Open(board)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	program, err := os.Executable()
	if err != nil {
		return err
	}
	settings := [][2]string{{"taskboard.program", program}, {"merge.taskboard.driver", driver}}
	// By git's default, a power cut after a person's commit can leave the branch, and so the board, unreadable.
	if setting(ctx, repo, "core.fsync") == "" {
		settings = append(settings, [2]string{"core.fsync", git.Fsync})
	}
	for _, s := range settings {
		if err := repo.SetConfig(ctx, s[0], s[1]); err != nil {
			return err
		}
	}
	if err := repo.AddInfo("attributes", "*.md merge=taskboard"); err != nil {
		return err
	}

	dir, err := hooksDir(ctx, repo)
	if err != nil {
		return err
	}
	if err := migrate(ctx, repo, dir); err != nil {
		return err
	}
	if len(missing(dir)) > 0 && shared(ctx, repo, dir) {
		dir, err = redirect(ctx, repo, dir)
		if err != nil {
			return err
		}
	}
	if err := follow(ctx, repo); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range missing(dir) {
		if err := setAside(dir, name); err != nil {
			return err
		}
		if err := writeHook(filepath.Join(dir, name), script(name)); err != nil {
			return err
		}
	}
	return errors.Join(durable.SyncTree(repo.Home("hooks")), durable.SyncTree(repo.Home("hooks"+previous)), durable.Sync(dir), repo.HardenSetup())
}

func writeHook(path string, text []byte) error {
	return errors.Join(renameio.WriteFile(path, text, 0o755), os.Chmod(path, 0o755))
}

// Missing lists the hooks, and the merge driver, that git would not run as this release has them.
func Missing(ctx context.Context, repo *git.Repo) ([]string, error) {
	dir, err := hooksDir(ctx, repo)
	absent := missing(dir)
	if setting(ctx, repo, "merge.taskboard.driver") != driver {
		absent = append(absent, "merge driver")
	}
	return absent, err
}

func missing(dir string) []string {
	return slices.DeleteFunc(names(), func(name string) bool {
		path := filepath.Join(dir, name)
		data, _ := os.ReadFile(path)
		info, err := os.Stat(path)
		return err == nil && info.Mode()&0o100 != 0 && bytes.Equal(data, script(name))
	})
}

func setting(ctx context.Context, repo *git.Repo, args ...string) string {
	out, _ := repo.Run(ctx, append([]string{"config"}, args...)...)
	return strings.TrimSuffix(string(out), "\n")
}

func hooksDir(ctx context.Context, repo *git.Repo) (string, error) {
	out, err := repo.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	return strings.TrimSuffix(string(out), "\n"), err
}

// setAside moves someone else's hook to where ours will call it.
func setAside(dir, name string) error {
	from, to := filepath.Join(dir, name), filepath.Join(dir+previous, name)
	data, _ := os.ReadFile(from)
	if _, err := os.Lstat(from); err != nil || bytes.Contains(data, []byte(signature)) {
		return nil
	}
	if earlier, err := os.ReadFile(to); err == nil && !bytes.Equal(earlier, data) {
		return fmt.Errorf("both %s and %s are hooks of yours; join them in the second, remove the first, and run `taskboard init` again", from, to)
	}
	if err := os.MkdirAll(dir+previous, 0o777); err != nil {
		return err
	}
	if err := linkOthers(dir, dir+previous); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// linkOthers makes all in one folder, except the hooks that we install, appear in the folder beside it.
func linkOthers(from, to string) error {
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(names(), name) || strings.HasSuffix(name, ".sample") {
			continue
		}
		if err := os.Symlink(filepath.Join("..", filepath.Base(from), name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
