package web

import (
	"taskboard/store/task"
	"taskboard/store/taskfile"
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
	Place             taskfile.Place
	// Control is "area", "check", or "" for a line of text or, with Options, a menu.
	Control string
	Options []option
	// List is the id of its suggestions.
	List string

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
	options := map[task.Key][]option{"type": types, "priority": priorities}
	controls := map[taskfile.Shape]string{taskfile.Paragraphs: "area", taskfile.Steps: "area", taskfile.Switch: "check"}
	lists := map[task.Key]string{
		"assignee": "assignees", "then": "assignees", "blocked_by": "tasks", "parent": "tasks", "work_in": "repos", "verify": "tools", "tool_name": "tools",
	}
	all := []field{
		{Name: whenKind, Label: "Runs", Place: taskfile.PlaceWhen, Options: kinds},
		{Name: whenValue, Label: "Time, interval or line", Hint: "30m, 0 7 * * 1-5, 2027-01-05", Place: taskfile.PlaceWhen},
		{Name: whenZone, Label: "Time zone", Place: taskfile.PlaceWhen},
	}
	for _, f := range taskfile.Fields() {
		if f.Place != "" {
			all = append(all, field{Name: string(f.Key), Label: f.Label, Hint: f.Hint, Place: f.Place, Control: controls[f.Shape], Options: options[f.Key], List: lists[f.Key]})
		}
	}
	return all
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
		if f.Place != taskfile.PlaceWhen {
			f.Value = taskfile.Show(spec, task.Key(f.Name))
		}
		if f.Name == "expires" && !spec.Expires.IsZero() {
			f.Value = spec.Expires.In(r.Zone()).Format("2006-01-02 15:04:05 -07:00")
		}
		f.Was = digest(f.Value)
	}
	return all
}

// digest does not depend on line ends, which browsers change.
func digest(value string) string { return task.Digest(taskfile.Text([]byte(value))) }
