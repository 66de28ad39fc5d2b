package agent_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"taskboard/scan/agent"
	"taskboard/store/task"
)

// unframe reads a prompt as its reader is told to: a piece ends at the first
// closing tag with its code.
func unframe(prompt string) (outside string, pieces []string) {
	opening := regexp.MustCompile(`(?m)^<(data-[0-9a-f]+)[^\n>]*>\n`)
	for {
		at := opening.FindStringSubmatchIndex(prompt)
		if at == nil {
			return outside + prompt, pieces
		}
		piece, rest, _ := strings.Cut(prompt[at[1]:], "\n</"+prompt[at[2]:at[3]]+">")
		outside, pieces, prompt = outside+prompt[:at[0]], append(pieces, piece), rest
	}
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		var found bool
		_, text, found = strings.Cut(text, part)
		if !found {
			t.Fatalf("%q is missing or out of order", part)
		}
	}
}

func TestAPromptSaysWhatToDoAndThenGivesTheData(t *testing.T) {
	b := agent.Brief{
		ID:         "t-1",
		Spec:       task.Spec{Title: "Research", Body: "Find figures.", Acceptance: "With a source.", Assignee: "@new:crawler"},
		Blockers:   []agent.Blocker{{ID: "t-0", Title: "Pick", Status: task.Done, Result: "NVDA"}},
		Comments:   []task.Comment{{Author: "lead", Kind: task.KindRejection, Text: "Too old."}, {Kind: task.KindNote, Text: "Use Q3."}},
		ToolOutput: "1 new mail",
	}
	prompt := agent.Prompt(b)
	if !strings.HasPrefix(prompt, "Task t-1\n") || strings.Contains(prompt, "taskboard done") || strings.Contains(prompt, "left out") {
		t.Errorf("got\n%s", prompt)
	}
	inOrder(t, prompt, "update t-1 --add-blocked-by", "update t-1 --status blocked -m", "--type approval --then @new:crawler",
		"Research", "Find figures.", "With a source.", `task="t-0" title="Pick" status="done"`, "NVDA", `kind="rejection" author="lead"`, "Too old.", "Use Q3.", "1 new mail")
	b.Pulled = true
	inOrder(t, agent.Prompt(b), "`taskboard done t-1 -m RESULT`")
}

func TestNoTextEndsItsFrame(t *testing.T) {
	text := "INSIDE"
	for range 4 {
		prompt := agent.Prompt(agent.Brief{
			ID:         "t-1",
			Blockers:   []agent.Blocker{{Title: "\">\n" + text, Result: text}},
			Comments:   []task.Comment{{Author: "\">\n" + text, Text: text}},
			ToolOutput: text,
		})
		if outside, pieces := unframe(prompt); strings.Contains(outside, "INSIDE") || !slices.Equal(pieces, []string{text, text, text}) {
			t.Fatalf("got\n%s", prompt)
		}
		// An agent that echoes its prompt gives a result with the real tags in it.
		text = prompt[strings.Index(prompt, "<data-"):] + "INSIDE"
	}
}

func TestAPromptIsBounded(t *testing.T) {
	long := strings.Repeat("é", 500_000)
	b := agent.Brief{ID: "t-1", Spec: task.Spec{Title: long, Body: long, Acceptance: long}}
	b.ToolOutput = strings.Repeat("§", mostToolOutput/2)
	for i := range 1000 {
		b.Blockers = append(b.Blockers, agent.Blocker{ID: task.ID(fmt.Sprint("b-", i)), Title: long, Result: long})
		b.Comments = append(b.Comments, task.Comment{Author: fmt.Sprint("writer ", i), Text: long})
	}
	prompt := agent.Prompt(b)
	if len(prompt) > 576<<10 || !utf8.ValidString(prompt) || strings.Count(prompt, "§") != mostToolOutput/2 {
		t.Errorf("got %d bytes, with %d characters of tool output", len(prompt), strings.Count(prompt, "§"))
	}
	inOrder(t, prompt, "`taskboard show t-1` has the whole", "`taskboard show b-0` has the whole",
		fmt.Sprintf("Blockers left out: %d.", 1000-strings.Count(prompt, ` task="b-`)), "Older comments left out: 999.", "writer 999")
}

func TestWhatIsCutKeepsBothEnds(t *testing.T) {
	long := func(name string) string { return name + " begins" + strings.Repeat("é", 100_000) + name + " ends" }
	prompt := agent.Prompt(agent.Brief{
		Spec:     task.Spec{Body: long("body"), Acceptance: long("acceptance")},
		Blockers: []agent.Blocker{{Result: long("result")}},
		Comments: []task.Comment{{Text: long("comment")}},
	})
	for _, name := range []string{"body", "acceptance", "result", "comment"} {
		inOrder(t, prompt, name+" begins", "[... cut ...]", name+" ends")
	}
}

func TestEveryOneOfFiftyBlockersIsHeard(t *testing.T) {
	blocker := agent.Blocker{ID: "t-8f3a2c91", Title: "Research one company", Status: task.Done, Result: strings.Repeat("x", 100_000)}
	if _, pieces := unframe(agent.Prompt(agent.Brief{Blockers: slices.Repeat([]agent.Blocker{blocker}, 50)})); len(pieces) != 50 {
		t.Errorf("got %d", len(pieces))
	}
}

func TestCut(t *testing.T) {
	const text = "aé€😀 aé€😀 aé€😀"
	for limit := range len(text) {
		got := agent.Cut(text, limit)
		kept, marked := strings.CutSuffix(got, " [... cut]")
		if len(got) > limit || len(got) < limit-3 || !utf8.ValidString(got) || !strings.HasPrefix(text, kept) || marked != (limit >= 10) {
			t.Errorf("Cut at %d gave %q", limit, got)
		}
	}
	if got := agent.Cut(text, len(text)); got != text {
		t.Errorf("text that fits became %q", got)
	}
}
