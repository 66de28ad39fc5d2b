package cli

import (
	"strings"
	"testing"

	"taskboard/cmd/api"
)

func TestProgressInAPipe(t *testing.T) {
	for _, c := range []struct {
		stage        api.Stage
		total, lines int
	}{{"reading history", longHistory - 100, 0}, {"reading history", 50_000, progressLines + 1}, {api.Importing, 50_000, 0}} {
		var out strings.Builder
		m := meter{out: &out}
		for done := 100; done <= c.total; done += 100 {
			m.show(c.stage, done, c.total)
		}
		text := out.String()
		if strings.Count(text, "\n") != c.lines || strings.ContainsAny(text, "\r\x1b") || c.lines > 0 && !strings.HasSuffix(text, ": 50000 of 50000 commits\n") {
			t.Errorf("%s, %d in all: want %d lines, got %q", c.stage, c.total, c.lines, text)
		}
	}
}
