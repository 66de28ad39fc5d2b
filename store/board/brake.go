package board

import (
	"fmt"
	"time"

	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

const restsInBacklog = "; it rests in backlog until a person releases it"

// afresh reports whether the caller is a run that a person or a person's schedule asked for.
func (op *Operation) afresh() (bool, error) {
	if op.caller.Run == "" {
		return false, nil
	}
	t, err := op.tx.Find(op.caller.Task)
	if err != nil || t.ID == "" || t.Restarts > 0 {
		return false, err
	}
	origin, err := op.tx.Origin(t)
	return !t.SelfScheduled && (origin == "" || t.When.Recurring()), err
}

// job is a stretch of an agent's work: a run, a pulled claim or, outside those, a day.
type job struct {
	// task is empty for a day.
	task task.ID
	// key tells the job from all others, and name stands for it in a sentence. Both are empty if nothing is counted.
	key, name string
}

func (tx *Tx) jobOf(run task.RunID) (job, error) {
	runs, err := tx.Runs(store.RunFilter{ID: run})
	if err != nil || len(runs) == 0 {
		return job{}, err
	}
	return job{runs[0].Task, string(run), "run " + string(run)}, nil
}

// job gives the work that the caller is in the middle of. A person's counts for nothing.
func (op *Operation) job() (job, error) {
	if op.caller.Run != "" {
		return op.tx.jobOf(op.caller.Run)
	}
	if op.actor.Person || op.caller.Trigger {
		return job{}, nil
	}
	held, err := op.tx.Pulled(op.actor.Name)
	if err != nil || len(held) == 0 {
		day := op.tx.Facts.Now.Format(time.DateOnly)
		return job{key: op.actor.Name + " " + day, name: "on " + day + ", with no run or claim, " + op.tx.masker().Mask(op.actor.Name)}, err
	}
	t := held[0]
	return job{t.ID, string(t.ID) + " " + t.Claim.Token, "the claim on " + string(t.ID)}, nil
}

// noteSchedule puts the operation's task under the brake if an agent at work has just given it a recurring schedule.
func (op *Operation) noteSchedule(was task.Task) error {
	if !op.Task.When.Recurring() || op.Task.When == was.When {
		return nil
	}
	j, err := op.job()
	if err != nil || j.task == "" {
		return err
	}
	return op.request(op.Task, task.Event{Action: task.ActionSelfSchedule})
}

// delegate applies the delegation limits to a task that an agent creates. A run's task becomes its parent.
func (op *Operation) delegate(file *taskfile.File) error {
	j, err := op.job()
	if err != nil {
		return err
	}
	excess, err := op.tx.countDelegation(j, task.Task{ID: file.ID, Spec: file.Spec, Marks: task.Marks{Status: file.Status}})
	if err != nil {
		return err
	}
	if op.caller.Run != "" && j.task != "" {
		if given := file.Spec.Parent; given != "" && given != j.task {
			op.Warnings = append(op.Warnings, fmt.Sprintf("the parent is %s, not %s: a task created during a run belongs to that run's task", j.task, given))
		}
		file.Spec.Parent = j.task
	}
	if excess != "" {
		file.Status, file.Reason = task.Backlog, task.BrakePrefix+excess
		op.Warnings = append(op.Warnings, file.Reason+restsInBacklog)
	}
	return nil
}

// countDelegation notes that a job creates a task, and gives the limit that is passed, if any. A plan's steps count with it.
func (tx *Tx) countDelegation(j job, made task.Task) (excess string, err error) {
	startsNothing := made.Marks.Status == task.Backlog || made.Type != task.Plan && made.ForPerson(tx.Facts.People)
	if j.key == "" || j.task == "" && startsNothing {
		return "", nil
	}
	count := 0
	for _, id := range append(made.StepIDs(), made.ID) {
		count, err = tx.Delegate(j.key, j.task, id)
		if err != nil {
			return "", err
		}
	}
	limits, depth := tx.Policy.Limits, 0
	seen := map[task.ID]bool{}
	for above := j.task; above != "" && depth <= limits.Depth; {
		t, err := tx.Find(above)
		if err != nil {
			return "", err
		}
		// A plan does no work, so it is no level. A cycle of parents is too deep.
		if t.Type != task.Plan || seen[above] {
			depth++
		}
		seen[above] = true
		above, err = tx.Origin(t)
		if err != nil {
			return "", err
		}
	}
	switch {
	case depth > limits.Depth:
		excess = fmt.Sprintf("it was delegated more than %d levels deep", limits.Depth)
	case count > limits.TasksPerRun:
		excess = fmt.Sprintf("%s created more than %d tasks", j.name, limits.TasksPerRun)
	}
	return excess, nil
}

// Admit counts the new task files that the caller is about to commit as delegated, and reports those past a limit.
func (op *Operation) Admit(added []task.Task, fix string) (refused task.Problems, err error) {
	j, err := op.job()
	if err != nil {
		return nil, err
	}
	for _, t := range added {
		excess, err := op.tx.countDelegation(j, t)
		if err != nil {
			return nil, err
		}
		if excess != "" {
			refused = append(refused, task.Problem{Path: t.Path, Line: 1, Cause: task.BrakePrefix + excess, Fix: fix})
		}
	}
	return refused, nil
}
