package task

// Halt is a request, made in this clone, to end a run.
type Halt struct {
	Run RunID `json:"run"`
	// Why is the detail of that run's receipt.
	Why string `json:"why"`
}

// Halted reports whether the run was asked to end.
func (t Task) Halted(run RunID) bool { return run != "" && t.Halt.Run == run }

// halt asks the event's run to end. An agent needs what it needs to take a task from its holder.
func (x *transition) halt(how string) error {
	t, e := x.Task, x.e
	if !e.Actor.Person && t.Marks.Holder == e.Actor.Name || x.runsOwnTask(t) {
		return Conflict("%s is running, and its agent cannot stop or interrupt it; end the run instead", t.ID)
	}
	if err := x.overrideAsAgent(); err != nil {
		return err
	}
	x.Task.Halt = Halt{Run: e.Run.ID, Why: how + " by " + e.Actor.Name}
	return nil
}

// stop ends the run or the landing under way, and leaves the task none that is owed.
func (x *transition) stop() error {
	t, e := x.Task, x.e
	switch {
	case e.Run.ID != "", t.Marks.WaitsToLand():
	case t.Marks.Status == InProgress:
		return Conflict("%s has no run to stop: %s", t.ID, t.whoHolds()).WithRemedy(t.Remedy(ByReopening, "frees it"))
	default:
		return Conflict("%s has no run to stop: it is %s", t.ID, t.Status())
	}
	if err := x.halt("stopped"); err != nil {
		return err
	}
	if e.Text != "" {
		x.Task.Halt.Why = OneLine(x.Task.Halt.Why+": "+e.Text, longestReason)
	}
	switch {
	case t.Marks.Status != InProgress && t.Marks.Status != Todo:
		// Its agent has finished or blocked it, and only the process is left.
		x.comment(KindComment, paragraphs("Stopped the run.", e.Text))
	case t.When.Recurring():
		x.comment(KindComment, e.Text)
		x.decide(Todo)
		x.Task = x.Task.startingAt(x.f.Now)
	default:
		x.comment(KindBlocked, e.Text)
		x.decide(Blocked)
		x.Task.Reason = x.Task.Halt.Why
	}
	return nil
}

// interrupt leaves a comment and, if a run holds the task, has another take over with it. That uses no attempt.
func (x *transition) interrupt() error {
	t := x.Task
	x.comment(KindComment, x.e.Text)
	if t.Marks.Run == "" {
		x.Action = ActionComment
		return nil
	}
	if err := x.halt("interrupted with a comment"); err != nil {
		return err
	}
	if t.IsFollowUp() {
		x.decide(Blocked)
		x.Task.Reason = x.Task.Halt.Why + "; " + notRepeated
		return nil
	}
	x.decide(Todo)
	x.Task.Marks.Again, x.Task.Marks.Attempts, x.Task.Marks.Fails = true, t.Marks.Attempts, t.Marks.Fails
	return nil
}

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
	if x.runsOwnTask(was) && x.e.Action != ActionFinish && x.Task.Marks != was.Marks {
		x.Task.Yielded = x.Task.Marks
	}
}
