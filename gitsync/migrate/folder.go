package migrate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/durable"
)

// backUp copies dir to a new folder beside it, such as
// coordination.backup-20270105T090000Z. The copy gets that name only once it
// is whole and on disk; what a killed backup left is cleared by the next.
func backUp(dir string, now time.Time) (path string, err error) {
	err = locked(dir, func() error {
		whole, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		partial := filepath.Join(filepath.Dir(whole), "."+filepath.Base(whole)+".partial-backup")
		if err := os.RemoveAll(partial); err != nil {
			return err
		}
		if err := copyFolder(dir, partial); err != nil {
			return errors.Join(err, os.RemoveAll(partial))
		}
		proc.Step("migrate.copied")
		path, err = move(partial, whole+".backup-"+now.UTC().Format("20060102T150405Z"), "")
		return err
	})
	if err != nil {
		return "", fmt.Errorf("backing up %s: %w; mend that and run `taskboard migrate`", dir, err)
	}
	proc.Step("migrate.backed-up")
	return path, nil
}

// retire moves the note that d was read from into dir/migrated, under a name
// that is free. It returns "" and no error if the note is gone already, or has
// changed since it was read and so stays for the next migration.
func retire(dir string, d Draft) (to string, err error) {
	name := filepath.Base(d.Source)
	from, migrated := filepath.Join(dir, name), filepath.Join(dir, "migrated")
	err = locked(dir, func() error {
		if same, err := holds(from, name, d); !same {
			return err
		}
		if err := os.MkdirAll(migrated, 0o777); err != nil {
			return err
		}
		proc.Step("migrate.retiring")
		stem := strings.TrimSuffix(name, ".md")
		moved, err := move(from, filepath.Join(migrated, stem), ".md")
		if err != nil {
			return err
		}
		proc.Step("migrate.retired")
		// A note's writer takes no lock, and may have saved just before the move.
		same, err := holds(moved, name, d)
		if same {
			to = moved
		} else if err == nil {
			_, err = move(moved, filepath.Join(dir, stem), ".md")
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("moving %s into %s: %w; mend that and run `taskboard migrate`", name, migrated, err)
	}
	return to, nil
}

// holds reports whether the file at path is the note called name that d was read from.
func holds(path, name string, d Draft) (bool, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && noteID(name, text) == d.ID, err
}

// locked runs do while no other migration works in dir. The lock is on the
// folder itself, so it leaves no file and ends with the process.
func locked(dir string, do func() error) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
	if err == nil {
		err = do()
	}
	return errors.Join(err, folder.Close())
}

// move durably renames from to the first free name of stem+ext, stem-2+ext and
// so on. The caller holds the lock, which keeps that name free.
func move(from, stem, ext string) (string, error) {
	to := stem + ext
	for n := 2; ; n++ {
		if _, err := os.Lstat(to); errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return "", err
		}
		to = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
	if err := os.Rename(from, to); err != nil {
		return "", err
	}
	return to, errors.Join(durable.Sync(filepath.Dir(to)), durable.Sync(filepath.Dir(from)))
}

// copyFolder copies files, folders and links. Pipes and sockets hold nothing
// to copy, and agents may delete their own files meanwhile.
func copyFolder(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	found, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, info.Mode().Perm()|0o700); err != nil {
		return err
	}
	for _, entry := range found {
		var err error
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch entry.Type() {
		case 0:
			err = copyFile(source, target)
		case fs.ModeDir:
			err = copyFolder(source, target)
		case fs.ModeSymlink:
			var link string
			link, err = os.Readlink(source)
			if err == nil {
				err = os.Symlink(link, target)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return durable.Sync(to)
}

func copyFile(from, to string) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, os.Chtimes(to, time.Time{}, info.ModTime()), target.Sync(), target.Close())
}
