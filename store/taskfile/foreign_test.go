package taskfile

import (
	"testing"

	"taskboard/store/task"
)

func opened(t *testing.T, data string) File {
	t.Helper()
	f, problems := Parse("dir/Mend the fence.md", []byte(data), Context{})
	if err := problems.Err(); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return f
}

func TestAnotherToolsKeyCountsWhileItHasAValue(t *testing.T) {
	for name, use := range map[string]string{
		"depends_on": "blocked_by", "dependsOn": "blocked_by", "Dependencies": "blocked_by", "deps": "blocked_by", "needs": "blocked_by",
		"scheduled": "when", "schedule": "when", "defer-until": "when", "recurrence": "when", "blocked": "status: blocked",
	} {
		for _, value := range []string{" a", " true", " 0", " [a, b]", "\n  - a", "\n- id: a", "\n  every: week", " {a: b}", " */5 * * * *", " |\n  a"} {
			equal(t, opened(t, keys(name+":"+value)).Foreign, []task.ForeignKey{{Name: name, Use: use}})
		}
		for _, value := range []string{"", " []", " [ ]", " {}", " ~", " null", ` ""`, " # a", " false", " None", "\n  -"} {
			equal(t, opened(t, keys(name+":"+value)).Foreign, nil)
		}
	}
	equal(t, opened(t, keys("blocked_at: 2027-01-01", "due: 2027-01-01")).Foreign, nil)
}

func TestOrdinaryWords(t *testing.T) {
	for word, want := range map[string]int{"low": 2, "medium": 3, "Normal": 3, "HIGH": 4, "critical": 5} {
		equal(t, opened(t, keys("priority: "+word)).Spec.Priority, want)
	}
	for word, want := range map[string]task.Status{
		"open": task.Todo, "Pending": task.Todo, "completed": task.Done, "closed": task.Done, "draft": task.Backlog, "scrapped": task.Canceled,
	} {
		equal(t, opened(t, keys("status: "+word)).Status, want)
	}
	for _, word := range []string{"task", "Bug", "feature", "chore", "epic"} {
		equal(t, opened(t, keys("type: "+word)).Spec.Type, task.Work)
	}
}

func TestAMissingTitleIsTheFirstHeadingElseTheName(t *testing.T) {
	for body, want := range map[string]string{
		"Intro\n\n## Fix #12 ##\n\n# Other\n": "Fix #12",
		"#\u00a0Sand\u00a0it\n":               "Sand it",
		"Paint\r\n=====\r\n":                  "Paint",
		"#\n\n```sh\n# a comment\n```\n":      "Mend the fence",
		"\n" + heading + "\n\n# A note\n":     "Mend the fence",
		"":                                    "Mend the fence",
	} {
		equal(t, opened(t, front("id: t-1")+body).Spec.Title, want)
		equal(t, opened(t, front("title: # later")+body).Spec.Title, want)
	}
	if _, problems := Normalize(task.Spec{Body: "# Heading"}, Context{}); problems.Err() == nil {
		t.Error("a definition with no title is accepted")
	}
}
