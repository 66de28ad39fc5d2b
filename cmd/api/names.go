package api

import (
	"maps"
	"slices"

	"taskboard/store"
	"taskboard/store/task"
)

// Names are what a task's keys can refer to in this clone.
type Names struct {
	// Assignees has the agents first, then pools, people, and whoever else a task is assigned to.
	Assignees    []string
	Tools, Repos []string
}

// Names reads them.
func (v View) Names() (Names, error) {
	local, err := v.board.clone.Local()
	if err != nil {
		return Names{}, err
	}
	names := Names{Tools: slices.Sorted(maps.Keys(local.Tools)), Repos: slices.Sorted(maps.Keys(local.Repos))}
	for _, agent := range slices.Sorted(maps.Keys(local.Agents)) {
		names.Assignees = append(names.Assignees, "@"+agent, "@new:"+agent)
	}
	for _, name := range slices.Concat(local.Pools(), v.Facts.People, []string{string(task.Human[1:])}) {
		names.Assignees = append(names.Assignees, "@"+name)
	}
	used, _, err := v.Vocabulary()
	used = slices.DeleteFunc(used, func(name string) bool { return slices.Contains(names.Assignees, name) })
	names.Assignees = append(names.Assignees, used...)
	return names, err
}

// Others lists up to limit open tasks, but one, that match a search.
func (v View) Others(but task.ID, search string, limit int) ([]Row, error) {
	rows, total, err := v.List(store.Filter{Text: search, Limit: limit})
	return slices.DeleteFunc(listOf(rows, total).Tasks, func(row Row) bool { return row.ID == but }), err
}
