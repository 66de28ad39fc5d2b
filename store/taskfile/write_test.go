package taskfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

func comment(n int, kind task.CommentKind, text string) task.Comment {
	return task.Comment{ID: fmt.Sprint("c-", n), Author: "bot", At: instant("2027-01-05T09:00:00Z").Add(time.Duration(n) * time.Minute), Kind: kind, Text: text}
}

func mustApply[Data string | []byte](t failer, data Data, p Patch) string {
	t.Helper()
	result, _, err := Apply([]byte(data), p, Context{}, "")
	if err != nil {
		t.Fatalf("%v\napplying %+v to\n%s", err, p, data)
	}
	return string(result)
}

// set makes a patch from keys and values as they are typed.
func set(pairs ...string) Patch {
	p := Patch{Spec: task.Defaults()}
	for i := 0; i < len(pairs); i += 2 {
		p.Keys = append(p.Keys, task.Key(pairs[i]))
		if err := Set(&p.Spec, task.Key(pairs[i]), pairs[i+1], Context{}); err != nil {
			panic(err)
		}
	}
	return p
}

func setWhen(kind schedule.Kind, value, tz string) Patch {
	return Patch{Keys: []task.Key{keyWhen}, Spec: task.Spec{When: schedule.When{Kind: kind, Value: value, TZ: tz}}}
}

func TestRenderFormatOne(t *testing.T) {
	s := set("title", "Fix: thing", "assignee", "bob", "labels", "a, 012", "acceptance", "one\ntwo", "created", "2027-01-05", "body", "Do it.").Spec
	s.When = schedule.When{Kind: schedule.Every, Value: "1d", TZ: "UTC"}
	c := comment(1, task.KindResult, "Done. \n\nTwice.")
	c.Author, c.Run = "a_b c", "r-1"
	equal(t, string(Render(File{ID: "t-1", Spec: s, Status: task.Blocked, Reason: "no key", Marks: task.Marks{Status: task.Blocked, Step: 1}, Comments: []task.Comment{c}})), `---
id: t-1
title: "Fix: thing"
type: work
priority: 3
assignee: "@bob"
when:
  kind: every
  value: "1d"
  tz: UTC
acceptance: |
  one
  two
labels: [a, "012"]
created: 2027-01-05T00:00:00Z

status: blocked
blocked_reason: no key

board: {status: blocked, round: 0, step: 1}
---
Do it.

## Comments <!-- taskboard -->

**a\_b c** · result · 2027-01-05 09:01 UTC <!-- taskboard:comment id=c-1 author=a_b%20c at=2027-01-05T09:01:00Z kind=result run=r-1 -->
> Done.&#32;
>
> Twice.
`)
}

func TestApplyChangesItsOwnLines(t *testing.T) {
	hello := comment(1, task.KindComment, "hello")
	for name, c := range map[string]struct {
		patch Patch
		edits []string
	}{
		"nothing":     {set("priority", "3", "require_approval", "no", "labels", ""), nil},
		"id is there": {Patch{ID: "other"}, nil},
		"value":       {set("priority", "5"), []string{"priority: 3 ", "priority: 5 "}},
		"new key":     {set("labels", "a"), []string{"2}\n", "2}\nlabels: [a]\n"}},
		"removed key": {set("assignee", "", "blocked_by", ""), []string{`assignee: "@crawler"      `, "", "blocked_by: [t-4b1e]\n", ""}},
		"block":       {set("acceptance", "short"), []string{"|\n  Current figures with date and source.\n  # Saved in data/nvda.json.", "short"}},
		"when":        {setWhen(schedule.Cron, "0 7 * * 1-5", "UTC"), []string{"Europe/Berlin", "UTC"}},
		"body":        {set("body", "New\ntext"), []string{"What to do.", "New\ntext"}},
		"comment":     {Patch{Comments: []task.Comment{hello, hello, {ID: "n-1", Kind: task.KindNote}}}, []string{"do.\n", "do.\n\n" + heading + "\n\n" + writeComment(hello)}},
		"marks": {
			Patch{Marks: task.Marks{Status: task.Blocked, Step: 1}, Reason: "stuck"},
			[]string{"status: todo ", "status: blocked ", "type:", "blocked_reason: stuck\ntype:", "2}\n", "2}\n\nboard: {status: blocked, round: 0, step: 1}\n"},
		},
	} {
		want := example
		for i := 0; i < len(c.edits); i += 2 {
			want = strings.Replace(want, c.edits[i], c.edits[i+1], 1)
		}
		for form, save := range savedAs() {
			t.Run(name+"/"+form, func(t *testing.T) { equal(t, mustApply(t, save(example), c.patch), save(want)) })
		}
	}
}

func TestApplyKeepsHowItWasTyped(t *testing.T) {
	for _, c := range []struct {
		before string
		patch  Patch
		after  string
	}{
		{"title: x", Patch{ID: "012"}, "id: \"012\"\ntitle: x"},
		{"title: x\nID:  # none", Patch{ID: "a"}, "title: x\nID: a  # none"},
		{"title: 'x' #tight", set("title", "z"), `title: "z" #tight`},
		{"title: Fix #12", set("title", "z"), "title: z"},
		{"title: x\nBlockedBy:   a", set("blocked_by", "a,b"), "title: x\nBlockedBy:   [a, b]"},
		{"title: x\nlabels:\n- a # one\n# next\n- 'b' # two", set("labels", "b,c"), "title: x\nlabels:\n# one\n# next\n- 'b' # two\n- c"},
		{"title: x\nlabels: [a, # one\n  b]", set("labels", "c"), "title: x\nlabels: [c] # one"},
		{"title: x\nacceptance: a\n  # why", set("acceptance", "a\nb"), "title: x\nacceptance: |\n  a\n  b\n# why"},
		{"title: x\nStatus: To Do", Patch{Marks: task.Marks{Status: task.Todo}}, "title: x\nStatus: To Do\n\nboard: {status: todo, round: 0, step: 0}"},
		{"  title: x", set("priority", "1"), "  title: x\n  priority: 1"},
		{
			"title: x\ncreated: 2027-01-05 09:00\nwhen: {kind: every, value: 1d, tz: UTC}", setWhen(schedule.Every, "1d", "Asia/Tokyo"),
			"title: x\ncreated: 2027-01-05T09:00:00Z\nwhen: {kind: every, value: \"1d\", tz: Asia/Tokyo}",
		},
	} {
		t.Run(c.before, func(t *testing.T) { equal(t, mustApply(t, front(c.before), c.patch), front(c.after)) })
	}
}

func TestApplyRefuses(t *testing.T) {
	for cause, c := range map[string]struct {
		data  string
		patch Patch
	}{
		"unknown status":    {keys("status: x"), set("priority", "1")},
		"blocked by itself": {keys(), set("blocked_by", "t-1")},
		"priority cannot":   {keys(), Patch{Keys: []task.Key{"priority"}, Spec: task.Spec{Priority: 9}}},
		"not a key":         {keys(), Patch{Keys: []task.Key{"colour"}}},
		"larger than 1 MiB": {keys(), set("body", strings.Repeat("x", MaxSize))},
		"reads back":        {keys(), Patch{Comments: []task.Comment{{Text: "no id"}}}},
	} {
		result, _, err := Apply([]byte(c.data), c.patch, Context{}, "")
		if result != nil || !errors.Is(err, task.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func results(from, to int) Patch {
	var p Patch
	for n := from; n <= to; n++ {
		p.Comments = append(p.Comments, comment(n, task.KindResult, "ok"))
	}
	return p
}

func TestOnlyARecurringTaskDropsResults(t *testing.T) {
	equal(t, len(mustParse(t, mustApply(t, keys(), results(1, 25))).Comments), 25)
	data := mustApply(t, mustApply(t, example, results(1, 1))+"My note.\n", results(2, 25))
	got := mustParse(t, data).Comments
	equal(t, got[0].Text, "My note.")
	equal(t, got[1:], results(6, 25).Comments)
	equal(t, mustApply(t, data, results(1, 1)), data)
}

func TestDroppingAResultLeavesTheNoteUnderItANote(t *testing.T) {
	data := example + "**b** <!-- taskboard:comment id=bare -->\n" + writeComment(comment(0, task.KindResult, "old")) + "\n> My quote.\n"
	got := mustParse(t, mustApply(t, data, results(1, 20))).Comments
	equal(t, []string{got[0].Text, got[1].Text}, []string{"", "> My quote."})
}

func TestPatchSurvivesJSON(t *testing.T) {
	p := set("catchUp", "no", "timeout", "2h", "created", "2027-01-05", "assignee", "")
	p.ID, p.Reason, p.Marks, p.Comments = "a", "why", task.Marks{Status: task.Done, Spent: p.Spec.Created}, results(1, 1).Comments
	data, err := json.Marshal(p)
	equal(t, err, nil)
	var back Patch
	equal(t, json.Unmarshal(data, &back), nil)
	equal(t, back, p)
}

func TestNormalize(t *testing.T) {
	got, problems := Normalize(task.Spec{Title: " x ", CatchUp: true, Assignee: "bob", Labels: []string{"a", "", "a", "b,c"}, Body: "\r\nb\r\n"}, Context{})
	equal(t, problems, nil)
	equal(t, got, set("title", "x", "assignee", "@bob", "labels", "a,b,c", "body", "b").Spec)
	for cause, s := range map[string]task.Spec{
		"no title":           {},
		"more than one line": {Title: "a\nb"},
		"priority":           {Title: "x", Priority: 7},
		"timeout":            {Title: "x", Timeout: -time.Hour},
		"no kind":            {Title: "x", When: schedule.When{TZ: "UTC"}},
		"64 KiB":             {Title: strings.Repeat("x", maxFrontmatter)},
		"1 MiB":              {Title: "x", Body: strings.Repeat("x", MaxSize)},
	} {
		if _, problems := Normalize(s, Context{}); len(problems) != 1 || problems[0].Path != "" || !strings.Contains(problems[0].Cause, cause) {
			t.Errorf("%s: got %q", cause, problems)
		}
	}
}

func TestSetLeavesTheSpecAfterAnError(t *testing.T) {
	s := task.Defaults()
	for _, key := range []task.Key{"priority", "when", "status", ""} {
		equal(t, errors.Is(Set(&s, key, "9", Context{}), task.ErrInvalid), true)
	}
	equal(t, s, task.Defaults())
}

func TestKeyOf(t *testing.T) {
	for name, want := range map[string]task.Key{"blockedBy": "blocked_by", "catch-up": "catchUp", "BODY": "body", "status": "", "-": ""} {
		key, ok := KeyOf(name)
		equal(t, []any{key, ok}, []any{want, want != ""})
	}
}

func TestText(t *testing.T) {
	for raw, want := range map[string]string{
		"\n \n  a\r\n\r\nb\rc \n\n": "  a\n\nb\nc",
		"\xff\xfea\x00\n\x00":       "a",
		bom + "a\x00b\xff":          "a\ufffdb\ufffd",
		" \n":                       "",
	} {
		equal(t, Text([]byte(raw)), want)
	}
}

func TestName(t *testing.T) {
	for _, c := range [][3]string{
		{"Research NVDA", "t-8f3a2c91", "research-nvda-8f3a2c91.md"},
		{"../Über Straße: it's 100%", "sched-Bot", "uber-strasse-its-100-sched-bot.md"},
		{"調査", "README", "task-readme.md"},
		{"CON", "調査", "task-con.md"},
		{".", "調査", "task.md"},
		{strings.Repeat("seven77 ", 40), strings.Repeat("a", 128), strings.Repeat("seven77-", 6) + strings.Repeat("a", 48) + ".md"},
	} {
		equal(t, Name(c[0], task.ID(c[1])), c[2])
	}
}
