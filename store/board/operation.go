package board

import (
	"cmp"
	"errors"
	"strings"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Operation is one transaction on a caller's behalf.
type Operation struct {
	tx      *Tx
	caller  Caller
	actor   task.Actor
	checked Checked
	// CanWork, if set, refuses the claim of a task whose repository this clone cannot work in.
	CanWork func(task.Task) error
	Result
}

// Checked is what has been checked for an operation, under no lock.
type Checked struct {
	// Result is what a `verify` tool has accepted.
	Result Check
	// Tested is the check of the work in the repository Repo.
	Tested task.Tested
	Repo   string
}

// Result is what an operation has done.
type Result struct {
	Task task.Task
	// Warnings are things that the caller would want to know.
	Warnings []string
	// Refused is the caller's error although the transaction is to be stored.
	Refused error
	// Check is what finishing the task calls for.
	Check Check
	// HandedIn says that the operation has left work to land.
	HandedIn bool
	// Approved says that a request or reviewed work has been approved.
	Approved bool
	// Stopping is the run that the operation has taken its task from.
	Stopping task.RunID
}

// Operate begins an operation.
func (tx *Tx) Operate(c Caller, actor task.Actor, checked Checked) *Operation {
	return &Operation{tx: tx, caller: c, actor: actor, checked: checked}
}

// Do makes an event happen to the task that ref names. The event's actor is the caller.
func (op *Operation) Do(ref string, e task.Event) error {
	t, err := op.tx.Get(ref)
	if err != nil {
		return err
	}
	return op.request(t, e)
}

// ClaimNext claims the best ready task that the filter picks and that is the caller's or nobody's.
func (op *Operation) ClaimNext(f store.Filter, e task.Event) error {
	if err := op.tx.beginDue(); err != nil {
		return err
	}
	e.Action = task.ActionClaim
	for f = Claimable(f, op.actor); ; f.Offset++ {
		t, err := op.tx.FirstReady(f, op.tx.Facts)
		if err != nil {
			return err
		}
		if t.ID == "" {
			return task.NotFound("nothing to claim: no ready task is unassigned or assigned to %s", op.actor.Name)
		}
		err = op.tx.Attempt(func() error { return op.request(t, e) })
		if !errors.Is(err, task.ErrConflict) || op.tx.PolicyFault != nil {
			return err
		}
	}
}

// Archive moves the files of those of the tasks that are still closed, and not in the archive, to the rows' paths, and returns them.
func (op *Operation) Archive(rows []store.Row) (moved []store.Row, err error) {
	for _, row := range rows {
		t, err := op.tx.Find(row.ID)
		if err != nil {
			return nil, err
		}
		if !t.Marks.Status.Closed() || strings.HasPrefix(t.Path, config.ArchiveFolder) {
			continue
		}
		moved = append(moved, row)
		if err := op.tx.commit(store.Entry{Task: t.ID, Actor: op.actor, Action: "archive", Title: t.Title, Path: row.Path}, t, t); err != nil {
			return nil, err
		}
	}
	return moved, nil
}

// request completes a caller's event, applies it, and notes what the caller is to be told.
func (op *Operation) request(t task.Task, e task.Event) error {
	e.Actor, e.Text = op.actor, strings.TrimRight(e.Text, " \t\r\n")
	if e.Token == "" && t.ID == op.caller.Task {
		e.Token = op.caller.Token
	}
	if t.Seen.Status == "" {
		return task.Invalid("%s has never been read: %s", t.ID, t.Fault)
	}
	if (e.Action == task.ActionComment || e.Action == task.ActionInterrupt) && e.Text == "" {
		return task.Invalid("a comment needs text").WithRemedy(task.Remedy{Means: task.WithMessage})
	}
	e, err := op.gate(t, e)
	if err != nil {
		return err
	}
	change, err := op.tx.Apply(t, e)
	op.Task, op.Refused = change.Task, change.Refused
	op.Approved = e.Action == task.ActionApprove && change.Refused == nil
	op.HandedIn = e.Action == task.ActionDone && change.Task.Marks.WaitsToLand() && !t.Marks.WaitsToLand()
	if change.Task.Braked() && !t.Braked() {
		op.Warnings = append(op.Warnings, change.Task.Reason+restsInBacklog)
	}
	if rule, _ := e.Action.Rule(); rule.Decides && op.tx.OutOfReach {
		op.Warnings = append(op.Warnings, keptForLater)
	}
	if err == nil {
		op.Stopping = cmp.Or(op.Stopping, op.displaced(t, change.Task))
	}
	if err == nil && e.Action == task.ActionReopen {
		err = op.checkBlockers(change.Task)
	}
	return err
}

// gate gives an event what the brake and `verify` need to know, and keeps an agent's --force from passing a person.
func (op *Operation) gate(t task.Task, e task.Event) (_ task.Event, err error) {
	if err := op.gatePlans(t, e.Action); err != nil {
		return e, err
	}
	if e.Action != task.ActionComment && e.Action != task.ActionTouch {
		e.Afresh, err = op.afresh()
		if err != nil {
			return e, err
		}
	}
	if e.Action == task.ActionClaim && t.InRepo() && op.CanWork != nil {
		return e, op.CanWork(t)
	}
	if e.Action != task.ActionDone {
		return e, nil
	}
	if t.WorkIn == op.checked.Repo {
		e.Tested = op.checked.Tested
	}
	if e.Force && !op.actor.Person {
		if err := op.tx.GuardBlockers(t, nil, op.tx.Facts.People); err != nil {
			return e, err
		}
	}
	if t.Verify != "" {
		op.Check, err = op.checkOf(t, e.Text)
		e.Verified = op.Check.same(op.checked.Result)
	}
	return e, err
}

// displaced gives the run that a change takes its task from, or "". A run cannot wait for its own end.
func (op *Operation) displaced(was, now task.Task) task.RunID {
	if was.Running && was.Marks.Run != op.caller.Run && now.TakenFrom(was.Marks) {
		return was.Marks.Run
	}
	return ""
}
