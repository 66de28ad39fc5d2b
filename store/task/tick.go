package task

import "time"

// Wake gives the time at which Tick next changes the task, or the zero time.
// Approvals that fall due are not counted: they are found among the ready tasks.
func (t Task) Wake() time.Time {
	switch {
	case t.Archived || t.Marks.Status.Closed() || t.Marks.HasWork():
		return time.Time{}
	case t.held():
		return t.Claim.Expires
	}
	return t.Deadline()
}

// tick lets time act on the task.
func (x *transition) tick() {
	x.expireLease()
	x.expire()
	turn, w := Ready(x.Task, x.f)
	if w == nil && x.Task.AwaitsDeadline() {
		x.countDown()
	}
	switch {
	case x.Task.Type != Approval:
	case w == nil:
		x.spend(turn)
		x.ask()
	case x.Task.Marks.Status == InReview && x.e.Grounds.changed():
		x.askAnew()
	}
}

// expireLease frees a task whose lease has run out. The claim is kept, so that its holder can still finish.
func (x *transition) expireLease() {
	t, wake := x.Task, x.Task.Wake()
	if !t.held() || wake.IsZero() || wake.After(x.f.Now) {
		return
	}
	x.Action = actionExpire
	x.advance(Todo)
	x.Task.Marks.Again, x.Task.Claim = true, t.Claim
}

// expire cancels a task that is past its deadline.
func (x *transition) expire() {
	t := x.Task
	if t.held() || t.Wake().IsZero() || !t.expired(x.f) {
		return
	}
	x.Action = actionExpire
	x.decide(Canceled)
	x.Task.Marks.Round = t.Marks.Round + 1 // it is no refusal: an approval given in time elsewhere stands
	x.remark("Canceled: it expired at %s.", stamp(t.Deadline()))
	x.verdict("expired unanswered")
	x.Task.Trouble = t.expiry()
}

// Deadline is when the task expires, by `expires` or by `expires_after`. It is zero if it does not, or not yet.
func (t Task) Deadline() time.Time {
	counted := t.Marks.Deadline
	if t.ExpiresAfter == 0 || counted.IsZero() || !t.Expires.IsZero() && t.Expires.Before(counted) {
		return t.Expires
	}
	return counted
}

// AwaitsDeadline reports whether the task's time begins to run once it is ready.
func (t Task) AwaitsDeadline() bool {
	return t.ExpiresAfter > 0 && t.Marks.Deadline.IsZero() && !t.When.Recurring()
}

func (t Task) expired(f Facts) bool { return !t.Deadline().IsZero() && !f.Now.Before(t.Deadline()) }

// countDown fixes the deadline. It is kept in the marks, which never conflict, because each clone may do this at its own time.
func (x *transition) countDown() {
	x.Action = actionReady
	x.advance(Todo)
	x.Task.Marks.Deadline = x.f.Now.Add(x.Task.ExpiresAfter)
}

// expiry is the entry of a task that has just expired. For a recurring one that is its planned end.
func (t Task) expiry() Attention {
	if t.When.Recurring() && t.Marks.Status == Todo {
		return Attention{}
	}
	what := "undone"
	if t.Marks.Status == InReview {
		what = "unanswered"
	}
	remedy := "give it a later `expires` and reopen it"
	if !t.Deadline().Equal(t.Expires) {
		remedy = "reopen it or its plan"
	}
	return Attention{Kind: NeedsRenewal, Message: "it expired " + what + " at " + stamp(t.Deadline()) + " and was canceled; " + remedy + ", or comment on it to dismiss this"}
}
