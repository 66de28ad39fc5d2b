package task

// TakenFrom reports whether the task was taken from the run that began with
// these marks, whose processes are then to be stopped. A run whose own agent
// gave the task up may end its output.
func (t Task) TakenFrom(began Marks) bool {
	m := t.Marks
	switch {
	case t.Archived || m.Status == Canceled || t.Halted(began.Run):
		return true
	case m.Run == began.Run:
		return false
	case m.Compare(began) < 0:
		return false // the database was rebuilt from before the claim
	case m.Status == Todo && m.Again && m.Round == began.Round:
		return false // another clone has claimed and freed the occurrence, which this run still serves
	case t.Yielded.Compare(began) <= 0:
		return true
	}
	return m.Compare(t.Yielded) != 0 && m.Status != Done && m.Status != InReview
}

// noteYield remembers a change of state that a running task's own agent made.
func (x *transition) noteYield(was Task) {
	own := was.Running && !x.e.Actor.Person && was.LastHolder() == x.e.Actor.Name
	if own && x.e.Action != ActionFinish && x.Task.Marks != was.Marks {
		x.Task.Yielded = x.Task.Marks
	}
}
