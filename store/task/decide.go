package task

// mayMove holds what every decided change of status must obey.
func (x *transition) mayMove(to Status) error {
	t := x.Task
	switch {
	case x.e.Acted && to == Canceled && t.hasFollowUp():
		return Conflict("it is too late: %s was approved, and its follow-up, %s, has begun", t.ID, FollowUp(t.ID))
	case to != Canceled && (x.e.Acted || t.hasFollowUp()):
		return t.followedUp()
	case t.UnderWay() && (to == Backlog || to == Blocked):
		return Conflict("%s is under way, and its steps would go on; cancel it, or hold one of them", t.ID)
	case x.e.Actor.Person:
		return nil
	}
	return GuardStatus(t, to, x.f.People)
}

func (x *transition) move(to Status, kind CommentKind) error {
	t := x.Task
	if to == Blocked && x.e.Text == "" {
		return Invalid("blocking %s needs a reason", t.ID).WithRemedy(Remedy{Means: WithMessage})
	}
	if err := x.mayMove(to); err != nil {
		return err
	}
	if to != Canceled {
		if err := x.overrideAsAgent(); err != nil {
			return err
		}
	}
	x.comment(kind, x.e.Text)
	if t.Marks.Status == to && to != Blocked {
		return nil
	}
	x.decide(to)
	if to == Blocked {
		x.Task.Reason = OneLine(x.e.Text, longestReason)
	}
	if to == Canceled {
		x.verdict("was canceled by " + x.e.Actor.Name)
	}
	return nil
}

func (x *transition) reopen() error {
	t := x.Task
	if err := x.mayMove(Todo); err != nil {
		return err
	}
	if x.runsOwnTask(t) {
		return Conflict("%s is running, and its agent cannot start it again; end the run instead", t.ID)
	}
	if err := x.overrideAsAgent(); err != nil {
		return err
	}
	if !t.Expires.IsZero() && !x.f.Now.Before(t.Expires) {
		return Conflict("%s expired at %s", t.ID, stamp(t.Expires)).WithRemedy(Remedy{Means: WithLaterExpiry})
	}
	x.decide(Todo)
	x.redeliver()
	if x.e.Actor.Person {
		x.rewind()
	}
	x.comment(KindReopen, x.e.Text)
	// The brake has held back a run, which a time in the past would not bring.
	if _, due := x.Task.Due(); t.Braked() && !due && t.Former != nil {
		x.Task.Marks.Again = true
	}
	if t.When.Recurring() && x.e.Text != "" && t.Marks.Status != Backlog {
		x.Task.Marks.Again = true
	}
	return nil
}
