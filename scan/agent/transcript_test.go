package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/store/secret"
)

func readFrom(t *testing.T, path string, after int64) (events []Event) {
	t.Helper()
	for {
		page, err := ReadTranscript(path, after, secret.Masker{})
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, page.Events...)
		if !page.More {
			return events
		}
		after = events[len(events)-1].Seq
	}
}

func TestALongTranscriptKeepsBothEndsAndEveryPosition(t *testing.T) {
	const n = 140
	path, filler := filepath.Join(t.TempDir(), "log"), strings.Repeat(" ", 100<<10)
	log := createTranscript(path, secret.Masker{})
	for i := 1; i <= n; i++ {
		log.add(Event{Kind: EventText, Text: fmt.Sprint(i, filler)})
		if log.size > maxTranscript {
			t.Fatalf("it has %d bytes", log.size)
		}
	}
	log.close()

	events := readFrom(t, path, 0)
	var seq int64
	var cuts []int
	for i, e := range events {
		if e.Kind == EventCut {
			cuts = append(cuts, i)
		} else if e.Seq != seq+1 || e.Text != fmt.Sprint(e.Seq, filler) {
			t.Fatalf("event %d follows %d, and says %.10q", e.Seq, seq, e.Text)
		}
		seq = e.Seq
	}
	if len(cuts) != 1 || cuts[0] == 0 || seq != n {
		t.Fatalf("it is cut at %v, and ends with %d", cuts, seq)
	}
	gap := events[cuts[0]].Seq
	for after, want := range map[int64]int64{1: 2, gap - 1: gap, gap: gap + 1, n - 1: n} {
		page, err := ReadTranscript(path, after, secret.Masker{})
		if err != nil || page.Events[0].Seq != want {
			t.Errorf("after %d comes %d, want %d (%v)", after, page.Events[0].Seq, want, err)
		}
	}
}

func TestATranscriptMasksBeforeItCutsAndShowsNoHalfLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log := createTranscript(path, secret.New([]string{"API_KEY=made-up-value"}))
	log.add(Event{Kind: EventToolResult, Output: strings.Repeat("made-up-value", 10_000)})
	_, _ = log.file.WriteString(`{"seq":2,"kind":"te`)
	log.close()
	events := readFrom(t, path, 0)
	if len(events) != 1 || len(events[0].Output) > maxToolText || strings.Trim(strings.Replace(events[0].Output, gapMark, "", 1), "*") != "" {
		t.Errorf("got %.200v", events)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others may read it (%v)", err)
	}
}

func TestOutputLosesNothingUntilItFloods(t *testing.T) {
	text := strings.Repeat("é€", 50_000) + "\n" + strings.Repeat("line\n", 2000) + "\nend\n"
	for _, size := range []int{7, 32 << 10, len(text)} {
		var got strings.Builder
		o := &output{burst: stdoutBurst, emit: func(e Event) {
			got.WriteString(strings.ToValidUTF8(e.Text, "?"))
			if !e.Partial {
				got.WriteString("\n")
			}
		}}
		for rest := text; rest != ""; rest = rest[min(size, len(rest)):] {
			_, _ = o.Write([]byte(rest[:min(size, len(rest))]))
		}
		o.close()
		if got.String() != text {
			t.Errorf("in writes of %d bytes, %d bytes became %d", size, len(text), got.Len())
		}
	}
}
