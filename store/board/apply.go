package board

import (
	"taskboard/store"
	"taskboard/store/task"
)

// Apply is the one way in which an event reaches a task, for callers and the scanner alike.
func (tx *Tx) Apply(t task.Task, e task.Event) (task.Change, error) {
	e = tx.masked(e)
	switch e.Action {
	case task.ActionClaim, task.ActionStart, task.ActionPoll, task.ActionApprove:
		if tx.PolicyFault != nil {
			return task.Change{}, task.Conflict("nothing is claimed or approved until the policy is mended: %v", tx.PolicyFault)
		}
	}
	if e.Action == task.ActionClaim || e.Action == task.ActionStart {
		e.Token = store.NewID("k")
	}
	if tx.Arbitrated {
		return tx.arbitrated(t, e)
	}
	return tx.Step(t, e)
}

// Step steps the task through an event, stores the result and puts it in the
// outbox. After an error the transaction must not be committed.
func (tx *Tx) Step(t task.Task, e task.Event) (task.Change, error) {
	won := true
	if e.Action == task.ActionClaim || e.Action == task.ActionStart {
		var err error
		won, err = tx.Claim(t.ID, e)
		if err != nil {
			return task.Change{}, err
		}
	}
	if wake := t.Wake(); e.Action != task.ActionTick && !wake.IsZero() && !wake.After(tx.Facts.Now) {
		ticked, err := tx.Step(t, task.Event{Action: task.ActionTick, Actor: task.System()})
		if err != nil {
			return task.Change{}, err
		}
		t = ticked.Task
	}
	change, err := task.Step(t, e, tx.Facts)
	if err != nil {
		return change, err
	}
	if !won {
		return change, task.Conflict("cannot claim %s: it is not free", t.ID).WithRemedy(t.Remedy(task.ByAskingWhy, "says why"))
	}
	return tx.Record(t, change, e.Actor)
}

// Record stores a change to a task that was `was`, with all that follows from
// it, and puts what git should hold of it in the outbox.
func (tx *Tx) Record(was task.Task, c task.Change, actor task.Actor) (task.Change, error) {
	entry := store.Entry{Task: was.ID, Actor: actor, Action: c.Action, Title: c.Task.Title}
	for i, run := range c.Runs {
		if run.ID == "" {
			c.Runs[i].ID = task.RunID(store.NewID("r"))
		} else {
			entry.Run = &run
		}
		if err := tx.SaveRun(c.Runs[i]); err != nil {
			return c, err
		}
	}
	if entry.Run != nil {
		c.Task.Running = entry.Run.Outcome == task.Running
	}

	var err error
	entry.Patch.Comments, err = tx.AddComments(c.Task, c.Comments)
	if err != nil {
		return c, err
	}
	c.Task, err = tx.Save(was, c.Task)
	if err != nil {
		return c, err
	}
	if c.Task.Marks != was.Marks {
		entry.Patch.Marks, entry.Patch.Reason = c.Task.Marks, c.Task.Reason
	}
	if c.Task.Marks != was.Marks || c.Task.Claim.Expires != was.Claim.Expires {
		if err := tx.OweArbiter(was.ID); err != nil {
			return c, err
		}
	}
	if c.Task.Marks != was.Marks || len(entry.Patch.Comments) > 0 || entry.Run != nil {
		if err := tx.Enqueue(entry); err != nil {
			return c, err
		}
	}
	if c.Task.Satisfies() && !was.Satisfies() && c.Task.NeedsPerson(tx.Facts.People) {
		if err := tx.attended(was.ID); err != nil {
			return c, err
		}
	}
	if c.Approved {
		if err := tx.followUp(c.Task, actor); err != nil {
			return c, err
		}
	}
	if c.Verdict != "" {
		err = tx.tell(c.Task, c.Verdict, actor)
	}
	return c, err
}

// masked returns the event with no secret in its words.
func (tx *Tx) masked(e task.Event) task.Event {
	if e.Text == "" && e.Run.Detail == "" && len(e.Denied) == 0 {
		return e
	}
	m := tx.Masker()
	e.Text, e.Run.Detail, e.Denied = m.Mask(e.Text), m.Mask(e.Run.Detail), m.MaskAll(e.Denied)
	return e
}

// maskProse takes the secrets out of the free text that an edit sets.
func (tx *Tx) maskProse(set map[task.Key]string) {
	m := tx.Masker()
	for _, key := range []task.Key{"title", "body", "acceptance", "labels"} {
		if text, given := set[key]; given {
			set[key] = m.Mask(text)
		}
	}
}
