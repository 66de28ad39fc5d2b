package migrate

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"taskboard/store/task"
)

// startable lists the drafts that a release would make ready at once.
func startable(plan Plan) string {
	done := map[task.ID]bool{}
	var titles []string
	for _, d := range plan.Drafts {
		done[d.ID] = d.Status == task.Done
		waits := slices.ContainsFunc(d.Spec.BlockedBy, func(id task.ID) bool { return !done[id] })
		if d.Reason == task.Imported && !waits && d.Spec.When.IsZero() {
			titles = append(titles, d.Spec.Title)
		}
	}
	slices.Sort(titles)
	return strings.Join(titles, " ")
}

func TestOnlyWhatBeadsWouldStartIsReleased(t *testing.T) {
	on := func(kind, id string) string {
		return `"dependencies":[{"type":"` + kind + `","depends_on_id":"` + id + `"}]`
	}
	var lines string
	for _, issue := range [][2]string{
		{"open", `"status":"open"`}, {"begun", `"status":"in_progress"`}, {"closed", `"status":"closed"`},
		{"blocked", `"status":"blocked"`}, {"hooked", `"status":"hooked"`}, {"custom", `"status":"simmering"`},
		{"ephemeral", `"ephemeral":true`}, {"lasting", `"ephemeral":false`}, {"pinned", `"pinned":true`}, {"template", `"is_template":true`},
		{"agent", `"issue_type":"agent"`}, {"message", `"issue_type":"message"`}, {"merge", `"issue_type":"merge-request"`}, {"y-wisp-1", `"status":"open"`},
		{"later", `"defer_until":"2027-02-01T00:00:00Z"`}, {"overdue", `"defer_until":"2026-02-01T00:00:00Z"`}, {"sometime", `"defer_until":"soon"`},
		{"later.1", on("parent-child", "later")}, {"blocked.1", on("parent-child", "blocked")}, {"open.1", on("parent-child", "open")},
		{"epic.1.1", on("parent-child", "epic.1")}, {"epic.1", on("parent-child", "epic")}, {"epic", on("blocks", "open")},
		{"freed", on("blocks", "closed")}, {"freed.1", on("parent-child", "freed")},
		{"fallback", on("conditional-blocks", "closed")}, {"abroad", on("blocks", "external:shop:api")}, {"related", on("related", "open")},
		{"gather", on("waits-for", "open")}, {"childless", on("waits-for", "begun")},
		{"hen", on("blocks", "egg")}, {"egg", on("blocks", "hen")},
	} {
		lines += `{"id":"` + issue[0] + `","title":"` + issue[0] + `",` + issue[1] + "}\n"
	}
	dir := files{"issues.jsonl": lines}.write(t, t.TempDir())
	plan, err := readSource("beads", filepath.Join(dir, "issues.jsonl"), options{Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)})
	must(t, err)
	sound(t, plan)
	equal(t, "ready", startable(plan), "begun childless freed freed.1 lasting open open.1 overdue related")
	equal(t, "a grandchild's blockers", titled(t, plan, "epic.1.1").Spec.BlockedBy, []task.ID{"open"})
	equal(t, "a gate's blockers", titled(t, plan, "gather").Spec.BlockedBy, []task.ID{"open.1"})
	equal(t, "a child's time", titled(t, plan, "later.1").Spec.When.Value, "2027-02-01T00:00:00Z")
	says(t, plan.Notes, "agent: --release leaves it in backlog")
}

func TestOnlyWhatBacklogWouldStartIsReleased(t *testing.T) {
	file := func(status, dependency string) string {
		return "---\nstatus: " + status + "\ndependencies: [" + dependency + "]\n---\n"
	}
	plan := read(t, "backlog-md", ".", files{
		"config.yml":                  "statuses: [Offen, Fertig]\n",
		"tasks/task-1 - finished.md":  file("Fertig", ""),
		"completed/task-2 - filed.md": file("Offen", ""),
		"tasks/task-3 - free.md":      file("Offen", "task-1, task-2"),
		"tasks/task-4 - missing.md":   file("Offen", "task-99"),
		"tasks/task-5 - one.md":       file("Fertig", ""),
		"tasks/task-5 - two.md":       file("Offen", ""),
		"tasks/task-6 - ambiguous.md": file("Offen", "task-5"),
		"tasks/task-7 - blocked.md":   file("Blocked", ""),
	})
	equal(t, "ready", startable(plan), "free two")
}

func TestAnInternalRecordIsNotReleased(t *testing.T) {
	plan := read(t, "tasks-json", ".", files{
		"1.json": `{"subject": "work", "status": "pending", "blockedBy": ["9"]}`,
		"2.json": `{"subject": "teammate", "status": "in_progress", "metadata": {"_internal": true}}`,
	})
	equal(t, "ready", startable(plan), "work")
}
