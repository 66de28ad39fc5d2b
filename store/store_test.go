package store

import (
	"cmp"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) *Store {
	s := must(Open(dir))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestANewDatabaseIsCurrentDurableAndKept(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a folder?with=odd#name%20")
	first := open(t, dir)
	if err := first.Write(func(tx *Tx) error { return tx.SetMeta(Branch, "kept") }); err != nil {
		t.Fatal(err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	r := open(t, dir).Read()
	var version, synchronous int
	var journal string
	err := cmp.Or(r.one("PRAGMA user_version", nil, &version), r.one("PRAGMA synchronous", nil, &synchronous), r.one("PRAGMA journal_mode", nil, &journal))
	if want := len(must(os.ReadDir("schema"))); err != nil || version != want || synchronous != 2 || journal != "wal" {
		t.Errorf("got format %d, synchronous %d, journal %s (%v); want %d, 2 and wal", version, synchronous, journal, err, want)
	}
	if must(r.Meta())[Branch] != "kept" {
		t.Error("what was stored is gone after opening the database again")
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "board.db")
	db := must(sql.Open("sqlite3", path+"?_journal_mode=WAL"))
	must(db.Exec("CREATE TABLE future (x); PRAGMA user_version = 999"))
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	before := must(os.ReadFile(path))

	s, err := Open(dir)
	if !errors.Is(err, ErrNewer) || Damaged(err) {
		t.Errorf("got %v, want ErrNewer", err)
	}
	_ = s.Close()
	if !slices.Equal(before, must(os.ReadFile(path))) {
		t.Error("the file was changed")
	}
}
