package memo

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAMemoReadsOnceAndMissesNoEdit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var memo File[string]
	reads := 0
	want := func(text string, wantReads int) {
		t.Helper()
		got, _ := memo.Load(path, func() (string, error) {
			reads++
			data, err := os.ReadFile(path)
			return string(data), err
		})
		if got != text || reads != wantReads {
			t.Fatalf("got %q after %d reads, want %q after %d", got, reads, text, wantReads)
		}
	}
	write := func(path, text string, at time.Time) {
		t.Helper()
		if err := errors.Join(os.WriteFile(path, []byte(text), 0o666), os.Chtimes(path, at, at)); err != nil {
			t.Fatal(err)
		}
	}
	old, recent := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	want("", 1)
	write(path, "a", old)
	want("a", 2)
	want("a", 2)
	write(path, "b", old.Add(time.Second))
	want("b", 3)

	// Another file of the same size and time takes its place.
	write(path+".new", "c", old.Add(time.Second))
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
	want("c", 4)

	// Two edits fall in one tick of the clock.
	write(path, "d", recent)
	want("d", 5)
	write(path, "e", recent)
	want("e", 6)
}
