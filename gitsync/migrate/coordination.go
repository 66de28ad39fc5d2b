package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// readNotes plans a backlog task for a person from each task_*.md in dir.
// A missing dir is an empty plan. With no such file it costs one listing of dir.
func readNotes(dir string, o options) (Plan, error) {
	found, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Plan{}, nil
	}
	if err != nil {
		return Plan{}, fmt.Errorf("looking for notes to migrate: %w", err)
	}
	p := planner{context: o.Context, source: dir}
	for _, entry := range found {
		name := entry.Name()
		if !strings.HasPrefix(name, "task_") || !strings.HasSuffix(name, ".md") {
			continue
		}
		path := filepath.Join(dir, name)
		if !entry.Type().IsRegular() {
			p.leave(path, "it is a link or a folder; put the note itself here")
			continue
		}
		raw, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // another process has just retired it
		}
		if err != nil {
			p.cannotRead(path, err)
			continue
		}
		text := taskfile.Text(raw)
		if strings.Count(text, "\uFFFD") > strings.Count(string(raw), "\uFFFD") {
			p.leave(path, "it is not Unicode; save it as UTF-8, and run `taskboard migrate`")
			continue
		}
		it := p.add(path, string(noteID(path, text)))
		it.Spec.Title = noteTitle(name, text)
		it.Spec.Assignee = task.Human
		it.Spec.Body = text
	}
	return p.plan(), nil
}

// noteID covers the text, so that a new note under an old name is a new task.
func noteID(path, text string) task.ID {
	return task.ID("note-" + digest(filepath.Base(path), text))
}

// noteTitle is the "# Task:" heading, else the first heading, else the file's name.
func noteTitle(name, text string) string {
	// Two rules with only a heading between them are no frontmatter.
	isKey := func(key string) bool { return !strings.HasPrefix(key, "comment") && !strings.HasPrefix(key, "line") }
	if r, body, err := frontmatter(text); err == nil && slices.ContainsFunc(slices.Collect(maps.Keys(r)), isKey) {
		text = body
	}
	var first string
	for _, h := range taskfile.Headings(text) {
		label, title, found := strings.Cut(h.Text, ":")
		if !found || !strings.EqualFold(strings.TrimSpace(label), "task") {
			first = cmp.Or(first, h.Text)
		} else if title = strings.TrimSpace(title); title != "" {
			return title
		}
	}
	return cmp.Or(first, strings.TrimSuffix(name, ".md"))
}
