package taskfile

import (
	"fmt"
	"strings"
	"testing"

	"taskboard/store/task"
)

// keys gives a valid file whose further lines begin on line 4.
func keys(lines ...string) string { return front(append([]string{"id: t-1", "title: x"}, lines...)...) }

func TestRefusals(t *testing.T) {
	when := func(kind, value, tz string) string {
		return "when:\n  kind: " + kind + "\n  value: " + value + "\n  tz: " + tz
	}
	for _, c := range []struct {
		data  string
		line  int
		cause string
	}{
		{"id: t-1\ntitle: x\n---\n", 1, "no frontmatter"},
		{"\n---\nid: t-1\ntitle: x\n", 2, "never closed"},
		{keys() + "caf\xe9\n", 5, "not Unicode"},
		{savedAs()["UTF-16LE"](keys())[2:], 1, "not Unicode"},
		{savedAs()["UTF-16LE"](keys()) + "\x00\xd8", 5, "not Unicode"},
		{keys() + strings.Repeat("x", MaxSize), 1, "larger than 1 MiB"},
		{keys("note: " + strings.Repeat("x", maxFrontmatter)), 1, "larger than 64 KiB"},
		{keys("<<<<<<< HEAD", "status: todo", "=======", "status: done", ">>>>>>> b"), 4, "conflict marker"},
		{keys() + "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> b\n", 6, "conflict marker"},
		{keys() + "\n" + heading + "\n\nnote\n\n>>>>>>> b\n", 10, "conflict marker"},
		{"<<<<<<< HEAD\n" + keys() + "=======\n>>>>>>> b\n", 1, "conflict marker"},
		{front("id: t-1", "title: |", "  a", "  b"), 3, "more than one line"},
		{keys("Title: y"), 4, `duplicate key "Title", first set on line 3`},
		{keys("id: t-2"), 4, "duplicate key"},
		{keys("blocked_by: a", "blockedBy: b"), 5, "duplicate key"},
		{keys("mine: a", "mine: b"), 5, "duplicate key"},
		{keys("just words"), 4, "not a key with a value"},
		{keys("  status: todo"), 4, `"status" is indented under "title"`},
		{keys("  kind: cron"), 4, `"kind" is indented under "title"`},
		{keys("assignee:", "  status: todo"), 5, "is indented under"},
		{keys("mine: a", "  blocked_by: b"), 5, "not valid YAML"},
		{front("  id: t-1", "title: x"), 3, "not lined up"},
		{keys("acceptance: |", "\ttabbed"), 5, "not valid YAML"},
		{keys("whne: x"), 4, "misspelling of `when`"},
		{keys("blockd_by: a"), 4, "misspelling of `blocked_by`"},
		{keys("requires_approval: true"), 4, "misspelling of `require_approval`"},
		{keys("mine: &a x"), 4, "aliases"},
		{keys("labels: *a"), 4, "aliases"},
		{keys("mine: [a, *a]"), 4, "aliases"},
		{keys("mine:", "  - x", "  - &a y"), 6, "aliases"},
		{keys("status: doing"), 4, `unknown status "doing"`},
		{keys("type: aproval"), 4, `unknown type "aproval"`},
		{keys("priority: 6"), 4, "priority cannot be"},
		{keys("priority: soon"), 4, "priority cannot be"},
		{keys("assignee: @a @b"), 4, "not an assignee"},
		{keys("assignee: @new:"), 4, "not an assignee"},
		{keys("assignee: [a, b]"), 4, "several values"},
		{keys("require_approval: maybe"), 4, "cannot be"},
		{keys("blocked_by: [a/b]"), 4, "not a task id"},
		{keys("blocked_by: [a"), 4, "not closed"},
		{keys("blocked_by: [[a]]"), 4, "unexpected ["},
		{keys("blocked_by: a", "  - b"), 5, "two ways"},
		{keys("blocked_by: [a, t-1]"), 4, "blocked by itself"},
		{keys("parent: .."), 4, "not a task id"},
		{keys("timeout: 30"), 4, "timeout: "},
		{keys("created: 01/02/2027"), 4, "created: "},
		{keys("market: MOON"), 4, "MOON"},
		{keys("onlyWhenMarketOpen: true"), 4, "names no market"},
		{keys("verify: rm -rf ."), 4, "name of a tool"},
		{keys("type: tool_job", "tool_name: ./poll.sh", when("every", "1m", "UTC")), 5, "name of a tool"},
		{keys("type: tool_job", when("every", "1m", "UTC")), 4, "no tool_name"},
		{keys("type: tool_job", "tool_name: poll"), 4, "recurring schedule"},
		{keys("then: bob"), 4, "only for an approval"},
		{keys("then: bob", "type: approval", when("every", "1d", "UTC")), 4, "one-off"},
		{keys("then: human", "type: approval"), 4, "name an agent"},
		{keys("when: tomorrow"), 4, `when cannot be "tomorrow"`},
		{keys("when: {value: 1d, tz: UTC}"), 4, "no kind"},
		{keys("when: {kind: every, tz: UTC}"), 4, "no value"},
		{keys("when:", "  kind: every", "  value: 1d"), 4, "tz"},
		{keys(when("often", "1d", "UTC")), 5, "unknown kind"},
		{keys(when("cron", "0 0 30 2 *", "UTC")), 6, "never"},
		{keys(when("every", "1d", "Mars/Olympus")), 7, "unknown time zone"},
		{keys(when("every", "1d", "UTC"), "  tz: UTC"), 8, "duplicate key"},
		{keys(when("every", "1d", "UTC"), "  catchUp: no"), 8, `no key "catchUp"`},
		{keys("board: {status: todo, lane: 2}"), 4, "newer format"},
		{keys("board: {status: todo, round: -1}"), 4, "bad or repeated round"},
		{keys("board: {round: 1}"), 4, "no status"},
		{keys("board: main"), 4, "damaged"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			f, problems := Parse("dir/a.md", []byte(c.data), Context{})
			if len(problems) != 1 || problems[0].Warning || problems[0].Fix == "" || !strings.Contains(problems[0].Cause, c.cause) ||
				!strings.HasPrefix(problems[0].String(), fmt.Sprintf("dir/a.md:%d: ", c.line)) {
				t.Fatalf("got %q, want one fault on line %d", problems, c.line)
			}
			equal(t, f.ID, "t-1")
		})
	}
}

func TestEveryProblemIsReportedInOrder(t *testing.T) {
	_, problems := Parse("a.md", []byte(front("id: a b", "priorty: 1", "status: x", "cron: '@daily'", "tool_name: x", "when: y")), Context{})
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprint(p.Line, p.Warning))
	}
	equal(t, got, []string{"2 false", "3 true", "4 false", "5 true", "6 true", "7 false"})
	equal(t, problems[1].String(), "a.md:3: warning: the unknown key \"priorty\" has no effect; did you mean `priority`?")
}

func TestATitleThatAHashMayHaveCutIsWarnedOf(t *testing.T) {
	for line, want := range map[string]int{"title: Fix # of items": 1, "title: Fix  # a comment": 0, `title: "Fix" # a comment`: 0, "title: Fix #12": 0} {
		if _, problems := Parse("a.md", []byte(front(line)), Context{}); len(problems) != want || problems.Err() != nil {
			t.Errorf("%s: got %v, want %d warnings", line, problems, want)
		}
	}
}

func TestAnIDQuotedInADocumentIsNotItsOwn(t *testing.T) {
	f, problems := Parse("guide.md", []byte("# Guide\n\n```\n"+keys()+"```\n"), Context{})
	equal(t, len(problems), 1)
	equal(t, f.ID, task.ID(""))
}
