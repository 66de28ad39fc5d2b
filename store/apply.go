package store

import (
	"fmt"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// claimSQL is the claim: one statement that checks status, lease, occurrence,
// blockers and overlap together. ?5 waives the occurrence, for a run outside
// the schedule. task.Ready is the same rule with reasons and calendars.
const claimSQL = `UPDATE tasks SET state = 'in_progress', holder = ?2, token = ?3
	WHERE id = ?1 AND NOT archived AND NOT faulty
	AND (state = 'todo' AND (?5 OR due <= ?4) OR state = 'in_progress' AND lease_until <= ?4)
	AND (` + openBlockers + `) = 0
	AND NOT EXISTS (SELECT 1 FROM runs WHERE task = ?1 AND outcome = 'running' AND mine)`

func (tx *Tx) claim(id task.ID, e task.Event) (won bool, err error) {
	n, err := tx.count(claimSQL, id, e.Actor.Name, e.Token, tx.Facts.Now.Unix(), e.Force && e.Action == task.Dispatch)
	return n == 1, err
}

// Apply steps the task through an event, stores the result and puts it in the
// outbox. After an error the transaction must not be committed.
func (tx *Tx) Apply(t task.Task, e task.Event) (task.Change, error) {
	won := true
	if e.Action == task.Take || e.Action == task.Dispatch {
		var err error
		if won, err = tx.claim(t.ID, e); err != nil {
			return task.Change{}, err
		}
	}
	if wake := t.Wake(); e.Action != task.Tick && !wake.IsZero() && !wake.After(tx.Facts.Now) {
		ticked, err := tx.Apply(t, task.Event{Action: task.Tick, Actor: task.System()})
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
		return change, task.Conflict("cannot claim %s: it is not free", t.ID).Mended(t.Remedy(task.ByAskingWhy, "says why"))
	}
	return tx.Record(t, change, e.Actor)
}

// Record stores a change to a task that was `was`, with all that follows from
// it, and puts what git should hold of it in the outbox.
func (tx *Tx) Record(was task.Task, c task.Change, actor task.Actor) (task.Change, error) {
	entry := Entry{Task: was.ID, Actor: actor, Action: c.Action, Title: c.Task.Title}
	for i, run := range c.Runs {
		if run.ID == "" {
			c.Runs[i].ID = task.RunID(NewID("r"))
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
	if entry.Patch.Comments, err = tx.addComments(c.Task, c.Comments); err != nil {
		return c, err
	}
	if c.Task, err = tx.Save(was, c.Task); err != nil {
		return c, err
	}
	if c.Task.Marks != was.Marks {
		entry.Patch.Marks, entry.Patch.Reason = c.Task.Marks, c.Task.Reason
	}
	if c.Task.Marks != was.Marks || c.Task.Claim.Expires != was.Claim.Expires {
		if err := tx.exec("INSERT OR IGNORE INTO untold SELECT ? WHERE ?", was.ID, tx.Arbitrated); err != nil {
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

// followUp creates the one task that an approval stands for. All of it comes
// from the approval, so clones that both create it create the same file.
func (tx *Tx) followUp(approval task.Task, actor task.Actor) error {
	id := task.FollowUp(approval.ID)
	if existing, err := tx.Find(id); err != nil || existing.ID != "" {
		return err
	}
	spec := task.Defaults().With(approval.Spec, "title", "body", "acceptance", "priority", "labels", "expires", "timeout", "verify", "created")
	spec = spec.With(approval.Spec, "onlyWhenMarketOpen", "market")
	spec.Assignee, spec.Parent, spec.BlockedBy = approval.Then, approval.ID, []task.ID{approval.ID}
	_, err := tx.Create(taskfile.File{ID: id, Spec: spec, Status: task.Todo}, "create", actor)
	return err
}

// tell leaves an approval's verdict on the task that asked for it, and on those that wait for it.
func (tx *Tx) tell(approval task.Task, verdict string, actor task.Actor) error {
	askers, err := tx.tasks("WHERE NOT archived AND id != ?3 AND id IN (SELECT ?1 UNION SELECT task FROM edges WHERE blocker = ?2)",
		approval.Parent, approval.ID, task.FollowUp(approval.ID))
	for _, asker := range askers {
		c := task.Comment{ID: "c-" + task.Digest(string(approval.ID), approval.Marks.String()), Author: actor.Name, At: tx.Facts.Now, Kind: task.KindBoard, Text: verdict}
		if _, err := tx.Record(asker, task.Change{Task: asker, Action: task.Say, Comments: []task.Comment{c}}, actor); err != nil {
			return err
		}
	}
	return err
}

// Create stores a new task, which counts from now on, and puts its file in the outbox.
func (tx *Tx) Create(file taskfile.File, action task.Action, actor task.Actor) (task.Task, error) {
	file.Marks = task.Marks{Status: file.Status}
	t := task.Task{ID: file.ID, Path: taskfile.Name(file.Spec.Title, file.ID)}.Redefine(file.Spec, tx.Facts.Now)
	t, _ = task.Read(t, task.Filed{Status: file.Status, Marks: file.Marks, Reason: file.Reason}, tx.Facts)
	t, err := tx.Save(task.Task{}, t)
	if err != nil {
		return t, err
	}
	if file.Comments, err = tx.addComments(t, file.Comments); err != nil {
		return t, err
	}
	if err := checkBody(t); err != nil {
		return t, err
	}
	data := taskfile.Render(file)
	if len(data) > taskfile.MaxSize {
		return t, task.Invalid("the file of %s would be larger than 1 MiB; keep long text in a file of its own, and name that", t.ID)
	}
	return t, tx.Enqueue(Entry{Task: t.ID, Actor: actor, Action: action, Title: t.Title, Path: t.Path, Create: data})
}

// Update gives a task a new definition, which counts from now on, and puts the changed keys in the outbox.
func (tx *Tx) Update(t task.Task, spec task.Spec, actor task.Actor) (task.Task, error) {
	keys := t.Diff(spec)
	if len(keys) == 0 {
		return t, nil
	}
	entry := Entry{Task: t.ID, Actor: actor, Action: "update", Title: spec.Title, Before: task.Spec{}.With(t.Spec, keys...)}
	entry.Patch.Keys, entry.Patch.Spec = keys, task.Spec{}.With(spec, keys...)
	was := t
	t, err := tx.Save(was, was.Redefine(spec, tx.Facts.Now).Rescheduled(was.When, tx.Facts.Now))
	if err != nil {
		return t, err
	}
	if t.Marks != was.Marks {
		entry.Patch.Marks, entry.Patch.Reason = t.Marks, t.Reason
	}
	if len(t.Body) > len(entry.Before.Body) {
		if err := checkBody(t); err != nil {
			return t, err
		}
	}
	return t, tx.Enqueue(entry)
}

const overdue = `WHERE n IN (SELECT n FROM tasks WHERE wake <= ?1
	UNION ALL SELECT n FROM tasks WHERE lane = '` + laneApproval + `' AND lane != '' AND due <= ?1 AND open = 0) ORDER BY id`

// Overdue reports whether Tick would change anything.
func (r Reader) Overdue(f task.Facts) (bool, error) {
	tasks, err := r.tasks(overdue, f.Now.Unix())
	for _, t := range tasks {
		if c, _ := task.Step(t, task.Event{Action: task.Tick}, f); c.Task.Marks != t.Marks {
			return true, nil
		}
	}
	return false, err
}

// Tick lets time act on every task that is waiting for it.
func (tx *Tx) Tick() error {
	tasks, err := tx.tasks(overdue, tx.Facts.Now.Unix())
	for _, listed := range tasks {
		// An earlier tick may have told this task something.
		t, err := tx.Find(listed.ID)
		if err == nil {
			_, err = tx.Apply(t, task.Event{Action: task.Tick, Actor: task.System()})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", listed.ID, err)
		}
	}
	return err
}

// Untold reads the tasks whose marks the arbiter has yet to hear.
func (r Reader) Untold() ([]task.Task, error) {
	return r.tasks("WHERE id IN (SELECT task FROM untold) ORDER BY id")
}

// Told notes that the arbiter knows t as given, unless t has changed since.
func (tx *Tx) Told(t task.Task) error {
	now, err := tx.Find(t.ID)
	if err != nil || now.Marks != t.Marks || now.Claim.Expires != t.Claim.Expires {
		return err
	}
	_, err = tx.tx.Exec("DELETE FROM untold WHERE task = ?", t.ID)
	return err
}
