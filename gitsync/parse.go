package gitsync

import (
	"errors"
	"iter"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// parsed is a path, read.
type parsed struct {
	git.Change
	file     taskfile.File
	problems task.Problems
	err      error
	// first is set while an empty index is built: see firstVersion.
	first *version
}

func (im *importer) read(c git.Change) ([]byte, task.Problems, error) {
	if c.Symlink {
		return nil, task.Problems{{Path: c.Path, Line: 1, Cause: "it is a symlink, and the board follows none", Fix: "put the file itself here"}}, nil
	}
	data, err := im.source.read(c.Path, c.New)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, task.Problems{{Path: c.Path, Line: 1, Cause: "the file is larger than 1 MiB", Fix: "keep long text in a file of its own, and name that"}}, nil
	}
	return data, nil, err
}

func (im *importer) parse(c git.Change) parsed {
	p := parsed{Change: c}
	var data []byte
	data, p.problems, p.err = im.read(c)
	if p.err == nil && p.problems == nil {
		p.file, p.problems = taskfile.Parse(c.Path, data, im.tx.Context())
		// The importer keeps every id, and a part of the file's text would keep all of that.
		p.file.ID = task.ID(strings.Clone(string(p.file.ID)))
	}
	return p
}

// Reading runs ahead of storing by batches of at most this many files, or about this many bytes.
const (
	batchFiles = 64
	batchBytes = 1 << 20
)

// parseAll reads and parses on a second core while its caller stores.
func (im *importer) parseAll(changes []git.Change) iter.Seq[parsed] {
	return func(yield func(parsed) bool) {
		if len(changes) > batchFiles && im.clone.repo != nil {
			im.clone.repo.SortForReading(changes)
		}
		building, facts := im.added != nil, im.tx.Facts
		batches, stop := make(chan []parsed, 2), make(chan struct{})
		go func() {
			defer close(batches)
			for len(changes) > 0 {
				batch := make([]parsed, 0, min(len(changes), batchFiles))
				for size := 0; len(changes) > 0 && len(batch) < batchFiles && size < batchBytes; changes = changes[1:] {
					p := im.parse(changes[0])
					if building {
						p.first = firstVersion(p, facts)
					}
					batch, size = append(batch, p), size+len(p.file.Spec.Body)+len(p.file.Comments)<<10
				}
				select {
				case batches <- batch:
				case <-stop:
					return
				}
			}
		}()
		defer func() {
			close(stop)
			for range batches {
			}
		}()
		for batch := range batches {
			for _, p := range batch {
				if !yield(p) {
					return
				}
			}
		}
	}
}
