package api

import (
	"encoding/json"
	"slices"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Step is a step of a plan: its id, `parallel`, the steps that it waits for as
// `blocked_by`, and the keys that it sets, each in the form that a Task has it.
type Step map[task.Key]any

func stepsOf(plan task.Spec) []Step {
	var steps []Step
	blockers := task.StepBlockers(plan.Steps)
	for i, name := range task.StepNames(plan.Steps) {
		own := plan.Steps[i]
		var values Step
		// A Spec is plain data, which always encodes.
		data, _ := json.Marshal(own.Spec)
		_ = json.Unmarshal(data, &values)
		step := Step{}
		for _, field := range taskfile.Fields() {
			if !slices.Contains(own.Keys, field.Key) {
				continue
			}
			switch field.Shape {
			case taskfile.Duration:
				step[field.Key] = taskfile.Show(own.Spec, field.Key)
			case taskfile.Switch:
				step[field.Key] = values[field.Key] != nil
			default:
				step[field.Key] = values[field.Key]
			}
		}
		step["id"], step["parallel"], step["blocked_by"] = name, own.Parallel, append([]task.ID{}, blockers[i]...)
		steps = append(steps, step)
	}
	return steps
}
