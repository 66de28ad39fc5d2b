package store

import (
	"os"
	"strings"
	"testing"
)

func TestTheLogShrinksAfterALargeTransaction(t *testing.T) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	for _, size := range []int{12e6, 1} {
		if err := s.Write(func(tx *Tx) error { return tx.SetMeta(MetaKey(rune('a'+size%2)), strings.Repeat("x", size)) }); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(s.path() + "-wal")
		if err != nil {
			t.Fatal(err)
		}
		if (info.Size() > 8e6) != (size > 8e6) {
			t.Errorf("after writing %d bytes the log has %d", size, info.Size())
		}
	}
}
