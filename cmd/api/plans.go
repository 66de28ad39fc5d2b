package api

import (
	"context"
	"encoding/json"
	"slices"

	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Outline is a plan or a template in a list.
type Outline struct {
	Row
	Steps     int  `json:"steps"`
	Recurring bool `json:"recurring"`
	// Progress counts its children, which for a recurring plan are its copies.
	Progress Progress `json:"progress"`
	// Spent adds up the runs of all its descendants.
	Spent task.Total `json:"spent"`
	// Startable says that a copy can be made, and that nothing in it waits for a person to look first.
	Startable bool `json:"startable"`
}

// Plans reads one page of the open plans, or of the closed. Those under way come first, and then the newest.
func (v View) Plans(ctx context.Context, closed bool, p Paging) (List[Outline], error) {
	plans, total, err := v.View.Plans(closed, p.Limit, p.Offset)
	if err != nil {
		return List[Outline]{}, err
	}
	outlines, err := v.Outlines(ctx, plans...)
	return List[Outline]{outlines, total}, err
}

// Templates reads one page of the tasks in backlog, plans first.
func (v View) Templates(ctx context.Context, p Paging) (List[Outline], error) {
	templates, total, err := v.View.Templates(p.Limit, p.Offset)
	if err != nil {
		return List[Outline]{}, err
	}
	outlines, err := v.Outlines(ctx, templates...)
	return List[Outline]{outlines, total}, err
}

// Outlines gives the outline of each task.
func (v View) Outlines(ctx context.Context, tasks ...task.Task) ([]Outline, error) {
	if err := v.board.clone.ReadReceipts(ctx, v.View); err != nil {
		return nil, err
	}
	outlines := []Outline{}
	for _, t := range tasks {
		progress, err := v.Progress(t.ID)
		if err != nil {
			return nil, err
		}
		spent, err := v.TotalOf(store.RunFilter{Family: t.ID})
		if err != nil {
			return nil, err
		}
		outlines = append(outlines, Outline{
			Row: Row(store.RowOf(t)), Steps: len(t.Steps), Recurring: t.When.Recurring(), Progress: progress[t.ID],
			Spent: spent.Total, Startable: t.Copyable() == nil && t.CopyHeld() == "",
		})
	}
	return outlines, nil
}

// ByPlan adds up totals by the outermost plan that their tasks belong to.
func (v View) ByPlan(totals Totals) (map[task.ID]task.Total, error) {
	members, err := v.PlanMembers()
	byPlan := map[task.ID]task.Total{}
	for plan, ids := range members {
		var sum task.Total
		for _, id := range ids {
			sum.Join(totals.ByTask[string(id)])
		}
		if sum.Runs > 0 {
			byPlan[plan] = sum
		}
	}
	return byPlan, err
}

// Steps gives a plan's steps in their order, and its other children. A step that has not been made has no status.
func (v View) Steps(plan task.Task) (steps, others []Row, err error) {
	rows, _, err := v.List(store.Filter{Parent: plan.ID, All: true})
	children := map[task.ID]store.Row{}
	for _, row := range rows {
		children[row.ID] = row
	}
	for _, step := range plan.StepTasks(plan.ID) {
		row, made := children[step.ID]
		if !made {
			row = store.Row{ID: step.ID, Title: step.Spec.Title, Type: step.Spec.Type, Assignee: step.Spec.Assignee}
		}
		steps = append(steps, Row(row))
		delete(children, step.ID)
	}
	for _, row := range rows {
		if _, other := children[row.ID]; other && !row.Archived {
			others = append(others, Row(row))
		}
	}
	return steps, others, err
}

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
