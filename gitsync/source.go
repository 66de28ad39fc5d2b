package gitsync

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"taskboard/gitsync/git"
	"taskboard/store/config"
	"taskboard/store/taskfile"
)

// source is a set of files to import: a commit, the index or a folder.
type source struct {
	// changes lists what differs from the last import. It is a short cut: if it
	// fails, as it does when the old commit is gone, every path is compared.
	changes func() ([]git.Change, error)
	all     func() ([]git.Change, error)
	// read fails with git.ErrTooLarge past the size limit.
	read func(path string, blob git.Hash) ([]byte, error)
}

func (cl *Clone) commitSource(from, to git.Hash) source {
	return source{
		changes: sync.OnceValues(func() ([]git.Change, error) { return cl.repo.Diff(from, to) }),
		all:     func() ([]git.Change, error) { return cl.repo.Diff(git.Hash{}, to) },
		read:    func(_ string, blob git.Hash) ([]byte, error) { return cl.repo.Blob(blob, taskfile.MaxSize) },
	}
}

// stagedSource is the commit head with the staged changes on top.
func (cl *Clone) stagedSource(head git.Hash, staged []git.Change) source {
	s := cl.commitSource(head, head)
	committed := s.all
	s.changes = func() ([]git.Change, error) { return staged, nil }
	s.all = func() ([]git.Change, error) {
		files, err := committed()
		changed := map[string]bool{}
		for _, c := range staged {
			changed[c.Path] = true
		}
		files = append(slices.DeleteFunc(files, func(c git.Change) bool { return changed[c.Path] }), staged...)
		return slices.DeleteFunc(files, func(c git.Change) bool { return c.New.IsZero() }), err
	}
	return s
}

// folderSource is the files in dir, with no need for git.
func folderSource(dir string) source {
	read := func(path string, _ git.Hash) ([]byte, error) {
		file, err := os.Open(filepath.Join(dir, path))
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		data, err := io.ReadAll(io.LimitReader(file, taskfile.MaxSize+1))
		if len(data) > taskfile.MaxSize {
			return nil, git.ErrTooLarge
		}
		return data, err
	}
	all := func() (files []git.Change, err error) {
		err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case entry.IsDir() || path != config.PolicyFile && !strings.EqualFold(filepath.Ext(path), ".md"):
				return nil
			}
			c := git.Change{Path: path, Symlink: !entry.Type().IsRegular()}
			var data []byte
			if !c.Symlink {
				data, _ = read(path, c.New) // an error comes again when the file is parsed
			}
			c.New = git.BlobHash(data)
			files = append(files, c)
			return nil
		})
		return files, err
	}
	changes := func() ([]git.Change, error) { return nil, fmt.Errorf("%s has no history", dir) }
	return source{changes, all, read}
}
