package board

import (
	"taskboard/store"
	"taskboard/store/task"
)

// Apply is the one way in which an event reaches a task, for callers, the scanner
// and import alike. task.Step says what the event does; Apply stores that, puts it in
// the outbox and the feed, and carries out its effects. After an error the
// transaction must not be committed.
func (tx *Tx) Apply(t task.Task, e task.Event) (task.Change, error) {
	e = tx.masked(e)
	rule, _ := e.Action.Rule()
	if rule.NeedsPolicy && tx.PolicyFault != nil {
		return task.Change{}, task.Conflict("nothing is claimed or approved until the policy is mended: %v", tx.PolicyFault)
	}
	if rule.Claims {
		e.Token = store.NewID("k")
	}
	act, err := tx.followUpOf(t)
	if err != nil {
		return task.Change{}, err
	}
	e.Acted = act.Marks.Begun()
	if t.Type == task.Approval && len(t.BlockedBy) > 0 && (e.Action == task.ActionTick || e.Action == task.ActionApprove) {
		e.Grounds, err = tx.groundsOf(t)
		if err != nil {
			return task.Change{}, err
		}
	}
	if tx.Arbitrated {
		return tx.arbitrated(t, e, rule)
	}
	return tx.local(t, e, rule)
}

// local is the part of Apply that this clone decides alone.
func (tx *Tx) local(t task.Task, e task.Event, rule task.Rule) (change task.Change, err error) {
	won := true
	if rule.Claims {
		won, err = tx.Claim(t.ID, e)
		if err != nil {
			return change, err
		}
	}
	overdue := !t.Wake().IsZero() && !t.Wake().After(tx.Facts.Now)
	if overdue && e.Action != task.ActionTick && !rule.Clerical {
		ticked, err := tx.Apply(t, task.Event{Action: task.ActionTick, Actor: task.System()})
		if err != nil {
			return change, err
		}
		t = ticked.Task
	}
	change, err = task.Step(t, e, tx.Facts)
	if err != nil {
		return change, err
	}
	if !won {
		return change, task.Conflict("cannot claim %s: it is not free", t.ID).WithRemedy(t.Remedy(task.ByAskingWhy, "says why"))
	}
	change, err = tx.keep(t, change, e.Actor)
	if err != nil {
		return change, err
	}
	for _, effect := range change.Effects {
		if err := tx.carryOut(effect, change.Task, e.Actor); err != nil {
			return change, err
		}
	}
	return change, nil
}

// keep stores a change to a task that was `was`, for the database, git, the arbiter and the feed.
func (tx *Tx) keep(was task.Task, c task.Change, actor task.Actor) (task.Change, error) {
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
	moved := c.Task.Marks != was.Marks || c.Task.Claim.Expires != was.Claim.Expires
	if moved {
		if err := tx.OweArbiter(was.ID); err != nil {
			return c, err
		}
	}
	if c.Task.Marks != was.Marks || len(entry.Patch.Comments) > 0 || entry.Run != nil {
		return c, tx.commit(entry, was, c.Task)
	}
	// A poll that finds nothing is no event.
	if moved || len(c.Runs) > 0 || c.Task.Woken != was.Woken || c.Task.Trouble.Kind != was.Trouble.Kind {
		err = tx.publish(entry, was, c.Task)
	}
	return c, err
}

// commit puts a change of a task in the outbox, and in the feed.
func (tx *Tx) commit(entry store.Entry, was, t task.Task) error {
	if err := tx.Enqueue(entry); err != nil {
		return err
	}
	return tx.publish(entry, was, t)
}

// publish puts it in the feed alone.
func (tx *Tx) publish(entry store.Entry, was, t task.Task) error {
	event := store.EventOf(entry.Action, was, t)
	event.Actor = entry.Actor.Name
	if entry.Actor != task.System() {
		event.Actor = tx.masker().Mask(event.Actor)
	}
	if entry.Run != nil {
		event.Run = entry.Run.ID
	}
	return tx.Publish(event)
}

// applyTo is Apply for a task as it is stored now.
func (tx *Tx) applyTo(id task.ID, e task.Event) error {
	t, err := tx.Find(id)
	if err != nil {
		return err
	}
	_, err = tx.Apply(t, e)
	return err
}
