package task

// Imported is the reason of a task that was open on the board it came from, and rests in backlog here.
const Imported = "imported, and held until a person releases it"

// withheld refuses an agent a task that only a person can release. It is nil for any other.
func (t Task) withheld() error {
	switch {
	case t.stopped():
		return Conflict("%s was stopped by a brake, and only a person can release it", t.ID)
	case t.Marks.Status == Backlog && t.Reason == Imported:
		return Conflict("%s was imported, and only a person can release it", t.ID)
	}
	return nil
}

// GuardStatus refuses a change of status that only a person may make.
func GuardStatus(t Task, to Status, people []string) error {
	withdrawn := to == Canceled && t.Type == Approval
	switch {
	case t.Marks.Status == InReview && !withdrawn:
		return Conflict("%s is under review, and only a person can decide on it", t.ID)
	case t.hasFollowUp():
		return t.followedUp()
	case t.withheld() != nil:
		return t.withheld()
	case to == Todo && t.IsFollowUp() && !t.Marks.Spent.IsZero():
		return Conflict("%s has had the one run that was approved; ask for a new approval", t.ID)
	case t.ForPerson(people) && (to == Done || to == InProgress):
		return Conflict("%s waits for a person; an agent cannot answer for them", t.ID)
	case t.RequireApproval && to == Done:
		return Conflict("%s requires approval", t.ID).WithRemedy(t.Remedy(ByFinishing, "hands it in, and a person approves it"))
	}
	return nil
}

// GuardSpec refuses a change of definition that only a person may make.
func GuardSpec(t Task, to Spec, people []string) error {
	switch {
	case len(t.Diff(to)) == 0:
	case t.Marks.Status == InReview:
		return Conflict("%s is under review, and an agent cannot change it; comment on it, or cancel the request and make a new one", t.ID)
	case t.stopped() && to.When != t.When:
		return t.withheld()
	case to.MaxAttempts > t.MaxAttempts && !t.Marks.Spent.IsZero():
		return Conflict("%s has been started, and an agent cannot raise its max_attempts; ask a person", t.ID)
	case t.RequireApproval && !to.RequireApproval:
		return Conflict("an agent cannot drop require_approval from %s; ask a person", t.ID)
	case t.Verify != "" && (to.Verify != t.Verify || to.Acceptance != t.Acceptance):
		return Conflict("%s is checked by verify %s, and an agent cannot change that or its acceptance criteria; ask a person", t.ID, t.Verify)
	case t.WorkIn != "" && (to.WorkIn != t.WorkIn || to.Type != t.Type):
		return Conflict("%s must pass the tests of %s, and an agent cannot change its work_in or its type; ask a person", t.ID, t.WorkIn)
	case t.Marks.Work.Approved && len(t.Rewording(to)) > 0:
		return Conflict("%s waits to land as it was approved, and an agent cannot change it; comment on it", t.ID)
	case t.ForPerson(people) && !to.ForPerson(people), t.Type == Approval && to.Type != Approval:
		return Conflict("%s waits for a person, and an agent cannot take it from them", t.ID)
	case t.IsFollowUp() && len(t.Rewording(to)) > 0:
		return Conflict("%s holds a request as it was approved, and an agent cannot change it; ask for a new approval", t.ID)
	}
	return guardPlan(t, to)
}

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
	if to != Canceled && !x.e.Actor.Person {
		if err := x.override(); err != nil {
			return err
		}
	}
	x.comment(kind, x.e.Text)
	if t.Marks.Status == to && to != Blocked {
		return nil
	}
	x.decide(to)
	if to == Blocked {
		x.Task.Reason = OneLine(x.e.Text, 500)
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
	if !x.e.Actor.Person {
		if t.Running && t.LastHolder() == x.e.Actor.Name {
			return Conflict("%s is running, and its agent cannot start it again; end the run instead", t.ID)
		}
		if err := x.override(); err != nil {
			return err
		}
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

func (x *transition) review() error {
	t, e := x.Task, x.e
	switch {
	case !e.Actor.Person:
		return Conflict("only a person can %s %s, and %s is an agent", e.Action, t.ID, e.Actor.Name)
	case t.Marks.Status != InReview && (e.Action != ActionReject || !t.hasFollowUp()):
		return Conflict("%s is not under review: it is %s", t.ID, t.Status())
	case t.Fault != "":
		return Conflict("cannot %s %s: %s", e.Action, t.ID, t.unavailable(x.f))
	case e.Action == ActionApprove && t.OpenBlockers > 0:
		return Conflict("cannot approve %s: %s", t.ID, t.blockedBy())
	case e.Action == ActionReject && e.Text == "" && t.Type != Approval:
		return Invalid("rejecting %s sends it back to its agent, which needs to know what is wrong", t.ID).WithRemedy(Remedy{Means: WithMessage})
	case e.Acted && e.Action == ActionApprove:
		return t.followedUp()
	case t.hasFollowUp() && e.Acted:
		return x.mayMove(Canceled)
	}

	switch {
	case e.Action == ActionApprove && e.Grounds.changed():
		x.askAnew()
		x.Refused = Conflict("the results that %s rests on have changed since it was asked; read it again before you decide", t.ID)
	case e.Action == ActionApprove && t.Marks.HasWork():
		x.adopt(t.allowed(), "")
		x.comment(KindApproval, trimJoin("Approved.", e.Text))
	case e.Action == ActionApprove:
		x.decide(Done)
		x.comment(KindApproval, trimJoin("Approved.", e.Text))
		if t.InRepo() {
			x.remark("%s approved it with no change to land in %s.", e.Actor.Name, t.WorkIn)
		}
		x.approved(trimJoin("was approved by "+e.Actor.Name, e.Text))
	case t.Type == Approval:
		x.decide(Canceled)
		x.comment(KindRejection, trimJoin("Rejected.", e.Text))
		x.verdict(trimJoin("was rejected by "+e.Actor.Name, e.Text))
	default:
		x.decide(Todo)
		x.comment(KindRejection, e.Text)
	}
	if t.When.Recurring() && x.Task.Marks.Status.Closed() {
		x.Task.Marks.Status = Todo
	}
	return nil
}
