package migrate

import (
	"strings"
	"testing"
	"time"

	"taskboard/store/task"
)

func numbered() files {
	return files{
		".tasks/task_1.json": `{"id": 1, "subject": "Dig", "status": "completed", "owner": null, "blocks": [10]}`,
		".tasks/task_2.json": `{"id": "2", "subject": "Sow", "description": "Two rows.", "status": "in_progress", "owner": "ada", "blockedBy": [1, 99], "activeForm": "Sowing"}`,
		".tasks/10.json":     `{"subject": "Water", "status": "pending", "owner": "", "blockedBy": ["2"]}`,
		".tasks/task_4.json": `{"id": 4, "subject": "Pave", "status": "deleted"}`,
		".tasks/task_5.json": `{"id": 5, "subj`,
		".tasks/.highwater":  "10",
	}
}

func TestTasksJSON(t *testing.T) {
	plan := read(t, "tasks-json", ".", numbered())
	dig, sow, water := titled(t, plan, "Dig"), titled(t, plan, "Sow"), titled(t, plan, "Water")
	equal(t, "statuses", []task.Status{dig.Status, sow.Status, water.Status, titled(t, plan, "Pave").Status},
		[]task.Status{task.Done, task.Backlog, task.Backlog, task.Canceled})
	equal(t, "blockers from both sides", water.Spec.BlockedBy, []task.ID{sow.ID, dig.ID})
	equal(t, "labels", sow.Spec.Labels, []string{"was:in_progress"})
	equal(t, "owners", []task.Assignee{dig.Spec.Assignee, sow.Spec.Assignee, water.Spec.Assignee}, []task.Assignee{"", "@ada", ""})
	equal(t, "body", sow.Spec.Body, "Two rows.\n\n## Imported fields\n\n- activeForm: Sowing\n- missing blocker: 99")
	says(t, plan.Notes, `its blocker "99" is not in the source`, "activeForm (1)")
	equal(t, "left", len(plan.Left), 1)
	says(t, plan.Left, "task_5.json: it is not JSON")

	later := read(t, "tasks-json", "task_2.json", files{"task_2.json": `{"id": 2, "subject": "Sow", "description": "Two\u00a0rows.\n", "status": "completed"}`})
	equal(t, "id after work went on", later.Drafts[0].ID, sow.ID)
	other := read(t, "tasks-json", ".tasks", files{".tasks/task_2.json": `{"id": 2, "subject": "Paint"}`})
	if other.Drafts[0].ID == sow.ID {
		t.Errorf("the tasks of two folders share the id %s", sow.ID)
	}
}

func garden() files {
	return files{
		"backlog/tasks/yard-1.10 - Beds.md": `---
id: YARD-1.10
title: >-
  Build raised
  beds
status: In Progress
assignee:
  - '@ada'
  - '@bo'
created_date: '2026-07-01 12:30'
labels: [wood, out of doors]
dependencies:
  - task-002
  - task-0
  - doc-1
parent_task_id: yard-1
priority: high
type: feature
milestone: spring
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Larch, not pine.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 Level
<!-- AC:END -->

## Comments

<!-- COMMENTS:BEGIN -->
author: @bo
created: 2026-07-02 08:00
---
Timber is here.
---
Under the porch.
---` + " " + `
created: 2026-07-02T06:00:00Z

---

Thanks.

---
<!-- COMMENTS:END -->

## Final Summary

Half built.
`,
		"backlog/tasks/yard-1 - Plan.md": "---\nid: YARD-1\ntitle: Plan plot #12\nstatus: Simmering\ncreated_date: 01/02/2026\nassignee: [@bo]\n---\n",
		"backlog/completed/yard-2 - Soil.md": "---\nid: YARD-2\ntitle: Soil: test it\nstatus: Done\nassignee: @ada\nreporter: @bo\ncreated_date: 2026-01-03\n---\n" +
			"## Acceptance Criteria\n\n- [x] pH\n\n```sh\n# measure\n```\n\n## Notes\n\nSour.\n",
		"backlog/archive/tasks/yard-2 - Pond.md": "---\nid: yard-2\ntitle: Pond\nstatus: To Do\n---\n",
		"backlog/drafts/draft-2 - Bees.md":       "---\nstatus: Draft\n---\n",
		"backlog/tasks/readme.md":                "Tasks live here.\n",
		"backlog/docs/doc-1 - Map.md":            "---\nid: doc-1\ntitle: Map\n---\n",
	}
}

func TestBacklog(t *testing.T) {
	plan := read(t, "backlog-md", ".", garden())
	equal(t, "drafts", len(plan.Drafts), 5)

	beds, want := titled(t, plan, "Build raised beds"), task.Defaults()
	want.Title, want.Priority, want.Assignee, want.Acceptance = "Build raised beds", 4, "@ada", "- [x] #1 Level"
	want.BlockedBy, want.Parent = []task.ID{"YARD-2"}, "YARD-1"
	want.Labels = []string{"wood", "out of doors", "was:in_progress", "type:feature"}
	want.Created = time.Date(2026, 7, 1, 10, 30, 0, 0, time.UTC)
	want.Body = "Larch, not pine.\n\n## Final Summary\n\nHalf built.\n\n## Imported fields\n\n" +
		"- further assignees: @bo\n- milestone: spring\n- missing blocker: task-0\n- missing blocker: doc-1"
	equal(t, "spec", beds.Spec, want)
	equal(t, "id and status", []any{beds.ID, beds.Status}, []any{task.ID("YARD-1.10"), task.Backlog})
	at := time.Date(2026, 7, 2, 6, 0, 0, 0, time.UTC)
	equal(t, "comments", beds.Comments, []task.Comment{
		{ID: beds.Comments[0].ID, Author: "bo", At: at, Kind: task.KindComment, Text: "Timber is here.\n---\nUnder the porch."},
		{ID: beds.Comments[1].ID, Author: "unknown", At: at, Kind: task.KindComment, Text: "Thanks."},
	})

	soil := titled(t, plan, "Soil: test it")
	equal(t, "soil", []any{soil.ID, soil.Status, soil.Spec.Assignee}, []any{task.ID("YARD-2"), task.Done, task.Assignee("@ada")})
	equal(t, "unmarked criteria", soil.Spec.Acceptance, "- [x] pH\n\n```sh\n# measure\n```")
	equal(t, "rest", soil.Spec.Body, "## Notes\n\nSour.\n\n## Imported fields\n\n- reporter: @bo")
	equal(t, "unquoted list", titled(t, plan, "Plan plot #12").Spec.Assignee, "@bo")
	equal(t, "archived", titled(t, plan, "Pond").Status, task.Canceled)
	for title, want := range map[string]string{"Build raised beds": restPrefix + "its blocker task-0 is missing, ambiguous or itself", "Plan plot #12": task.Imported, "Bees": "", "Pond": "", "Soil: test it": ""} {
		equal(t, "reason of "+title, titled(t, plan, title).Reason, want)
	}
	equal(t, "id from the file name", titled(t, plan, "Bees").ID, "draft-2")
	says(t, plan.Notes, "has the id yard-2 too", `"task-0" is not in the source`, "2 assignees", "Simmering (1)", `"01/02/2026"`)
	says(t, plan.Left, "readme.md", "backlog/docs")
}

func TestBacklogByAnyPath(t *testing.T) {
	moved := files{}
	for name, text := range garden() {
		moved["boards/garden"+strings.TrimPrefix(name, "backlog")] = text
	}
	equal(t, "drafts from above", len(read(t, "backlog-md", "boards", moved).Drafts), 5)
	for _, path := range []string{"boards", "boards/garden/archive", "boards/garden/archive/tasks/yard-2 - Pond.md"} {
		equal(t, path, titled(t, read(t, "backlog-md", path, moved), "Pond").Status, task.Canceled)
	}
}

func export() files {
	return files{".beads/issues.jsonl": `{"id":"y-a","title":"Old gate","status":"open","updated_at":"2026-01-01T00:00:00Z"}
{"id":"y-a","title":"Gate","status":"closed","priority":0,"assignee":"ada (crew)","close_reason":"Hung.","closed_at":"2026-02-01T10:00:00.5-08:00","updated_at":"2026-02-01T00:00:00Z"}
<<<<<<< HEAD
{"_type":"issue","id":"y-a.1","title":"Crème paint","description":"Two coats.","design":"Brush.","acceptance_criteria":"Dry","status":"hooked","priority":4,"issue_type":"chore","labels":["paint"],"estimated_minutes":90,"comment_count":1,"dependencies":[{"depends_on_id":"y-a","type":"parent-child"},{"depends_on_id":"y-b","type":"blocks"},{"depends_on_id":"y-a","type":"related"}],"comments":[{"id":1,"author":"bo","text":"Green?","created_at":"2026-02-02T00:00:00Z"}]}

{"id":"y-b","title":"Fence","status":"tombstone"}
{"id":"y-b","title":"Fence","status":"tombstone"}
{"_type":"memory","key":"k","value":"v"}
`}
}

func TestBeads(t *testing.T) {
	plan := read(t, "beads", ".", export())
	equal(t, "drafts", len(plan.Drafts), 4)

	gate := titled(t, plan, "Gate")
	equal(t, "gate", []any{gate.ID, gate.Status, gate.Spec.Priority}, []any{task.ID("y-a"), task.Done, 5})
	equal(t, "result", gate.Comments, []task.Comment{
		{ID: gate.Comments[0].ID, Author: "ada-crew", At: time.Date(2026, 2, 1, 18, 0, 0, 0, time.UTC), Kind: task.KindResult, Text: "Hung."},
	})

	paint, want := titled(t, plan, "Crème paint"), task.Defaults()
	want.Title, want.Priority, want.Acceptance, want.Parent, want.BlockedBy = "Crème paint", 1, "Dry", "y-a", []task.ID{"y-b"}
	want.Labels = []string{"paint", "was:hooked", "type:chore"}
	want.Body = "Two coats.\n\n## Design\n\nBrush.\n\n## Imported fields\n\n- related: y-a\n- estimated_minutes: 90"
	equal(t, "spec", paint.Spec, want)
	equal(t, "comment", paint.Comments[0].Text, "Green?")
	equal(t, "statuses", []task.Status{paint.Status, titled(t, plan, "Fence").Status}, []task.Status{task.Backlog, task.Canceled})
	says(t, plan.Notes, "issues.jsonl:2 has the id y-a too", "related (1)", "y-b is canceled", "ada (crew) became @ada-crew")
	says(t, plan.Left, "issues.jsonl:3: it is not JSON", "issues.jsonl:7: it is a copy of y-b", `"memory"`)
}

func TestBeadsAsAList(t *testing.T) {
	plan := read(t, "beads", "list.json", files{"list.json": `[
		{"_type": "Issue", "id": "y-1", "title": "Rake", "priority": 1.0},
		{"id": "y-2", "title": "Mow", "priority": "P3"},
		7
	]`})
	equal(t, "priorities", []int{titled(t, plan, "Rake").Spec.Priority, titled(t, plan, "Mow").Spec.Priority}, []int{4, 2})
	says(t, plan.Left, "entry 3")
}
