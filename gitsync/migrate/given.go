package migrate

import (
	"slices"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// given returns spec with the assignee, repository and labels that were asked for all tasks.
func (s Source) given(spec task.Spec, context taskfile.Context) (task.Spec, error) {
	if s.Assignee == "" && s.WorkIn == "" && s.Labels == nil {
		return spec, nil
	}
	if s.Assignee != "" {
		var err error
		spec.Assignee, err = taskfile.ParseAssignee(s.Assignee)
		if err != nil {
			return spec, task.Invalid("--assignee: %v", err)
		}
	}
	if s.WorkIn != "" {
		spec.WorkIn = s.WorkIn
	}
	spec.Labels = slices.Clone(spec.Labels)
	for _, label := range s.Labels {
		if !slices.Contains(spec.Labels, label) {
			spec.Labels = append(spec.Labels, label)
		}
	}
	spec, problems := taskfile.Normalize(spec, context)
	return spec, problems.Err()
}
