package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/store/task"
)

// checklist reads Spec Kit's or Kiro's tasks.md, or any Markdown checklist.
func (p *planner) checklist(path string) error {
	p.gathers = false
	file := locate(path, "tasks.md")
	markdown, err := readText(file)
	if err != nil {
		return err
	}
	o := readOutline(markdown)
	boxes := p.tasksAmong(file, o.boxes)
	if boxes == nil {
		return errors.New("it has no line such as `- [ ] Paint the door`")
	}
	waves, err := readWaves(o.fenced)
	if err != nil {
		return err
	}
	name := planName(file, o.title)
	keys := map[string]int{}
	for _, b := range boxes {
		p.addBox(fmt.Sprintf("%s:%d", file, b.line), name, b, keys)
	}
	p.orderBoxes(boxes, waves)
	return nil
}

// planName tells one checklist from another. That is its title, and also its
// folder and file name where those name the feature or the title says nothing.
func planName(file, title string) string {
	whole, err := filepath.Abs(file)
	if err != nil {
		whole = file
	}
	folder := filepath.Dir(whole)
	place := filepath.Base(folder) + "/" + filepath.Base(whole)
	common := []string{"tasks", "tasklist", "todo", "todos", "todolist", "plan", "checklist", "implementationplan", "implementationtasks", "tasksfeaturename"}
	switch {
	case title == "":
		return place
	case filepath.Base(filepath.Dir(folder)) == "specs", slices.Contains(common, fold(title)):
		return title + " (" + place + ")"
	}
	return title
}

// tasksAmong gives the boxes that are tasks, with their children. In a file that numbers
// its tasks, a box without a number is a detail of the task above, or under a heading of its own no task.
func (p *planner) tasksAmong(file string, boxes []*box) []*box {
	numbered := slices.ContainsFunc(boxes, func(b *box) bool { return strings.HasPrefix(b.id, "T") || b.id == "1" || b.id == "1.1" })
	var tasks []*box
	byID, detailOf := map[string]*box{}, map[*box]*box{}
	for _, b := range boxes {
		source := fmt.Sprintf("%s:%d", file, b.line)
		b.parent = cmp.Or(detailOf[b.parent], b.parent)
		switch {
		case !numbered && b.id != "":
			b.title, b.id = b.id+" "+b.title, ""
		case numbered && !b.part.numbered:
			p.leave(source, "a checkbox without an id, under a heading that has no tasks")
			continue
		case b.id == "" && b.parent != nil && b.parent.id != "":
			detailOf[b] = b.parent
			b.parent.body = append(append(b.parent.body, b.written), b.body...)
			continue
		case b.id == "" && b.title == "":
			detailOf[b] = b.parent
			p.leave(source, "a checkbox without text")
			continue
		}
		// Kiro often writes 2.1 below 2 without indenting it.
		if dot := strings.LastIndexByte(b.id, '.'); dot > 0 {
			b.parent = cmp.Or(byID[b.id[:dot]], b.parent)
		}
		if b.parent != nil && b.parent.id == "" && b.parent.title == "" {
			b.parent = nil
		}
		if b.parent != nil {
			b.parent.children = append(b.parent.children, b)
			b.optional = b.optional || b.parent.optional
		}
		byID[b.id], tasks = b, append(tasks, b)
	}
	return tasks
}

// addBox makes an item of b, whose parent has one already.
func (p *planner) addBox(source, name string, b *box, keys map[string]int) {
	above := slices.Clone(b.part.headings)
	var context string
	if b.parent != nil {
		above = append(above, b.parent.title)
		context = shorten(dedent(b.parent.body), maxContext)
	}
	// Lines come and go, so one without an id is known by its words.
	it := p.add(source, unique(keys, cmp.Or(b.id, digest(trait(b.title)))))
	it.scope, it.renumbered = trait(name), b.id != ""
	it.identify(untitled, name, b.title)
	it.ID = scopedID(it.key, it.scope)
	it.Spec.Title = b.title
	from := strings.Join(append([]string{name}, above...), " > ")
	it.Spec.Body = paragraphs(dedent(b.body), section("Part of", paragraphs(from, shorten(dedent(b.part.intro), maxContext), context)))
	if b.story != "" {
		it.Spec.Labels = append(it.Spec.Labels, "story:"+b.story)
	}
	switch b.mark {
	case "", " ", "\u00a0":
		p.status(it, "")
	case "x", "X", "✓", "✔", "✅":
		p.status(it, "done")
	case "-", "~", "/":
		p.status(it, "in_progress")
	default:
		p.status(it, "")
		p.rest(it, "its box holds "+b.mark+", which is neither blank nor a tick")
	}
	if b.optional {
		it.Spec.Labels = append(it.Spec.Labels, "optional")
		if it.rest("it is optional") {
			p.tally("optional, so --release leaves them in backlog and nothing waits for them", it.key)
		}
	}
	b.item = it
	if b.parent != nil {
		p.adopt(b.parent.item, it)
	}
}

// isGroup reports whether b has nothing to do beyond its children.
func (b *box) isGroup() bool {
	ownWork := slices.ContainsFunc(b.body, func(line string) bool {
		return fold(line) != "" && !strings.HasPrefix(fold(line), "requirements")
	})
	return !ownWork && slices.ContainsFunc(b.children, func(child *box) bool { return child.optional == b.optional })
}

// scopedID is the id for a key that is unique only within scope.
func scopedID(key, scope string) task.ID {
	if !strings.HasPrefix(key, "T") {
		key = "task-" + key
	}
	return validID(key + "-" + digest(scope))
}
