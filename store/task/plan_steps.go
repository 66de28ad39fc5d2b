package task

import (
	"cmp"
	"slices"
	"strconv"
)

// MostSteps is how many steps a plan may have.
const MostSteps = 500

// longestStepID leaves room in a file for a step that waits for all the others.
const longestStepID = 96

// A PlanStep is one step as its plan has it.
type PlanStep struct {
	// ID names it within the plan. A step with none goes by its number, from 1.
	ID       ID   `json:"id,omitzero"`
	Parallel bool `json:"parallel,omitzero"`
	// Keys are those that the step sets, in the order of a Spec. One that is
	// set to nothing is not inherited, and such a blocked_by waits for no step.
	Keys []Key `json:"keys"`
	// Spec has the default in every other key. Its blockers are steps' ids.
	Spec Spec `json:"spec"`
}

// A StepTask is the task that a step becomes.
type StepTask struct {
	ID   ID
	Spec Spec
}

// StepID is the id of the task that a plan's step becomes, such as
// release.notes. It is derived, so that every clone makes the same task.
func StepID(plan, step ID) ID {
	id := plan + "." + step
	if len(id) > longestStepID {
		return ID("t-" + Digest(string(plan), "step", string(step)))
	}
	return id
}

// StepNames gives the id that each step goes by within the plan.
func StepNames(steps []PlanStep) []ID {
	names := make([]ID, len(steps))
	for i, step := range steps {
		names[i] = cmp.Or(step.ID, ID(strconv.Itoa(i+1)))
	}
	return names
}

// StepBlockers gives, for each step, the names of the steps that it waits for.
func StepBlockers(steps []PlanStep) [][]ID {
	blockers := make([][]ID, len(steps))
	// beside are the steps that the next one waits for.
	var beside []ID
	for i, name := range StepNames(steps) {
		step := steps[i]
		switch {
		case slices.Contains(step.Keys, "blocked_by"):
			blockers[i] = step.Spec.BlockedBy
		case step.Parallel && i > 0:
			blockers[i] = blockers[i-1]
		default:
			blockers[i] = slices.Clone(beside)
		}
		if !step.Parallel {
			beside = nil
		}
		beside = append(beside, name)
	}
	return blockers
}

// StepTasks gives the tasks that the steps of the plan with this id become, in
// the plan's order, in which a blocker may come after the step that waits for it.
func (s Spec) StepTasks(plan ID) []StepTask {
	tasks := make([]StepTask, len(s.Steps))
	blockers := StepBlockers(s.Steps)
	for i, name := range StepNames(s.Steps) {
		spec := s.stepSpec(s.Steps[i])
		spec.Parent, spec.Created, spec.BlockedBy = plan, s.Created, nil
		for _, blocker := range blockers[i] {
			spec.BlockedBy = append(spec.BlockedBy, StepID(plan, blocker))
		}
		tasks[i] = StepTask{StepID(plan, name), spec}
	}
	return tasks
}

// stepSpec gives a step's definition with what it has from the plan.
func (s Spec) stepSpec(step PlanStep) Spec {
	own := step.Spec
	inherited := []Key{"priority", "max_attempts", "input"}
	if own.Type != Approval && own.Type != HumanInput {
		inherited = append(inherited, "assignee")
	}
	if own.Type != HumanInput {
		inherited = append(inherited, "work_in")
	}
	spec := own.With(s, slices.DeleteFunc(inherited, func(k Key) bool { return slices.Contains(step.Keys, k) })...)

	spec.Labels = slices.Clone(s.Labels)
	for _, label := range own.Labels {
		if !slices.Contains(s.Labels, label) {
			spec.Labels = append(spec.Labels, label)
		}
	}
	if s.Body != "" {
		spec.Body = paragraphs(own.Body, "## Context from the plan\n\n"+s.Body)
	}
	return spec
}
