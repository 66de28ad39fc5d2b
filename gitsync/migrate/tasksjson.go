package migrate

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/store/taskfile"
)

// tasksJSON reads a folder of task_N.json or N.json files.
func (p *planner) tasksJSON(path string) error {
	paths, err := entries(locate(path, ".tasks"))
	if err != nil {
		return err
	}
	// Shorter names first puts task_2 before task_10.
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	for _, file := range paths {
		switch {
		case strings.HasPrefix(filepath.Base(file), "."):
		case !strings.EqualFold(filepath.Ext(file), ".json"):
			p.leave(file, "it is not a .json file")
		default:
			if err := p.jsonTask(file); err != nil {
				p.cannotRead(file, err)
			}
		}
	}
	if p.items == nil && p.unreadable == nil {
		return errors.New("there is no task_N.json in it, nor in a .tasks folder")
	}
	return nil
}

func (p *planner) jsonTask(file string) error {
	value, err := readJSON(file)
	if err != nil {
		return err
	}
	r := object(value)
	key, title, body := r.word("id"), r.word("subject", "title"), r.text("description")
	if key == "" && title == "" {
		return errors.New("it is not a task: it has neither id nor subject")
	}
	key = cmp.Or(key, strings.TrimPrefix(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "task_"))
	it := p.add(file, key)
	// Every folder numbers its tasks from 1, and its path differs between
	// machines, so only the wording tells two folders' tasks apart.
	it.identifyByWords(title, body)
	it.ID = validID("task-" + strings.TrimPrefix(key, "task-") + "-" + digest(it.traits...))
	it.Spec.Title, it.Spec.Body = title, body
	it.Spec.Labels = r.words("labels")
	it.blockers, it.blocks, it.parents = r.words("blockedBy"), r.words("blocks"), r.words("parent")
	p.status(it, r.word("status"))
	if isTrue(object(r["metadata"])["_internal"]) {
		p.rest(it, "it is an internal record, not work")
	}
	p.priority(it, r.word("priority"), taskfile.NamedPriority)
	p.assign(it, r.words("owner"))
	p.keepRest(it, r)
	return nil
}
