package board

import (
	"fmt"
	"slices"
	"strings"

	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// followStirred makes plans and their steps fit each other. That follows from their marks alone,
// so it happens however they changed, and in every clone that they reach.
func (tx *Tx) followStirred() error {
	for _, id := range tx.TakeStirred() {
		t, err := tx.Find(id)
		if err != nil {
			return err
		}
		if t.Type == task.Approval && t.Marks.Status == task.InReview && !t.Archived {
			_, err = tx.Apply(t, task.Event{Action: task.ActionTick, Actor: task.System()})
		} else if t.Type == task.Approval {
			t, err = tx.Find(t.Parent) // its follow-up has changed
		}
		if err == nil && t.Type == task.Plan && !t.Archived && t.Fault == "" {
			err = tx.followSteps(t)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
	}
	return nil
}

// stepsOf reads, in the plan's order, the steps that are tasks, and after each approval that was given its follow-up.
func (tx *Tx) stepsOf(plan task.Task) (steps []store.Row, err error) {
	children, _, err := tx.List(store.Filter{Parent: plan.ID, All: true})
	if err != nil {
		return nil, err
	}
	byID := map[task.ID]store.Row{}
	for _, child := range children {
		byID[child.ID] = child
	}
	for _, id := range plan.StepIDs() {
		step, found := byID[id]
		if !found || step.Archived {
			continue
		}
		steps = append(steps, step)
		if step.Type != task.Approval || step.Status != task.Done {
			continue
		}
		act, err := tx.Find(task.FollowUp(id))
		if err != nil {
			return nil, err
		}
		if act.ID != "" && !act.Archived {
			steps = append(steps, store.RowOf(act))
		}
	}
	return steps, nil
}

// planOf reads the plan of which t is a step, or a step's follow-up. If there is none, the result's ID is empty.
func (tx *Tx) planOf(t task.Task) (_ task.Task, err error) {
	if t.IsFollowUp() {
		t, err = tx.Find(t.Parent)
	}
	if err != nil || t.Parent == "" {
		return task.Task{}, err
	}
	plan, err := tx.Find(t.Parent)
	if plan.Archived || !slices.Contains(plan.StepIDs(), t.ID) {
		return task.Task{}, err
	}
	return plan, err
}

func (tx *Tx) follow(plan task.Task, status task.Status, text string) error {
	_, err := tx.Apply(plan, task.Event{Action: task.ActionFollow, Actor: task.System(), To: status, Text: text})
	return err
}

func (tx *Tx) followSteps(plan task.Task) error {
	status := plan.Marks.Status
	if plan.Trouble.Kind == task.NeedsRoom {
		open, err := tx.openCopies(plan)
		if err != nil || open >= task.MostCopies {
			return err
		}
		return tx.follow(plan, task.Todo, "")
	}
	if status == task.Done || plan.When.Recurring() && status == task.Todo {
		return nil
	}
	steps, err := tx.stepsOf(plan)
	if err != nil {
		return err
	}
	if status == task.Canceled {
		return tx.dropAll(plan, steps)
	}
	if err := tx.awaitFollowUps(steps); err != nil {
		return err
	}
	switch {
	case status == task.InReview && slices.ContainsFunc(steps, func(s store.Row) bool { return s.Status != task.Done }):
		return tx.follow(plan, task.InProgress, "")
	case status != task.InProgress:
		return nil
	}
	if err := tx.dropStranded(steps); err != nil {
		return err
	}
	if slices.ContainsFunc(steps, func(s store.Row) bool { return !s.Status.Closed() }) {
		return nil
	}
	return tx.end(plan, steps)
}

func (tx *Tx) drop(step task.ID, why string) error {
	return tx.applyTo(step, task.Event{Action: task.ActionDrop, Actor: task.System(), Text: why})
}

func (tx *Tx) dropAll(plan task.Task, steps []store.Row) error {
	for _, step := range steps {
		if step.Status.Closed() {
			continue
		}
		if err := tx.drop(step.ID, fmt.Sprintf("its plan, %s, was canceled", plan.ID)); err != nil {
			return err
		}
	}
	return nil
}

// awaitFollowUps makes the steps that waited for an approval wait for its follow-up too. It keeps steps true.
func (tx *Tx) awaitFollowUps(steps []store.Row) error {
	for _, act := range steps {
		if act.ID != task.FollowUp(act.Parent) {
			continue
		}
		for i, step := range steps {
			if step.ID == act.ID || step.Status.Closed() || !slices.Contains(step.BlockedBy, act.Parent) || slices.Contains(step.BlockedBy, act.ID) {
				continue
			}
			t, err := tx.Find(step.ID)
			if err != nil {
				return err
			}
			spec := t.Spec
			spec.BlockedBy = append(slices.Clone(t.BlockedBy), act.ID)
			if _, err := tx.Update(t, spec, task.System()); err != nil {
				return err
			}
			steps[i].BlockedBy = spec.BlockedBy
		}
	}
	return nil
}

// dropStranded cancels the steps that wait, however indirectly, for a canceled one. It keeps steps true.
func (tx *Tx) dropStranded(steps []store.Row) error {
	var canceled []task.ID
	for _, step := range steps {
		if step.Status == task.Canceled {
			canceled = append(canceled, step.ID)
		}
	}
	for ; len(canceled) > 0; canceled = canceled[1:] {
		for i, step := range steps {
			if step.Status.Closed() || !slices.Contains(step.BlockedBy, canceled[0]) {
				continue
			}
			if err := tx.drop(step.ID, fmt.Sprintf("it waited for %s, which was canceled, rejected or has expired", canceled[0])); err != nil {
				return err
			}
			steps[i].Status, canceled = task.Canceled, append(canceled, step.ID)
		}
	}
	return nil
}

// end ends a plan that has no open step.
func (tx *Tx) end(plan task.Task, steps []store.Row) error {
	var ids []task.ID
	for _, step := range steps {
		if step.Status == task.Canceled {
			return tx.follow(plan, task.Canceled, fmt.Sprintf("its step %s was canceled, rejected or has expired", step.ID))
		}
		ids = append(ids, step.ID)
	}
	for _, id := range plan.StepIDs() {
		if !slices.Contains(ids, id) {
			return tx.follow(plan, task.Blocked, fmt.Sprintf("its step %s is no task of this plan; if its file was deleted, restore that; then reopen the plan, or cancel it", id))
		}
	}
	if plan.Steps == nil {
		ids = plan.BlockedBy
	}
	results, err := tx.answers(ids)
	if err != nil {
		return err
	}
	return tx.follow(plan, task.Done, task.JoinResults(results, task.RoomInPlan))
}

// answers reads what came of some tasks.
func (tx *Tx) answers(ids []task.ID) (results []task.Answered, err error) {
	for _, id := range ids {
		t, err := tx.Find(id)
		if err != nil {
			return nil, err
		}
		comments, err := tx.Comments(id)
		if err != nil {
			return nil, err
		}
		results = append(results, task.Answered{ID: id, Title: t.Title, Answer: strings.TrimSpace(t.Answer(comments, tx.Facts.People))})
	}
	return results, nil
}

// groundsOf reads what an approval rests on.
func (tx *Tx) groundsOf(approval task.Task) (task.Grounds, error) {
	comments, err := tx.Comments(approval.ID)
	if err != nil || approval.OpenBlockers > 0 {
		return task.GroundsOf(comments, nil), err
	}
	results, err := tx.answers(approval.BlockedBy)
	grounds := task.GroundsOf(comments, slices.DeleteFunc(results, func(r task.Answered) bool { return r.Answer == "" }))
	// It is compared with a stored comment, and would be asked anew for ever if storing changed it.
	grounds.Current = taskfile.Text([]byte(grounds.Current))
	return grounds, err
}
