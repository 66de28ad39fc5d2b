package taskfile

import (
	"slices"
	"strings"

	"taskboard/store/task"
)

// insteadOfForeign gives what stands here for a key with which other tools hold a task back, or "".
func insteadOfForeign(name string) string {
	switch task.Bare(name) {
	case "dependson", "depends", "dependencies", "deps", "needs", "blocker", "blockers", "blockedon":
		return string(keyBlockedBy)
	case "scheduled", "schedule", "deferuntil", "deferreduntil", "recurrence", "rrule":
		return string(keyWhen)
	case "needsapproval", "approvalrequired":
		return string(keyApproval)
	case "blocked":
		return "status: blocked"
	}
	return ""
}

// hasValue reports whether a key asks for anything. A value that cannot be made out does.
func (e entry) hasValue() bool {
	if strings.ReplaceAll(e.joined(), " ", "") == "{}" {
		return false
	}
	items, bad := e.list()
	return bad != nil || slices.ContainsFunc(items, func(item string) bool {
		return !slices.Contains([]string{"", "false", "no", "none"}, strings.ToLower(strings.TrimSpace(item)))
	})
}

// readForeign notes another tool's key, with what to write instead.
func (r *reader) readForeign(e entry, instead string) {
	if !e.hasValue() {
		return
	}
	key := task.ForeignKey{Name: e.name, Use: instead}
	r.Foreign = append(r.Foreign, key)
	if !r.Status.Closed() {
		r.report(&fault{e.line, key.Cause(), key.Fix()}, true)
	}
}

// ordinaryStatus gives the status that another tool's word stands for, or "".
func ordinaryStatus(text string) task.Status {
	switch task.Bare(text) {
	case "draft":
		return task.Backlog
	case "open", "pending":
		return task.Todo
	case "completed", "closed":
		return task.Done
	case "scrapped":
		return task.Canceled
	}
	return ""
}

// readFiledStatus reads a file's `status`. Commands take the board's own words
// only: as a filter, "open" and "closed" would promise more than one status.
func readFiledStatus(text string) (task.Status, *fault) {
	if status := ordinaryStatus(text); status != "" {
		return status, nil
	}
	return readStatus(text)
}

// isWork reports whether text is another tool's word for the type work.
func isWork(text string) bool {
	return slices.Contains([]string{"task", "bug", "feature", "chore", "epic"}, task.Bare(text))
}

func readType(text string) (task.Type, *fault) {
	if isWork(text) {
		return task.Work, nil
	}
	return readWord("type", text, task.Types())
}

// NamedPriority gives the priority that a word such as "high" stands for, or 0.
func NamedPriority(text string) int {
	switch task.Bare(text) {
	case "lowest":
		return 1
	case "low":
		return 2
	case "medium", "normal":
		return 3
	case "high":
		return 4
	case "highest", "urgent", "critical":
		return 5
	}
	return 0
}
