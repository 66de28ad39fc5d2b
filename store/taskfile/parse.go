package taskfile

import (
	"cmp"
	"slices"
	"strings"

	"taskboard/store/task"
)

// Parse reads a task file and reports all its problems, in the order of their
// lines. If any is a fault, only File.ID can be relied on: it is filled in
// whenever an id line can be made out. A file with no `title` gets one from its
// body or its path, unless path is empty.
func Parse(path string, data []byte, c Context) (File, task.Problems) {
	_, f, problems := load(path, data, c)
	if f.Spec.Title == "" && path != "" {
		f.Spec.Title = impliedTitle(path, f.Spec.Body)
	}
	return f, problems
}

// Normalize checks a definition by the rules of a file, the limits included,
// and gives it as Parse would read it back. The problems have no path or line.
// If any is a fault, s comes back as it was.
func Normalize(s task.Spec, c Context) (task.Spec, task.Problems) {
	c.Format1 = false // writing the definition raises the format, if need be
	f, problems := Parse("", Render(File{Spec: s}), c)
	if isBlank(tidy(s.Title)) {
		problems = append(problems, task.Problem{Cause: "the task has no title", Fix: "give it one, as in `title: Research NVDA earnings`"})
	}
	for i := range problems {
		problems[i].Line = 0
	}
	if problems.Faults() != nil {
		return s, problems
	}
	return f.Spec, problems
}

func load(path string, data []byte, c Context) (*document, File, task.Problems) {
	r := newReader(path, c)
	d, faults := split(data)
	for _, bad := range faults {
		r.report(bad, false)
	}
	if d != nil {
		r.Format2Keys = d.format2Keys(c)
		r.readDocument(d)
		r.Comments = commentsOf(d.blocks)
		r.Paged, r.Overfull = slices.ContainsFunc(d.blocks, block.isReference), len(d.leaving(len(data))) > 0
		r.checkRules()
	}
	if r.ID == "" && r.problems.Faults() != nil {
		r.ID = salvageID(data, d)
	}
	slices.SortStableFunc(r.problems, func(a, b task.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return d, r.File, r.problems
}

// salvageID looks for an id line in a file too broken to be read in order, so
// that its task is quarantined and not taken for deleted.
func salvageID(data []byte, d *document) task.ID {
	text := tidy(strings.ReplaceAll(toUTF8(data[:min(len(data), 2*maxFrontmatter)]), "\x00", ""))
	if d != nil {
		text = d.front.text()
	}
	for line := range strings.Lines(text) {
		if opensFence(line) != "" {
			break
		}
		if name, colon := cutName(line, frontKey); frontKey(name) == keyID {
			id, _ := entry{key: keyID, text: line, colon: colon}.scalar()
			if ValidID(task.ID(id)) {
				return task.ID(id)
			}
		}
	}
	return ""
}

// IDOf gives the id that Parse would, without reading the other keys.
func IDOf(data []byte) task.ID {
	d, faults := split(data)
	if d == nil || faults != nil {
		return salvageID(data, d)
	}
	id, _ := readID(strings.TrimSpace(d.front.scalar(keyID)))
	return id
}

// ParseNew reads a file that is handed in as a new task, of which only the
// definition, the id and the status are taken. What would be lost is a fault if
// it is a record or would hold the task back, and else a warning. With no
// `status` the task is todo. name is the file's path, or "" if it has none.
func ParseNew(name string, data []byte, c Context) (File, task.Problems) {
	c.Format1 = false // writing the definition raises the format, if need be
	path := cmp.Or(name, "file")
	d, f, problems := load(path, data, c)
	if problems.Faults() != nil {
		return f, problems
	}
	r := reader{path: path, problems: problems}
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
