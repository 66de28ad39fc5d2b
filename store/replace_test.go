package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAQueuedWriterFollowsAReplacedDatabase(t *testing.T) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	unlock, err := s.lock()
	if err != nil {
		t.Fatal(err)
	}
	written := make(chan error)
	go func() { written <- s.Write(func(tx *Tx) error { return tx.SetMeta(Branch, "kept") }) }()
	for stacks := make([]byte, 1<<20); !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("lockedfile.(*Mutex).Lock")); {
		runtime.Gosched()
	}

	moved := os.Rename(s.path(), s.path()+".old")
	unlock()
	if err := errors.Join(moved, <-written); err != nil {
		t.Fatal(err)
	}
	if meta, err := s.Read().Meta(); err != nil || meta[Branch] != "kept" {
		t.Errorf("the write went to the old file: %v, %v", meta, err)
	}
}

func TestASuccessorIsDueOnceItsPredecessorIsRetired(t *testing.T) {
	for want, lose := range map[string]func(s *Store, kept string) error{
		"successor": (*Store).retire,
		// The repair was killed sooner, and the database was deleted later.
		"": func(s *Store, _ string) error { return os.Remove(s.path()) },
	} {
		killed, name := must(Open(t.TempDir())), keptPrefix+"1"
		err := killed.build(name, func(successor *Store) error {
			return successor.Write(func(tx *Tx) error { return tx.SetMeta(Branch, "successor") })
		})
		if err := errors.Join(err, lose(killed, filepath.Join(killed.dir, name)), killed.Close()); err != nil {
			t.Fatal(err)
		}
		next := must(Open(killed.dir))
		if got := must(next.Read().Meta())[Branch]; got != want {
			t.Errorf("the next process found %q, want %q", got, want)
		}
		_ = next.Close()
	}
}
