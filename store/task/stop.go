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
	if !e.Actor.Person {
		if t.Marks.Holder == e.Actor.Name || t.Running && t.LastHolder() == e.Actor.Name {
			return Conflict("%s is running, and its agent cannot stop or interrupt it; end the run instead", t.ID)
		}
		if err := x.override(); err != nil {
			return err
		}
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
		return Conflict("%s has no run to stop: %s", t.ID, t.heldBy()).WithRemedy(t.Remedy(ByReopening, "frees it"))
	default:
		return Conflict("%s has no run to stop: it is %s", t.ID, t.Status())
	}
	if err := x.halt("stopped"); err != nil {
		return err
	}
	if e.Text != "" {
		x.Task.Halt.Why = OneLine(x.Task.Halt.Why+": "+e.Text, 500)
	}
	switch {
	case t.Marks.Status != InProgress && t.Marks.Status != Todo:
		// Its agent has finished or blocked it, and only the process is left.
		x.comment(KindComment, trimJoin("Stopped the run.", e.Text))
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
