package api

import (
	"errors"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// access asks the system, without writing, whether this user may write where a change to the board does.
func (d *doctor) access() error {
	repo := d.repo
	args := []string{"rev-parse", "--path-format=absolute", "--git-dir"}
	for _, name := range []string{"objects", "objects/pack", "refs/heads", "logs/HEAD"} {
		args = append(args, "--git-path", name)
	}
	out, err := repo.Run(d.ctx, args...)
	if err != nil {
		return err
	}
	paths := append([]string{repo.Dir}, strings.Split(strings.TrimSpace(string(out)), "\n")...)
	paths = append(paths, repo.Home(), repo.Home("board.db"), repo.Home("db.lock"), repo.Home("locks"), repo.Home("logs"))
	var closed []string
	var cause error
	for _, path := range paths {
		err := unix.Access(path, unix.W_OK)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			closed, cause = append(closed, path), err
		}
	}
	if closed != nil {
		d.add("access", isFault, "give this user leave to write there, or mount the disk for writing",
			"the board can be read but not changed: %v: %s", cause, someOf(closed))
	}
	return nil
}
