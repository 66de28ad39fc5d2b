package taskfile

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

const example = `---
id: t-8f3a2c91            # the identity
title: Research NVDA earnings
status: todo              # backlog | todo
type: work
priority: 3               # 1 low .. 5 high
assignee: "@crawler"      # @new | @NAME
when:                     # absent: once, due now
  kind: cron              # at | every | cron
  value: "0 7 * * 1-5"
  tz: Europe/Berlin       # required with every kind
require_approval: false
acceptance: |
  Current figures with date and source.
  # Saved in data/nvda.json.
# who goes first
blocked_by: [t-4b1e]
estimate: {days: 2}
---
What to do.
`

func front(lines ...string) string { return "---\n" + strings.Join(lines, "\n") + "\n---\n" }

func instant(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// mustParse gives a file without its line numbers, so that files compare.
func mustParse[Data string | []byte](t failer, data Data) File {
	t.Helper()
	f, problems := Parse("", []byte(data), Context{})
	if err := problems.Err(); err != nil {
		t.Fatalf("%v\nin\n%s", err, data)
	}
	f.lines = nil
	return f
}

func equal[Value any](t failer, got, want Value) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got\n%+v\nwant\n%+v", got, want)
	}
}

func TestParseExample(t *testing.T) {
	equal(t, mustParse(t, example), File{ID: "t-8f3a2c91", Status: task.Todo, Spec: task.Spec{
		Title: "Research NVDA earnings", Type: task.Work, Priority: 3, Assignee: "@crawler", CatchUp: true,
		When:       schedule.When{Kind: schedule.Cron, Value: "0 7 * * 1-5", TZ: "Europe/Berlin"},
		Acceptance: "Current figures with date and source.\n# Saved in data/nvda.json.",
		BlockedBy:  []task.ID{"t-4b1e"}, Body: "What to do.",
	}})
	f, problems := Parse("a.md", []byte("\n"+example), Context{})
	equal(t, problems, nil)
	equal(t, []int{f.Line("id"), f.Line("status"), f.Line("blocked_by"), f.Line("body"), f.Line("labels")}, []int{3, 5, 18, 21, 1})
}

// savedAs lists the ways in which editors save the same text.
func savedAs() map[string]func(string) string {
	as := func(enc encoding, eol string) func(string) string {
		return func(text string) string { return string(enc.encode(withEOL(text, eol))) }
	}
	return map[string]func(string) string{
		"LF":       as(encoding{}, "\n"),
		"CRLF":     as(encoding{}, "\r\n"),
		"CR":       as(encoding{cr: true}, "\n"),
		"BOM":      as(encoding{mark: bom}, "\r\n"),
		"UTF-16LE": as(encoding{mark: markLittle}, "\r\n"),
		"UTF-16BE": as(encoding{mark: markBig}, "\n"),
	}
}

func TestParseAsSaved(t *testing.T) {
	equal(t, savedAs()["UTF-16LE"]("é\n"), "\xff\xfe\xe9\x00\r\x00\n\x00")
	equal(t, savedAs()["UTF-16BE"]("é\n"), "\xfe\xff\x00\xe9\x00\n")
	head, _, _ := strings.Cut(example, "What to do.")
	forms := map[string]string{
		"blank lines on top": "\n \n" + example,
		"no last line end":   strings.TrimSuffix(example, "\n"),
		"blanks after fence": strings.ReplaceAll(example, "---\n", "--- \t\n"),
		"two marks":          bom + bom + example,
		"indented":           "  " + strings.TrimSuffix(strings.ReplaceAll(head, "\n", "\n  "), "  ") + "What to do.\n",
	}
	for name, save := range savedAs() {
		forms[name] = save(example)
	}
	for name, data := range forms {
		t.Run(name, func(t *testing.T) { equal(t, mustParse(t, data), mustParse(t, example)) })
	}
}

func TestParseWhatPeopleType(t *testing.T) {
	const cron = "cron */5 1,2 * * * (UTC)"
	for _, c := range []struct {
		typed string
		key   task.Key
		want  string
	}{
		{"title: Fix: thing", "title", "Fix: thing"},
		{"title: [WIP] x", "title", "[WIP] x"},
		{"title: Fix #12", "title", "Fix #12"},
		{"title: #12 again # a remark", "title", "#12 again"},
		{`title: "Quoted" #remark`, "title", "Quoted"},
		{`title: "A" and "B"`, "title", `"A" and "B"`},
		{`title: "C:\work"`, "title", `C:\work`},
		{`title: "caf\u00e9"`, "title", "café"},
		{"title: 'it''s'", "title", "it's"},
		{"title: 'Tis done", "title", "'Tis done"},
		{"title: *urgent*", "title", "*urgent*"},
		{"title: &more", "title", "&more"},
		{"title: > 5 errors", "title", "> 5 errors"},
		{"title: - x", "title", "- x"},
		{"title: null", "title", "null"},
		{"title: 1.50", "title", "1.50"},
		{"title: a\u2028b", "title", "a\u2028b"},
		{"title:Fix: thing", "title", "Fix: thing"},
		{"\"Title\" :\tx", "title", "x"},
		{"title:\u00a0x", "title", "x"},
		{"title: long\n  title #1", "title", "long title #1"},
		{"title: >-\n  long\n  title", "title", "long title"},
		{"title: 'long\n  title'", "title", "long title"},
		{"id: 012", "id", "012"},
		{"ID: 1e3", "id", "1e3"},
		{"", "status", "backlog"},
		{"status:", "status", "backlog"},
		{"Status: In Progress", "status", "in_progress"},
		{"status: To-Do", "status", "todo"},
		{"status: cancelled", "status", "canceled"},
		{"type: Human Input", "type", "human_input"},
		{"priority: '5'", "priority", "5"},
		{"priority: ~", "priority", "3"},
		{"assignee: @bob", "assignee", "@bob"},
		{"assignee: bob # him", "assignee", "@bob"},
		{"assignee: @HUMAN", "assignee", "@human"},
		{"assignee: @New:Bob", "assignee", "@new:Bob"},
		{"assignee:\n  - '@bob'", "assignee", "@bob"},
		{"assignee: []", "assignee", ""},
		{"catch_up: No", "catchUp", "false"},
		{"catch-up:", "catchUp", "true"},
		{"requireApproval: yes", "require_approval", "true"},
		{"market: nyse", "market", "NYSE"},
		{"blockedBy: t-1", "blocked_by", "t-1"},
		{"blocked_by: t-1, t-2 t-1", "blocked_by", "t-1, t-2"},
		{"blocked_by: [012, 'b',]", "blocked_by", "012, b"},
		{"blocked_by:\n- a # first\n\n# then\n- b", "blocked_by", "a, b"},
		{"blocked_by: [\n  a, # first\n  b\n]", "blocked_by", "a, b"},
		{"blocked_by: null", "blocked_by", ""},
		{"labels: [good first issue, 'a # b', c++]", "labels", "good first issue, a # b, c++"},
		{"labels:\n\t- area: web", "labels", "area: web"},
		{"acceptance: [x] closes #4: yes", "acceptance", "[x] closes #4: yes"},
		{"acceptance:\n  - one\n    - two", "acceptance", "- one\n  - two"},
		{"acceptance: |\n  a\n  ---\n\n  status: b\n", "acceptance", "a\n---\n\nstatus: b"},
		{"timeout: 90 min", "timeout", "1h30m"},
		{"when:\n  kind: cron\n  value: */5 1,2 * * *\n  tz: UTC", "when", cron},
		{"When:\n\tKind: CRON\n\tValue: */5 1,2 * * * # often\n\tTZ: UTC", "when", cron},
		{"when: {kind: cron, value: */5 1,2 * * *, tz: UTC}", "when", cron},
		{"when: {\"kind\":\"cron\",\n  \"value\":\"*/5 1,2 * * *\",\"tz\":\"UTC\"}", "when", cron},
		{"when: {kind: cron, value: @daily, tz: UTC}", "when", "cron @daily (UTC)"},
		{"when:\n  kind: at\n  value: 2027-01-05 09:00\n  tz: UTC", "when", "at 2027-01-05 09:00 (UTC)"},
		{"when:\n  kind:\n  value:\n  tz:", "when", ""},
		{"when:\n  # kind: at", "when", ""},
		{"created: 2027-01-05", "created", "2027-01-05T00:00:00Z"},
		{"expires: 2027-01-05 09:00\nwhen: {kind: every, value: 1d, tz: Asia/Tokyo}", "expires", "2027-01-05T00:00:00Z"},
		{"og:title: a\nog:image: b\nnote: [WIP] a: b\npriority: 1", "priority", "1"},
	} {
		t.Run(c.typed, func(t *testing.T) {
			if c.key != keyTitle {
				c.typed += "\ntitle: x"
			}
			f := mustParse(t, front(c.typed))
			got := map[task.Key]string{keyID: string(f.ID), keyStatus: string(f.Status)}[c.key] + Show(f.Spec, c.key)
			equal(t, got, c.want)
		})
	}
}

func TestParseUsesThePolicy(t *testing.T) {
	c := Context{Zone: time.FixedZone("", 3600), Market: "LSE"}
	f, problems := Parse("a.md", []byte(front("title: x", "created: 2027-01-05 09:00", "onlyWhenMarketOpen: true")), c)
	equal(t, problems, nil)
	equal(t, f.Spec.Created, instant("2027-01-05T08:00:00Z"))
}

func TestParseBodyThatLooksLikeSomethingElse(t *testing.T) {
	for _, body := range []string{
		"Heading\n=======\n\ntext",
		"```diff\n<<<<<<< a\n=======\n>>>>>>> b\n```",
		"## Comments\n\nnone yet",
		"---\nstatus: done\n---",
		"<<<<<<<<<<<<<<<<",
	} {
		f := mustParse(t, front("title: x")+body)
		equal(t, f, File{Status: task.Backlog, Spec: task.Spec{Title: "x", Type: task.Work, Priority: 3, CatchUp: true, Body: body}})
	}
}

func TestParseComments(t *testing.T) {
	f := mustParse(t, front("title: x")+`Body.

## Comments <!-- taskboard -->
Typed first.

**anything** <!-- taskboard:comment id=c-1 author=A%20B at=2027-01-05T09:00:00Z kind=praise run=r-1 later=x -->

> one &#32;  
>
> <<<<<<< two
Typed under it.

> A quote.

~~~
a

b
~~~

**again** <!-- taskboard:comment id=c-1 -->
> other
`)
	equal(t, f.Spec.Body, "Body.")
	equal(t, f.Comments[1], task.Comment{ID: "c-1", Author: "A B", At: instant("2027-01-05T09:00:00Z"), Kind: "praise", Run: "r-1", Text: "one  \n\n<<<<<<< two"})
	var notes []string
	for _, c := range f.Comments {
		if c.Kind == task.KindNote {
			notes = append(notes, c.Text)
		}
	}
	equal(t, notes, []string{"Typed first.", "Typed under it.", "> A quote.", "~~~\na\n\nb\n~~~"})
	equal(t, len(f.Comments), 5)
}

func BenchmarkParse(b *testing.B) {
	s := task.Defaults()
	s.Title, s.Assignee, s.BlockedBy, s.Body = "Research NVDA earnings", "@crawler", []task.ID{"t-4b1e", "t-77aa"}, strings.Repeat("Some words here.\n", 18)
	s.Created = instant("2027-01-05T09:00:00Z")
	data := Render(File{ID: "t-8f3a2c91", Spec: s, Status: task.Todo, Marks: task.Marks{Status: task.Todo, Step: 2}})
	b.ReportAllocs()
	for b.Loop() {
		if _, problems := Parse("a.md", data, Context{}); problems != nil {
			b.Fatal(problems)
		}
	}
}

func TestIDOfAgreesWithParse(t *testing.T) {
	for _, line := range []string{"id: t-1", `id: " t-1 "`, "id: |\n  t-1", "ID: [t-1]"} {
		equal(t, mustParse(t, front(line)).ID, "t-1")
		equal(t, IDOf([]byte(front(line))), "t-1")
	}
}
