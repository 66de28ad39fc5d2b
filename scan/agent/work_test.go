package agent

import (
	"strings"
	"testing"
)

func TestACommandLineIsWhatAShellNeeds(t *testing.T) {
	got := CommandLine([]string{"A=b", "-count=1", "./...", "", "a && b", "-run=a|b"})
	if want := `'A=b' -count=1 ./... '' 'a && b' '-run=a|b'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPromptTellsOfTheWorkTreeAndOfWhatCameBack(t *testing.T) {
	work := Work{Repo: "shop", Dir: "/trees/csv", Branch: "taskboard/csv", Target: "main", Test: []string{"go", "test", "./..."}}
	first := Prompt(Brief{ID: "csv", Work: &work})
	for _, want := range []string{"Work only in /trees/csv", "`go test ./...`", "lands them on main if that command passes"} {
		if !strings.Contains(first, want) {
			t.Errorf("the prompt lacks %q:\n%s", want, first)
		}
	}
	if strings.Contains(first, "has not landed") {
		t.Errorf("a first round is told that it failed:\n%s", first)
	}

	work.Merged, work.Conflicts, work.Failure = true, []string{"a.go", "b.go"}, strings.Repeat("ok\n", 1<<20)+"FAIL: TestCSV"
	again := Prompt(Brief{ID: "csv", Work: &work})
	for _, want := range []string{"is now merged in", ">\na.go\nb.go\n</data-", "FAIL: TestCSV\n</data-"} {
		if !strings.Contains(again, want) {
			t.Errorf("the prompt lacks %q", want)
		}
	}
	if len(again) > 2*maxPiece {
		t.Errorf("the prompt has %d bytes", len(again))
	}
}
