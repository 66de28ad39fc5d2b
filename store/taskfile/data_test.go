package taskfile

import (
	"math/rand/v2"
	"strings"
	"testing"

	"taskboard/store/task"
)

func TestAnyInputStaysOneValue(t *testing.T) {
	pieces := []string{"\n", "\r", "---", "status: done", "steps:", "input:", `"`, `\`, "'", " # x", "<<<<<<< ours", "## Comments", "<!-- ", "\x00", "\xff", "\x1b[2J",
		"\u2028", "\u0085", "\ufeff", "\uffff", "\U000e0001", "  ", "\t", "*a", "&a ", "|", "null", "[", "{", "é"}
	inputs := []string{strings.Repeat("\x01", task.MaxInput), strings.Repeat("\u00ad", task.MaxInput/2), strings.Repeat("a\n", task.MaxInput/2)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text strings.Builder
		for range 1 + random.IntN(10) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		inputs = append(inputs, text.String())
	}
	for _, raw := range inputs {
		want := task.Defaults()
		want.Title, want.Body, want.Input = "Title", "Body", Data([]byte(raw))
		got, problems := Parse("", Render(File{ID: "a", Spec: want, Status: task.Todo}), Context{})
		if problems.Err() != nil || got.Spec.Diff(want) != nil || got.Status != task.Todo || len(got.Comments) > 0 {
			t.Fatalf("%.80q: %v differ; %v", raw, got.Spec.Diff(want), problems.Err())
		}
	}
}
