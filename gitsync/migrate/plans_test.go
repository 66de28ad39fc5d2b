package migrate

import (
	"slices"
	"strings"
	"testing"

	"taskboard/store/task"
)

// shape spells each draft as its title, what sets it apart from held work, and its blockers' titles.
func shape(plan Plan) string {
	titles := map[task.ID]string{}
	for _, d := range plan.Drafts {
		titles[d.ID] = d.Spec.Title
	}
	var lines []string
	for _, d := range plan.Drafts {
		line := d.Spec.Title
		if d.Spec.Parent != "" {
			line += " in " + titles[d.Spec.Parent]
		}
		if d.Spec.Type == task.Plan {
			line += " plan"
		}
		if d.Reason != task.Imported {
			line += " " + string(d.Status)
		}
		for _, id := range d.Spec.BlockedBy {
			line += " <" + titles[id]
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestChecklistOrder(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"plain":                 {"* [ ] a\n1. [ ] b\n- [x](link)\n", "a; b <a"},
		"past a ticked box":     {"- [ ] a\n- [x] b\n- [x] c\n- [ ] d", "a; b done <a; c done <a <b; d <a <c"},
		"parallel":              {"- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] **T3** [US1] [P] c\n- [ ] T4: d", "a; b <a; c <a; d <b <c"},
		"a heading parts them":  {"- [ ] T1 [P] a\n## Next\n- [ ] T2 [P] b", "a; b <a"},
		"a no-break space":      {"- [ ] T1 a\n##\u00a0Checks\n- [ ] b", "a"},
		"a named blocker":       {"- [ ] T1 [P] a\n- [ ] T2 [P] b (depends on T1)", "a; b (depends on T1) <a"},
		"code and comments":     {"- [ ] a\n  ```\n  # x\n  - [ ] y\n  ```\n<!--\n- [ ] z\n-->\n- [ ] b", "a; b <a"},
		"details":               {"- [ ] T1 a\n  - [ ] x\n    - [ ] y\n- [ ] T2 b", "a; b <a"},
		"nested":                {"- [ ] g\n\t- [ ] h\n\t\t- [ ] a\n\t- [ ] b\n- [ ] c", "a in h; b in g <a; c <b; g plan <h <b; h in g plan <a"},
		"not indented":          {"- [ ] 1. g\n- [ ] 1.1 a\n- [ ] 2. b", "a in g; b <a; g plan <a"},
		"a parent's own work":   {"- [ ] 1. g\n  - Do it\n  - [ ] 1.1 a\n- [ ] 2. b", "a in g; b <g; g <a"},
		"only optional parts":   {"- [ ] 1. g\n  - [ ]* 1.1 a\n- [ ] 2. b", "a in g backlog <g; b <g; g"},
		"below a ticked parent": {"- [x] g\n  - [ ] a\n- [ ] b", "a in g backlog; b; g done"},
		"repeated ids":          {"- [ ] 1. a\n## Next\n- [ ] 1. b\n- [ ] 2. c", "a; b <a; c <b"},
		"a quantity":            {"- [ ] 1.5 kg\n- [ ] a", "1.5 kg; a <1.5 kg"},
		"waves": {
			"- [ ] 1. a\n- [ ] 2. b\n- [ ] 3. c\n- [ ] 4. d\n- [ ] 5. e\n```json\n" + `{"waves": [{"tasks": ["1", "4"]}, {"tasks": ["2"]}, {"tasks": ["5"]}]}` + "\n```",
			"a; b <a <d; c <b; d; e <c",
		},
	} {
		equal(t, name, shape(read(t, "checklist", "tasks.md", files{"tasks.md": c.text})), c.want)
	}
}

func TestTaskMasterLinks(t *testing.T) {
	plan := read(t, "task-master", "tasks.json", files{"tasks.json": `{
		"master": {"tasks": [
			{"id": 1, "title": "g", "subtasks": [{"id": 1, "title": "a"}, {"id": 1, "title": "b"}]},
			{"id": 2, "title": "h", "status": "deferred", "subtasks": [{"id": 1, "title": "c", "dependencies": ["1.1"]}]},
			{"id": 3, "title": "d", "dependencies": [9]}]},
		"next": {"tasks": [{"id": 1, "title": "e"}, {"id": "two", "title": "f", "dependencies": [1.0]}]}}`})
	equal(t, "tasks", shape(plan), "a in g; b in g; c in h backlog <a; d backlog; e; f <e; g plan <a <b; h plan backlog <c")
}

func TestIssueLinks(t *testing.T) {
	plan := read(t, "github-issues", "issues.json", files{"issues.json": `[
		{"number": 4, "title": "c", "url": "https://example.com/a/issues/4", "blockedBy": {"nodes": [{"number": 2, "url": "https://example.com/b/issues/2"}]}},
		{"number": 3, "title": "b", "parent": {"number": 1}, "blockedBy": {"nodes": [{"number": 2}, {"number": 9, "state": "CLOSED"}]}},
		{"number": 2, "title": "a", "parent": {"number": 1}},
		{"number": 1, "title": "g", "parent": null}]`})
	equal(t, "issues", shape(plan), "a in g; b in g <a; c backlog; g plan <a <b")
}
