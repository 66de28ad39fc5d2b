package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// masterTag is the tag that Task Master starts with, and gives to a file from before it had tags.
const masterTag = "master"

// taskMaster reads every tag of Task Master's tasks.json.
func (p *planner) taskMaster(path string) error {
	p.inherits, p.strictLinks, p.gathers = true, true, false
	file := locate(path, ".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json")
	value, err := readJSON(file)
	if err != nil {
		return err
	}
	tags := object(value)
	if _, untagged := tags["tasks"].([]any); untagged {
		tags = record{masterTag: value}
	}
	keys, found := map[string]int{}, false
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		tasks, ok := object(tags[tag])["tasks"].([]any)
		if !ok {
			p.leave(file, fmt.Sprintf("%q is not a tag with a list of tasks", shorten(tag, maxWord)))
		}
		found = found || ok
		for _, value := range tasks {
			masterReader{p, file, tag, keys}.read(object(value), nil)
		}
	}
	if !found {
		return errors.New(`it has no "tasks" list`)
	}
	return nil
}

// masterReader reads the tasks of one tag.
type masterReader struct {
	*planner
	file, tag string
	keys      map[string]int
}

// key sets the ids of other tags apart from those of master.
func (m masterReader) key(id string) string {
	if m.tag == masterTag {
		return id
	}
	return m.tag + "-" + id
}

// below is the key that a subtask means by id: a sibling's, unless it has a dot.
func (m masterReader) below(parent *item, id string) string {
	id = strings.TrimSuffix(id, ".0") // a whole number, as some JSON writers spell it
	if parent == nil || strings.Contains(id, ".") {
		return m.key(id)
	}
	return parent.key + "." + id
}

// read adds a task and its subtasks. It gives nil for what is no task.
func (m masterReader) read(r record, parent *item) *item {
	id, title, description := r.word("id"), r.word("title"), r.text("description")
	if id == "" && title == "" {
		m.cannotRead(m.file, fmt.Errorf("an entry of tag %q has neither id nor title", shorten(m.tag, maxWord)))
		return nil
	}
	key := m.below(parent, cmp.Or(id, digest(title)))
	it := m.add(m.file, unique(m.keys, key))
	it.identifyByWords(title, description)
	it.ID = validID("task-" + it.key + "-" + digest(it.traits...))
	if it.key != key {
		m.note(it, "repeated id", "another task has the id %s too, and keeps the links to it", shorten(key, maxWord))
	}
	it.Spec.Title = title
	it.Spec.Body = paragraphs(description, section("Details", r.text("details")))
	it.Spec.Acceptance = r.text("testStrategy")
	if m.tag != masterTag {
		it.Spec.Labels = []string{"tag:" + m.tag}
	}
	status := r.word("status")
	m.status(it, status)
	if fold(status) == "deferred" || fold(status) == "blocked" {
		m.stall(it, "its status is "+fold(status))
	}
	if parent != nil {
		m.adopt(parent, it)
		it.Spec.Priority, it.Spec.Assignee = parent.Spec.Priority, parent.Spec.Assignee
		context := paragraphs(parent.Spec.Title, parent.Spec.Body, section("Test strategy of the whole", parent.Spec.Acceptance))
		it.Spec.Body = paragraphs(it.Spec.Body, section("Part of", shorten(context, maxContext)))
	}
	m.priority(it, r.word("priority"), taskfile.NamedPriority)
	m.assign(it, r.words("assignee"))
	for _, other := range r.words("dependencies") {
		it.blockers = append(it.blockers, m.below(parent, other))
	}
	for _, value := range list(r.take("subtasks")) {
		child := m.read(object(value), it)
		if child != nil && child.Status != task.Canceled && !child.skipped {
			it.parts = append(it.parts, child)
		}
	}
	m.keepRest(it, r)
	return it
}
