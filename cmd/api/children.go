package api

import (
	"slices"

	"taskboard/store"
	"taskboard/store/task"
)

// Progress counts a task's children.
type Progress = store.Progress

// Family is a task's children, without the archived. It is the zero value if there are none.
type Family struct {
	// Children has each one after the siblings that it waits for.
	Children []Row    `json:"children,omitzero"`
	Progress Progress `json:"progress,omitzero"`
}

// Family reads a task's children.
func (v View) Family(parent task.ID) (Family, error) {
	rows, _, err := v.List(store.Filter{Parent: parent, All: true})
	rows = slices.DeleteFunc(rows, func(row store.Row) bool { return row.Archived })
	if err != nil || len(rows) == 0 {
		return Family{}, err
	}
	progress, err := v.Progress(parent)
	return Family{listOf(blockersFirst(rows), len(rows)).Tasks, progress[parent]}, err
}

// blockersFirst keeps the rows' order, except that none comes before one that it waits for.
func blockersFirst(rows []store.Row) (ordered []store.Row) {
	unplaced := map[task.ID]store.Row{}
	for _, row := range rows {
		unplaced[row.ID] = row
	}
	var place func(id task.ID)
	place = func(id task.ID) {
		row, found := unplaced[id]
		if !found {
			return
		}
		delete(unplaced, id)
		for _, blocker := range row.BlockedBy {
			place(blocker)
		}
		ordered = append(ordered, row)
	}
	for _, row := range rows {
		place(row.ID)
	}
	return ordered
}
