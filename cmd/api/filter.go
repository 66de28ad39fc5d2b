package api

import (
	"slices"

	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Choice is the part of a filter that is typed as words, and can be misspelt.
type Choice struct {
	Statuses, Types []string
	// An agent's name also picks the tasks for its fresh conversations; "" is nobody.
	Assignees []string
}

// Narrow returns f with the chosen statuses, types and assignees.
func (c Choice) Narrow(f store.Filter) (_ store.Filter, err error) {
	f.Statuses, err = parseAll(c.Statuses, taskfile.ParseStatus)
	if err != nil {
		return f, err
	}
	f.Types, err = parseAll(c.Types, taskfile.ParseType)
	if err != nil {
		return f, err
	}
	f.Assignees, err = parseAll(c.Assignees, taskfile.ParseAssignee)
	for _, a := range slices.Clone(f.Assignees) {
		if a.Name() != "" && !a.Fresh() {
			f.Assignees = append(f.Assignees, task.Assignee("@new:"+a.Name()))
		}
	}
	return f, err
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
