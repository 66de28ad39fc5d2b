package board

import (
	"slices"

	"taskboard/store/secret"
	"taskboard/store/task"
)

// masker reads the secrets once, and only in a transaction that needs them.
func (tx *Tx) masker() secret.Masker {
	if tx.secrets == nil {
		tx.secrets = new(tx.Masker())
	}
	return *tx.secrets
}

// masked returns the event with no secret in its words.
func (tx *Tx) masked(e task.Event) task.Event {
	if e.Text == "" && e.Run.Detail == "" && len(e.Denied) == 0 && len(e.Comments) == 0 && e.Tested == (task.Tested{}) {
		return e
	}
	m := tx.masker()
	e.Text, e.Run.Detail, e.Denied = m.Mask(e.Text), m.Mask(e.Run.Detail), m.MaskAll(e.Denied)
	e.Tested.Why, e.Tested.Output = m.Mask(e.Tested.Why), m.Mask(e.Tested.Output)
	e.Comments = slices.Clone(e.Comments)
	for i, c := range e.Comments {
		e.Comments[i].Text = m.Mask(c.Text)
	}
	return e
}

// maskProse takes the secrets out of the free text that an edit sets.
func (tx *Tx) maskProse(set map[task.Key]string) {
	m := tx.masker()
	for _, key := range []task.Key{"title", "body", "acceptance", "labels"} {
		if text, given := set[key]; given {
			set[key] = m.Mask(text)
		}
	}
}

// maskSteps takes the secrets out of the same texts in each step as maskProse does in a task.
func (tx *Tx) maskSteps(steps []task.PlanStep) []task.PlanStep {
	m := tx.masker()
	steps = slices.Clone(steps)
	for i := range steps {
		s := &steps[i].Spec
		s.Title, s.Body, s.Acceptance, s.Labels = m.Mask(s.Title), m.Mask(s.Body), m.Mask(s.Acceptance), m.MaskAll(s.Labels)
		s.Input = m.Mask(s.Input)
	}
	return steps
}
