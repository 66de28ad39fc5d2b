package board

import (
	"errors"
	"path"
	"slices"
	"strings"

	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// DuePlans reads the plans that the filter picks and that can begin now.
func DuePlans(r store.Reader, picked store.Filter, f task.Facts) ([]task.Task, error) {
	// Every transaction asks, several times.
	if found, err := r.AnyDue(store.LanePlan, f.Now); err != nil || !found {
		return nil, err
	}
	due, err := r.DueAmong(picked, []string{store.LanePlan}, f.Now, -1, nil)
	return slices.DeleteFunc(due, func(t task.Task) bool {
		_, wait := task.Ready(t, f)
		return wait != nil
	}), err
}

// Begin spends a plan's occurrence or, with force, begins it outside its schedule. That must win at the arbiter.
// It gives the one-off plan that results, whose ID is empty if the occurrence is skipped.
func (tx *Tx) Begin(plan task.Task, force bool) (_ task.Task, err error) {
	e := task.Event{Action: task.ActionBegin, Actor: task.System(), Force: force}
	if plan.When.Recurring() {
		e.Copies, err = tx.openCopies(plan)
		if err != nil {
			return task.Task{}, err
		}
	}
	if e.Copies >= task.MostCopies && !force {
		e.Action = task.ActionSkip
		_, err := tx.Apply(plan, e)
		return task.Task{}, err
	}
	change, err := tx.Apply(plan, e)
	if err != nil {
		return task.Task{}, err
	}
	for _, effect := range change.Effects {
		if made, ok := effect.(task.CreateCopy); ok {
			return tx.Find(made.ID)
		}
	}
	return change.Task, nil
}

func (tx *Tx) openCopies(plan task.Task) (int, error) {
	_, open, err := tx.List(store.Filter{Parent: plan.ID, Types: []task.Type{task.Plan}, Limit: 1})
	return open, err
}

// beginUnopposed begins the due plans that have no schedule, if no other clone can be doing so:
// the board has no arbiter, or this transaction has made the plan. The others wait for a scanner or a puller.
func (tx *Tx) beginUnopposed() error {
	if tx.PolicyFault != nil || tx.Arbitrated && len(tx.newPlans) == 0 {
		return nil
	}
	plans, err := DuePlans(tx.Reader, store.Filter{}, tx.Facts)
	rule, _ := task.ActionBegin.Rule()
	for _, plan := range plans {
		if !plan.When.IsZero() || tx.Arbitrated && !slices.Contains(tx.newPlans, plan.ID) {
			continue
		}
		if _, err := tx.local(plan, task.Event{Action: task.ActionBegin, Actor: task.System()}, rule); err != nil {
			return err
		}
	}
	return err
}

// beginDue begins all that is due, for a puller. A plan that another clone has begun is passed over.
func (tx *Tx) beginDue() error {
	plans, err := DuePlans(tx.Reader, store.Filter{}, tx.Facts)
	if err != nil || len(plans) == 0 {
		return err
	}
	for _, plan := range plans {
		err := tx.Attempt(func() error {
			_, err := tx.Begin(plan, false)
			return err
		})
		if err != nil && !errors.Is(err, task.ErrConflict) {
			return err
		}
	}
	return tx.Tick()
}

// folderOf gives the folder for a plan's steps or copies, beside its file.
func folderOf(plan task.Task) string {
	name := strings.TrimSuffix(taskfile.Name(plan.Title, plan.ID), ".md")
	return path.Join(path.Dir(plan.Path), name)
}

// createCopy gives the copies of each day, in UTC as their ids are, a folder. Every commit
// writes the whole of each folder above its file, so none may grow with the plan's age.
func (tx *Tx) createCopy(plan task.Task, made task.CreateCopy) error {
	existing, err := tx.Find(made.ID)
	if err != nil || existing.ID != "" {
		return err
	}
	folder := path.Join(folderOf(plan), made.Spec.Created.UTC().Format("2006-01/02"))
	_, err = tx.createIn(folder, taskfile.File{ID: made.ID, Spec: made.Spec, Status: task.Todo}, "create", task.System())
	return err
}

// createSteps makes all of a plan's steps that are no tasks yet, and resumes those that have stalled.
// If one cannot be made, none is, and the plan is blocked.
func (tx *Tx) createSteps(plan task.Task, again bool) error {
	failure := tx.Attempt(func() error {
		folder := folderOf(plan)
		for _, step := range plan.StepTasks(plan.ID) {
			if err := tx.createStep(folder, step, again); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(failure, task.ErrInvalid) {
		return tx.follow(plan, task.Blocked, failure.Error())
	}
	return failure
}

func (tx *Tx) createStep(folder string, step task.StepTask, again bool) error {
	existing, err := tx.Find(step.ID)
	switch {
	case err != nil:
		return err
	case existing.ID == "":
		_, err := tx.createIn(folder, taskfile.File{ID: step.ID, Spec: step.Spec, Status: task.Todo}, "create", task.System())
		return err
	case existing.Parent != step.Spec.Parent, existing.Type != step.Spec.Type && !again:
		return task.Invalid("its step %s would have the id of %s; give the step another id, and reopen the plan", step.ID, existing.Path)
	case existing.Marks.Status == task.Done:
		existing, err = tx.followUpOf(existing)
	}
	if err != nil || !existing.Stalled() {
		return err
	}
	_, err = tx.Apply(existing, task.Event{Action: task.ActionResume, Actor: task.System()})
	return err
}

// redo gives a finished plan's last steps, for which no other waits, another round. An approval is not asked twice.
func (tx *Tx) redo(plan task.Task, why string, actor task.Actor) error {
	steps, err := tx.stepsOf(plan)
	if err != nil || len(steps) == 0 || plan.Marks.Status != task.Todo {
		return err
	}
	awaited := map[task.ID]bool{}
	for _, step := range steps {
		for _, blocker := range step.BlockedBy {
			awaited[blocker] = true
		}
	}
	last := slices.DeleteFunc(steps, func(step store.Row) bool {
		return awaited[step.ID] || step.Type == task.Approval || step.Parent != plan.ID
	})
	if len(last) == 0 && actor != task.System() {
		return task.Conflict("%s ends with an approval, which is not asked twice; reopen the step that is to be done again, or cancel the plan", plan.ID)
	}
	for _, step := range last {
		if step.Status != task.Done {
			continue
		}
		if err := tx.applyTo(step.ID, task.Event{Action: task.ActionResume, Actor: actor, Text: why}); err != nil {
			return err
		}
	}
	return nil
}
