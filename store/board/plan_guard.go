package board

import (
	"fmt"
	"slices"

	"taskboard/store"
	"taskboard/store/task"
)

// gatePlans refuses a request that a plan would undo at once, or that would get an agent past a person.
func (op *Operation) gatePlans(t task.Task, action task.Action) error {
	switch {
	case action == task.ActionReopen:
		return op.tx.guardReopening(t)
	case action != task.ActionCancel || t.Type != task.Plan:
		return nil
	case t.When.Recurring():
		open, err := op.tx.openCopies(t)
		if open > 0 {
			op.Warnings = append(op.Warnings, fmt.Sprintf("the copies of %s that are under way (%d) go on; cancel each that should not", t.ID, open))
		}
		return err
	case op.actor.Person:
		return nil
	}
	return op.tx.GuardCanceling(t, op.tx.Facts.People)
}

// GuardCanceling refuses an agent to cancel a plan with an open step that it could not cancel.
func (tx *Tx) GuardCanceling(plan task.Task, people []string) error {
	steps, err := tx.stepsOf(plan)
	for _, row := range slices.DeleteFunc(steps, func(s store.Row) bool { return s.Status.Closed() }) {
		step, err := tx.Find(row.ID)
		if err != nil {
			return err
		}
		if err := task.GuardStatus(step, task.Canceled, people); err != nil {
			return err
		}
	}
	return err
}

func (tx *Tx) guardReopening(step task.Task) error {
	plan, err := tx.planOf(step)
	if err != nil || plan.ID == "" {
		return err
	}
	remedy := plan.Remedy(task.ByReopening, "resumes the plan's canceled steps")
	if plan.Marks.Status == task.Canceled {
		return task.Conflict("cannot reopen %s: its plan, %s, is canceled", step.ID, plan.ID).WithRemedy(remedy)
	}
	steps, err := tx.stepsOf(plan)
	for _, other := range steps {
		if plan.UnderWay() && other.Status == task.Canceled && slices.Contains(step.BlockedBy, other.ID) {
			return task.Conflict("cannot reopen %s: it waits for %s, which is canceled", step.ID, other.ID).WithRemedy(remedy)
		}
	}
	return err
}

// stepNeedsPerson reports whether t is a plan that cannot finish without a person.
func (tx *Tx) stepNeedsPerson(t task.Task, people []string) (bool, error) {
	for _, step := range t.StepTasks(t.ID) {
		if !step.Spec.NeedsPerson(people) {
			continue
		}
		made, err := tx.Find(step.ID)
		if err != nil || !made.Satisfies() {
			return true, err
		}
	}
	return false, nil
}
