package task

// Wait says why a task is not ready and what would change that.
type Wait struct {
	// Code names the reason for programs: a status, a Need, or a word such as blockers or not_due.
	Code string `json:"code"`
	Why  string `json:"reason"`
	// Fix is what ends the wait by itself, or else the Remedy once a front end has worded it.
	Fix    string `json:"fix"`
	Remedy Remedy `json:"-"`
}

// Worded returns the wait with its remedy, if it has one, as its fix.
func (w Wait) Worded(wording Wording) Wait {
	if w.Remedy.Means != "" {
		w.Fix, w.Remedy = wording.sentence(w.Remedy), Remedy{}
	}
	return w
}

func (w Wait) String() string {
	if w.Fix == "" {
		return w.Why
	}
	return w.Why + "; " + w.Fix
}

// Attention is the inbox entry for the wait of a pause or a rest.
func (w Wait) Attention() Attention {
	return Attention{Kind: Need(w.Code), Message: w.Why, Remedy: w.Remedy}
}

// refuses is the refusal of a deed that the wait stands in the way of.
func (w Wait) refuses(deed string, id ID) Refusal {
	return Conflict("cannot %s %s: %s", deed, id, w).WithRemedy(w.Remedy)
}

func wait(code, why, fix string) *Wait { return &Wait{Code: code, Why: why, Fix: fix} }

// waitUntil is a wait that ends when someone applies a means to the task.
func (t Task) waitUntil(code, why string, means Means, effect string) *Wait {
	return &Wait{Code: code, Why: why, Remedy: t.Remedy(means, effect)}
}
