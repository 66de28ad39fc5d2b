package taskfile

import (
	"strings"
	"testing"

	"taskboard/store/task"
)

func inRepo(status task.Status, m task.Marks) string {
	spec := task.Defaults()
	spec.Title, spec.WorkIn = "Export", "shop"
	return string(Render(File{ID: "t-1", Spec: spec, Status: status, Marks: m}))
}

func reviewOf(digit string, step int) task.Marks {
	work := task.PassedWork{Commit: strings.Repeat(digit, 40), Clone: "c-1", Agent: "coder", Run: "r-1"}
	return task.Marks{Status: task.InReview, Step: step, Work: work}
}

func TestMarksOfWorkAreReadBack(t *testing.T) {
	m := reviewOf("1", 2)
	m.Work.Approved, m.Returns, m.Landed = true, 2, strings.Repeat("e", 40)
	text := inRepo(m.Status, m)
	equal(t, mustParse(t, []byte(text)).Marks, m)
	for _, commit := range []string{m.Work.Commit, m.Landed} {
		_, problems := Parse("t.md", []byte(strings.Replace(text, commit, "--output=x", 1)), Context{})
		equal(t, len(problems.Faults()), 1)
	}
}

func TestAMergeLandsNothing(t *testing.T) {
	todo, reopened := task.Marks{Status: task.Todo, Step: 2}, task.Marks{Status: task.Todo, Round: 1, Step: 2}
	merged := mustParse(t, []byte(mustMerge(t, inRepo(task.Todo, todo), inRepo(task.Done, todo), inRepo(task.Todo, reopened))))
	equal(t, merged.Marks, reopened)

	seen, unseen := reviewOf("1", 2), reviewOf("2", 5)
	merged = mustParse(t, []byte(mustMerge(t, inRepo(task.InReview, seen), inRepo(task.Done, seen), inRepo(task.InReview, unseen))))
	equal(t, merged.Marks, unseen)
	equal(t, merged.Status, task.InReview)
}
