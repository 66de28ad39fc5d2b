package api

import (
	"context"
	"slices"

	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Paging picks one page of a list. A Limit of 0 is no limit.
type Paging struct {
	Limit  int `json:"limit,omitzero"`
	Offset int `json:"offset,omitzero"`
}

// Filter picks tasks: the open ones, unless it has All or Statuses.
type Filter struct {
	Text     string   `json:"text,omitzero"`
	Statuses []string `json:"status,omitzero"`
	Types    []string `json:"type,omitzero"`
	// An agent's name also picks the tasks for its fresh conversations; "" is nobody.
	Assignees []string `json:"assignee,omitzero"`
	Labels    []string `json:"labels,omitzero"`
	Parent    *string  `json:"parent,omitzero"`
	// Mine picks the tasks that are assigned to the caller or held by it.
	Mine bool `json:"mine,omitzero"`
	All  bool `json:"all,omitzero"`
	Paging
}

// Resolve checks a filter's words, and gives it as the view's readers take it.
func (v View) Resolve(ctx context.Context, c Filter) (f store.Filter, err error) {
	f = store.Filter{Text: c.Text, Labels: c.Labels, All: c.All, Limit: c.Limit, Offset: c.Offset}
	f.Statuses, err = parseAll(c.Statuses, taskfile.ParseStatus)
	if err != nil {
		return f, err
	}
	f.Types, err = parseAll(c.Types, taskfile.ParseType)
	if err != nil {
		return f, err
	}
	f.Assignees, err = parseAll(c.Assignees, taskfile.ParseAssignee)
	if err != nil {
		return f, err
	}
	for _, a := range slices.Clone(f.Assignees) {
		if a.Name() != "" && !a.Fresh() {
			f.Assignees = append(f.Assignees, task.Assignee("@new:"+a.Name()))
		}
	}
	parent, err := v.optional(c.Parent)
	f.Parent = parent.ID
	if err != nil || !c.Mine {
		return f, err
	}
	me, err := v.me(ctx)
	return board.Mine(f, me), err
}

// narrowed keeps the items whose tasks the filter picks, closed and archived ones too. It reads no other task.
func narrowed[T any](v View, f store.Filter, items []T, id func(T) task.ID) ([]T, error) {
	if !f.Narrows() {
		return items, nil
	}
	f.IDs, f.All, f.Limit, f.Offset = []task.ID{}, true, 0, 0
	for _, item := range items {
		f.IDs = append(f.IDs, id(item))
	}
	rows, _, err := v.List(f)
	picked := map[task.ID]bool{}
	for _, row := range rows {
		picked[row.ID] = true
	}
	return slices.DeleteFunc(items, func(item T) bool { return !picked[id(item)] }), err
}

// optional gives the task that ref names, and for nil one without an id.
func (v View) optional(ref *string) (task.Task, error) {
	if ref == nil {
		return task.Task{}, nil
	}
	return v.Get(*ref)
}

func parseAll[T any](texts []string, parse func(string) (T, error)) (values []T, err error) {
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
