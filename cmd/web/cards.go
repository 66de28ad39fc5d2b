package web

import (
	"slices"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// StepsOf counts a plan's steps. A recurring plan has copies instead, and no progress.
func (r *request) StepsOf(plan task.Task) (api.Progress, error) {
	if plan.When.Recurring() {
		return api.Progress{}, nil
	}
	progress, err := r.view.Progress(plan.ID)
	return progress[plan.ID], err
}

// keep adds the card that was moved last to its column, if the column's limit has left it out.
func (r *request) keep(columns []column) error {
	id := task.ID(r.Form.Get("keep"))
	if id == "" {
		return nil
	}
	filter, err := r.view.Resolve(r.Context(), r.filter())
	if err != nil {
		return err
	}
	filter.IDs = []task.ID{id}
	for i, c := range columns {
		if c.More() == 0 || slices.ContainsFunc(c.Cards, func(t task.Task) bool { return t.ID == id }) {
			continue
		}
		kept, err := r.view.Columns([]task.Status{c.Status}, filter)
		if err != nil {
			return err
		}
		columns[i].Cards = append(c.Cards, kept[0].Tasks...)
	}
	return nil
}
