package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// stream is a history as git fast-import reads it.
type stream struct {
	bytes.Buffer
	at time.Time
}

func (s *stream) commit(message string) {
	s.at = s.at.Add(time.Minute)
	_, _ = fmt.Fprintf(s, "commit refs/heads/main\ncommitter bench <bench@example.com> %d +0000\ndata %d\n%s\n", s.at.Unix(), len(message), message)
}

func (s *stream) file(name, text string) {
	_, _ = fmt.Fprintf(s, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
}

// streamOf gives a history of one commit with every task.
func streamOf(g graph) *stream {
	s := &stream{at: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.commit("Plan the work\n")
	s.file(".taskboard.yaml", "format: 2\nbranch: main\ntimezone: UTC\n")
	for at, it := range g {
		s.file(it.file(), g.text(at))
	}
	return s
}

// repository gives a packed, checked-out repository with this history: the
// cached one, unless that was made from another or has been changed since.
func (b *bench) repository(name string, s *stream) (place, error) {
	p := b.home.in(filepath.Join(b.cache, name))
	const stampFile = ".git/generated"
	stamp := func() string {
		tip, _ := p.run("git", "--git-dir=.git", "rev-parse", "HEAD")
		edits, _ := p.run("git", "--git-dir=.git", "status", "--porcelain")
		return fmt.Sprintf("%x %s %s", sha256.Sum256(s.Bytes()), tip, edits)
	}
	stamped, err := os.ReadFile(p.path(stampFile))
	if err == nil && string(stamped) == stamp() {
		return p, nil
	}
	if _, exists := os.Stat(p.dir); err != nil && exists == nil {
		return p, fmt.Errorf("%s is not a board that the benchmark made; move it away, or name another folder with -keep", p.dir)
	}
	if err := errors.Join(os.RemoveAll(p.dir), p.write(stampFile, "unfinished"), p.do("git", "init", "-q")); err != nil {
		return p, err
	}
	if err := p.load(s); err != nil {
		return p, err
	}
	if err := p.do("git", "reset", "-q", "--hard"); err != nil {
		return p, err
	}
	return p, p.write(stampFile, stamp())
}

// load adds a history to the repository, as one pack.
func (p place) load(s *stream) error {
	load := p.command(p.ctx, "git", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet")
	// Else glibc hands zlib's buffers back to the system after each object, which takes longer than all the rest.
	load.Env = append(slices.Clone(load.Env), "MALLOC_TOP_PAD_=16777216")
	load.Stdin = bytes.NewReader(s.Bytes())
	if out, err := load.CombinedOutput(); err != nil {
		return fmt.Errorf("git fast-import: %w: %s", err, out)
	}
	return nil
}

func typicalName(n int) string { return fmt.Sprintf("tasks-%d", n) }

// board gives the typical board of n tasks, indexed by this build. Nothing may be committed to it.
func (b *bench) board(n int) (place, error) {
	name := typicalName(n)
	if p, ok := b.boards[name]; ok {
		return p, nil
	}
	p, err := b.repository(name, streamOf(typical(n)))
	if err == nil {
		err = errors.Join(os.RemoveAll(p.path(".git/taskboard")), p.do("taskboard", "init", "."))
	}
	if err == nil {
		b.boards[name] = p
	}
	return p, err
}

// clone gives a packed copy of a repository, with no hooks and no remote, that lasts until the section ends.
func (b *bench) clone(source place) (place, error) {
	p := b.home.in(filepath.Join(b.scratch, fmt.Sprintf("clone-%d", len(b.clones))))
	b.clones = append(b.clones, p)
	if err := b.home.do("git", "clone", "-q", source.dir, p.dir); err != nil {
		return p, err
	}
	return p, p.do("git", "remote", "remove", "origin") // it would arbitrate
}

// equipped is clone, after `taskboard init`.
func (b *bench) equipped(source place) (place, error) {
	p, err := b.clone(source)
	if err != nil {
		return p, err
	}
	return p, p.do("taskboard", "init", ".")
}

// writable gives an equipped clone of the board on which targets are judged.
func (b *bench) writable() (place, error) {
	source, err := b.board(b.size())
	if err != nil {
		return source, err
	}
	return b.equipped(source)
}

// pair gives two clones of a repository in the same state, of which only the first is a working board.
func (b *bench) pair(source place) (ours, plain place, err error) {
	ours, err = b.equipped(source)
	if err == nil {
		plain, err = b.clone(source)
	}
	return ours, plain, err
}

func (b *bench) dropClones() (err error) {
	for _, p := range b.clones {
		err = errors.Join(err, p.awaitRepack(), os.RemoveAll(p.dir))
	}
	b.clones = nil
	return err
}

// awaitRepack waits for a board's repack in the background, which holds a lock on this file.
func (p place) awaitRepack() error {
	f, err := os.Open(p.path(".git/taskboard/untidy"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(syscall.Flock(int(f.Fd()), syscall.LOCK_EX), f.Close())
}

func (p place) dropIndex() (err error) {
	files, _ := filepath.Glob(p.path(".git/taskboard/board.db*"))
	if !slices.ContainsFunc(files, func(name string) bool { return strings.HasSuffix(name, ".db") }) {
		return fmt.Errorf("%s has no board.db to remove", p.dir)
	}
	for _, name := range files {
		err = errors.Join(err, os.Remove(name))
	}
	return err
}
