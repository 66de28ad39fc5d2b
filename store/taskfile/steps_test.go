package taskfile

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"taskboard/store/task"
)

// planText has its `steps` on line 5.
func planText(steps string) []byte {
	return []byte("---\nid: p\ntitle: P\ntype: plan\nsteps:" + steps + "\n---\n")
}

func TestStepsAreReadAsPeopleTypeThem(t *testing.T) {
	const want = "- \"Fix: it #1\"\n- id: b\n  title: Fetch, then sort\n  blocked_by: []\n  labels: [p, q]\n  expires: 4h\n  parallel: true"
	for _, steps := range []string{
		"\n" + want,
		"\n  - Fix: it #1\n\n  # why\n  - {id: b, title: Fetch, then sort, labels: [p, q], blockedBy: [], expires: 4h, Parallel: yes} # so",
		" [\"Fix: it #1\", {id: b, title: 'Fetch, then sort', labels: [p, q], blocked_by: [], expires: 4h, parallel: true},]",
		" [ # all\n  {title: \"Fix: it #1\"},\n  {id: b, title: Fetch, then sort,\n   labels: [p, q], blocked_by: ~, expires: 4h, parallel: true}\n]",
		"\n\t-   title: Fix: it #1\n\t-\n\t  id: b\n\t  title: Fetch,\n\t    then sort\n\t  labels:\n\t  - p\n\t  - q\n\t  blocked_by:\n\t  expires_after: 4h\n\t  parallel: on",
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			f := mustParse(t, []byte(withEOL(string(planText(steps)), eol)))
			if got := Show(f.Spec, keySteps); got != want {
				t.Errorf("%q reads as\n%s", steps, got)
			}
			if again := mustParse(t, Render(f)); !reflect.DeepEqual(again.Spec, f.Spec) {
				t.Errorf("%q is written as\n%s", steps, Render(f))
			}
		}
	}
}

func TestAFaultyStepIsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct {
		steps string
		line  int
		cause string
	}{
		{"", 4, "no steps"},
		{" some text", 5, "must be a list"},
		{"\n- A\n- title: B\n  asignee: bob", 8, `step 2: unknown key "asignee"`},
		{"\n- A\n- titel: B", 7, "unknown key"},
		{"\n- A\n- {title: B,\n   priority: 9}", 8, "priority cannot be"},
		{" [A,\n  {title: B, parallel}]", 6, "not a key with a value"},
		{"\n- {id: a, title: A}\n- {id: A, title: B}", 7, "has the id"},
		{"\n- {id: 2, title: A}\n- B", 7, "has the id"},
		{"\n- A\n- {title: B, blocked_by: [c]}", 7, "unknown blocker c"},
		{"\n- {title: A, blocked_by: 2}\n- B", 6, "cycle: 1 -> 2 -> 1"},
		{"\n- {title: A, title: B}", 6, "duplicate key"},
		{"\n- {id: a}", 6, "no title"},
		{"\n- A\n-", 7, "no title"},
		{"\n- {title: A", 6, "not closed"},
		{"\n- {title: A, status: done}", 6, "has no `status`"},
		{"\n- {title: A, then: bob}", 6, "only for an approval"},
		{"\n- {title: A, type: plan}", 6, "cannot be a plan"},
		{"\n- {title: A, when: {kind: every, value: 1h, tz: UTC}}", 6, "cannot recur"},
		{"\n  - A\n  assignee: bob", 7, "not lined up"},
		{"\n- A\n  - B", 7, "indented under"},
		{strings.Repeat("\n- A", 100_000), 506, "at most 500"},
	} {
		_, problems := Parse("", planText(c.steps), Context{})
		if faults := problems.Faults(); len(faults) != 1 || faults[0].Line != c.line || !strings.Contains(faults[0].Cause, c.cause) {
			t.Errorf("%.60q: want %q on line %d, got %v", c.steps, c.cause, c.line, problems)
		}
	}
}

func TestStepsInheritAndWait(t *testing.T) {
	f := mustParse(t, planText(`
- {title: A, labels: [own], body: Do.}
- {title: B, parallel: true, assignee: null, priority: 3}
- {id: ask, title: C, type: human_input}
- {title: D, blocked_by: [1]}
- {title: E, parallel: true}
- F
assignee: bob
priority: 5
labels: all
work_in: app`))
	f.Spec.Body = "Know."
	var got strings.Builder
	for _, step := range f.Spec.StepTasks("p") {
		s := step.Spec
		fmt.Fprintln(&got, step.ID, s.Parent, s.BlockedBy, s.Priority, s.Labels, string(s.Assignee)+"/"+s.WorkIn)
		if normal, problems := Normalize(s, Context{}); problems != nil || !reflect.DeepEqual(normal, s) || !strings.HasSuffix(s.Body, "Know.") {
			t.Errorf("%+v: %v", s, problems)
		}
	}
	const want = `p.1 p [] 5 [all own] @bob/app
p.2 p [] 3 [all] /app
p.ask p [p.1 p.2] 5 [all] /
p.4 p [p.1] 5 [all] @bob/app
p.5 p [p.1] 5 [all] @bob/app
p.6 p [p.4 p.5] 5 [all] @bob/app
`
	if got.String() != want {
		t.Errorf("got\n%s", got.String())
	}
	if id := task.StepID(task.ID(strings.Repeat("p", maxName)), "a"); !ValidID(id) {
		t.Errorf("%s is no id", id)
	}
}

func TestFiveHundredLongStepsFit(t *testing.T) {
	f := mustParse(t, planText(strings.Repeat("\n- {title: A, body: "+strings.Repeat("word ", 60)+"}", task.MostSteps)))
	if len(f.Spec.Steps) != task.MostSteps {
		t.Errorf("%d steps", len(f.Spec.Steps))
	}
}

func TestUnchangedStepsKeepTheirLines(t *testing.T) {
	const kept = "\n    # first\n    - {title: A,   priority: high}"
	data := planText(kept + "\n    - title: B # why\n      body: |\n        # Heading\n        text")
	var spec task.Spec
	if err := Set(&spec, keySteps, "[{title: A, priority: 4}, C]", Context{}); err != nil {
		t.Fatal(err)
	}
	got, _, err := Apply(data, Patch{Keys: []task.Key{keySteps}, Spec: spec}, Context{}, "")
	if want := planText(kept + "\n    - C\n# why"); err != nil || string(got) != string(want) {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestAFormat1FilesOwnStepsHaveNoEffect(t *testing.T) {
	data := []byte("---\ntitle: T\nsteps:\n  - {mine: 1}\n---\n")
	f, problems := Parse("", data, Context{Format1: true})
	if problems != nil || f.Spec.Steps != nil {
		t.Errorf("got %v, %v", f.Spec.Steps, problems)
	}
	if _, problems = Parse("", []byte("---\nsteps: [A]\n---\n"), Context{}); problems.Faults() == nil {
		t.Error("under format 2, steps are taken on a task that is no plan")
	}
	mustParse(t, RenameOwnKeys(data))
}

func TestStepsMergeOneByOne(t *testing.T) {
	base, ours := planText("\n- A\n- B\n- C"), planText("\n- A1\n- B\n- C")
	merged, conflicts := Merge(base, ours, planText("\n- A\n- B\n- C\n- D"), Context{}, gitMergeFile(t))
	if want := planText("\n- A1\n- B\n- C\n- D"); conflicts != nil || string(merged) != string(want) {
		t.Errorf("got %v\n%s", conflicts, merged)
	}
	if _, conflicts = Merge(base, ours, planText("\n- A2\n- B\n- C"), Context{}, gitMergeFile(t)); !reflect.DeepEqual(conflicts, []string{"steps"}) {
		t.Errorf("conflicts: %v", conflicts)
	}
}
