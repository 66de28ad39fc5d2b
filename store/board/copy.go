package board

import (
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// maxPlanInput bounds what one input adds to a commit, since each step of a plan has it in its file.
const maxPlanInput = 16 << 20

// keyed gives a new task the id of its key, and reports whether that task is there already. It is then the operation's.
func (op *Operation) keyed(e *Edit) (found bool, err error) {
	if e.Key == "" {
		return false, nil
	}
	if e.ID != "" {
		return false, task.Invalid("a key makes the task's id; give a key or an id, not both")
	}
	e.ID = task.KeyedID(e.Key)
	op.Task, err = op.tx.Find(e.ID)
	return op.Task.ID != "", err
}

// template gives the definition that a new task starts from, and the reason to hold that task, if there is one.
func (op *Operation) template(ref string) (spec task.Spec, held string, err error) {
	if ref == "" {
		return task.Defaults(), "", nil
	}
	source, err := op.tx.Get(ref)
	if err != nil {
		return spec, "", err
	}
	if err := source.Copyable(); err != nil {
		return spec, "", err
	}
	parent, err := op.tx.Find(source.Parent)
	if err != nil {
		return spec, "", err
	}
	spec = source.With(task.Spec{}, "when")
	// The copy of a step, or of an occurrence, is no part of that plan.
	if parent.Type == task.Plan {
		spec.Parent = ""
	}
	if !op.actor.Person {
		held = source.CopyHeld()
	}
	return spec, held, nil
}

// cleanInput puts the input that an edit sets in its normal form, and then masks it: decoding may bring a secret out.
func (tx *Tx) cleanInput(spec task.Spec, set map[task.Key]string) error {
	input, given := set["input"]
	if !given || input == spec.Input {
		return nil
	}
	if len(input) > task.MaxInput {
		return task.Invalid("the input is longer than %d KiB; keep it in a file of its own, and name that", task.MaxInput>>10)
	}
	set["input"] = tx.masker().Mask(taskfile.Data([]byte(input)))
	return nil
}

func checkPlanInput(spec task.Spec) error {
	if len(spec.Input)*len(spec.Steps) > maxPlanInput {
		return task.Invalid("each of the %d steps gets the input, which makes more than %d MiB; keep it in a file of its own, and name that", len(spec.Steps), maxPlanInput>>20)
	}
	return nil
}
