package taskfile

import (
	"cmp"
	"slices"

	"taskboard/store/task"
)

// ParseNew reads a file that is handed in as a new task, of which only the
// definition, the id and the status are taken. What would be lost is a fault if
// it is a record or would hold the task back, and else a warning. With no
// `status` the task is todo. name is the file's path, or "" if it has none.
func ParseNew(name string, data []byte, c Context) (File, task.Problems) {
	c.Format1 = false // writing the definition raises the format, if need be
	d, f, problems := load(cmp.Or(name, "file"), data, c)
	if problems.Faults() != nil {
		return f, problems
	}
	r := reader{path: cmp.Or(name, "file"), problems: problems}
	for _, e := range d.front.entries {
		foreign := slices.IndexFunc(f.Foreign, func(k task.ForeignKey) bool { return k.Name == e.name })
		switch {
		case e.key == keyBoard:
			r.report(faultf("remove the line; the board writes it", "a new task has no `board` line").at(e.line), false)
		case foreign >= 0:
			r.report(faultf("write `"+f.Foreign[foreign].Use+"`", "%s is another tool's key, and would not hold the task back", excerpt(e.name)).at(e.line), false)
		case e.name != "" && e.key == "":
			r.report(faultf("add it to the task's file to keep it", "the unknown key %s is left out", excerpt(e.name)).at(e.line), true)
		}
	}
	if f.Comments != nil {
		r.report(faultf("move their text into the body, above any `## Comments` heading", "a new task has no comments").at(d.bodyLine), false)
	}
	if isBlank(d.front.scalar(keyStatus)) {
		f.Status = task.Todo
	}
	if f.Spec.Title == "" {
		f.Spec.Title = impliedTitle(name, f.Spec.Body)
	}
	return f, r.problems
}
