package web

import (
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// place is the part of the editor that holds a field.
type place string

const (
	placeText place = "text"
	placeSide place = "side"
	placeWhen place = "when"
	placeMore place = "more"
)

// The parts of a schedule, which is one key of a task but three fields.
const (
	whenKind  = "when.kind"
	whenValue = "when.value"
	whenZone  = "when.tz"
)

type option struct{ Value, Label string }

// field is one control of the editor. Its name is a key of the task file.
type field struct {
	Name, Label, Hint string
	Place             place
	// Control is "area", "check", or "" for a line of text or, with Options, a menu.
	Control string
	Options []option

	Value string
	// Was is the digest of the task's own value, which tells whether the person has changed the field.
	Was string
	// Theirs is the task's value, if it changed while the person was changing it too.
	Theirs *string
}

func fields() []field {
	var types []option
	for _, kind := range task.Types() {
		types = append(types, option{string(kind), words(kind)})
	}
	priorities := []option{{"5", "5, highest"}, {"4", "4, high"}, {"3", "3, normal"}, {"2", "2, low"}, {"1", "1, lowest"}}
	kinds := []option{{"", "Once, now"}, {"at", "Once, at a time"}, {"every", "At an interval"}, {"cron", "By a cron line"}}
	return []field{
		{Name: "title", Label: "Title", Place: placeText},
		{Name: "body", Label: "What to do", Hint: "Markdown", Place: placeText, Control: "area"},
		{Name: "acceptance", Label: "Acceptance criteria", Hint: "What a result must meet", Place: placeText, Control: "area"},
		{Name: "assignee", Label: "Assignee", Hint: "@agent, @new:agent or @human", Place: placeSide},
		{Name: "priority", Label: "Priority", Place: placeSide, Options: priorities},
		{Name: "type", Label: "Type", Place: placeSide, Options: types},
		{Name: "labels", Label: "Labels", Hint: "Separated by commas", Place: placeSide},
		{Name: "blocked_by", Label: "Blocked by", Hint: "Ids, separated by commas", Place: placeSide},
		{Name: "require_approval", Label: "A person reviews the result", Place: placeSide, Control: "check"},
		{Name: whenKind, Label: "Runs", Place: placeWhen, Options: kinds},
		{Name: whenValue, Label: "Time, interval or line", Hint: "30m, 0 7 * * 1-5, 2027-01-05", Place: placeWhen},
		{Name: whenZone, Label: "Time zone", Place: placeWhen},
		{Name: "then", Label: "Once approved", Hint: "The @agent that acts", Place: placeMore},
		{Name: "expires", Label: "Expires", Hint: "A time, or 4h from now", Place: placeMore},
		{Name: "timeout", Label: "Timeout", Hint: "30m", Place: placeMore},
		{Name: "parent", Label: "Parent", Hint: "An id", Place: placeMore},
		{Name: "verify", Label: "Verified by", Hint: "A tool", Place: placeMore},
		{Name: "market", Label: "Market", Hint: "NYSE, XETRA or LSE", Place: placeMore},
		{Name: "tool_name", Label: "Tool to poll", Place: placeMore},
		{Name: "job_type", Label: "Job type", Place: placeMore},
		{Name: "onlyWhenMarketOpen", Label: "Market hours only", Place: placeMore, Control: "check"},
		{Name: "catchUp", Label: "Catch up", Place: placeMore, Control: "check"},
	}
}

// fieldsOf gives the fields, filled in from a definition.
func (r *request) fieldsOf(spec task.Spec) []field {
	when := map[string]string{whenKind: string(spec.When.Kind), whenValue: spec.When.Value, whenZone: spec.When.TZ}
	if spec.When.IsZero() {
		when[whenZone] = r.Zone().String()
	}
	all := fields()
	for i := range all {
		f := &all[i]
		f.Value = when[f.Name]
		if f.Place != placeWhen {
			f.Value = taskfile.Show(spec, task.Key(f.Name))
		}
		f.Was = digest(f.Value)
	}
	return all
}

// digest does not depend on line ends, which browsers change.
func digest(value string) string { return task.Digest(taskfile.Text([]byte(value))) }
