package board

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
)

// Outcome is the result of an operation that has been stored.
type Outcome struct {
	Task task.Task
	// Pending is why the change is not in git yet, if it is not. The next write or tick commits it.
	Pending error
	// Warnings are things that the caller would want to know.
	Warnings []string
}

// operation is one transaction on a caller's behalf.
type operation struct {
	*gitsync.Tx
	ctx    context.Context
	board  *Board
	caller Caller
	actor  task.Actor
	Outcome
	// refused is the caller's error although the transaction is stored.
	refused error
	// check is what finishing the task calls for, and passed what its tool has accepted.
	check, passed Check
	// stopping is the run that the operation has taken its task from.
	stopping task.RunID
}

// operate imports, runs the work of an action and writes back.
func (b *Board) operate(ctx context.Context, c Caller, action task.Action, work func(*operation) error) (Outcome, error) {
	actor, err := identify(ctx, b.Repo, c)
	if err != nil {
		return Outcome{}, err
	}
	// What Look imports stays imported even if work is refused.
	v, err := b.Look(ctx)
	if err == nil && action == task.Take {
		err = b.Arbitrate(ctx, v)
	}
	if err != nil {
		return Outcome{}, err
	}
	op := &operation{ctx: ctx, board: b, caller: c}
	err = op.write(func(tx *gitsync.Tx) error {
		op.Tx, op.actor = tx, actor(tx.Policy)
		err := b.Writable(tx, func() error { return work(op) })
		if err != nil || op.Task.ID == "" {
			return err
		}
		// The caller is told the state after time has acted: a new approval is in_review.
		if err := tx.Tick(); err != nil {
			return err
		}
		op.Task, err = tx.Find(op.Task.ID)
		proc.Step("operation.applied")
		return err
	})
	if err != nil {
		return Outcome{}, err
	}
	if op.Pending = b.Settle(ctx); op.Pending != nil && op.Task.ID != "" {
		// What is left may be other tasks' changes.
		if own, err := b.Store.Read().Pending(op.Task.ID); err == nil && len(own) == 0 {
			op.Pending = nil
		}
	}
	op.awaitStop()
	return op.Outcome, op.refused
}

// Settle passes on what the outbox holds. Its error says why something is still pending.
func (b *Board) Settle(ctx context.Context) error {
	// An interrupt must not cut a landing short: finishing takes less time than recovering.
	ctx = context.WithoutCancel(ctx)
	_ = b.tellArbiter(ctx) // the next claim or tick tries again, and says what is wrong
	return b.Flush(ctx)
}

// Apply is the one way in which an event reaches a task, for callers and the scanner alike.
func (b *Board) Apply(ctx context.Context, tx *gitsync.Tx, t task.Task, e task.Event) (task.Change, error) {
	e = b.masked(e)
	switch e.Action {
	case task.Take, task.Dispatch, task.Poll, task.Approve:
		if tx.Unsound != nil {
			return task.Change{}, task.Conflict("nothing is claimed or approved until the policy is mended: %v", tx.Unsound)
		}
	}
	if e.Action == task.Take || e.Action == task.Dispatch {
		e.Token = store.NewID("k")
	}
	pulled := t.Claim.Lease > 0
	switch {
	case !tx.Arbitrated:
	case e.Action == task.Take, e.Action == task.Dispatch, e.Action == task.Renew && pulled:
		return b.arbitratedClaim(ctx, tx, t, e)
	case e.Action == task.Finish && pulled:
		e.Elsewhere, _ = b.Ahead(ctx, tx.Policy, t) // work is finished also when the arbiter cannot be reached
	}
	return tx.Apply(t, e)
}

func (op *operation) apply(t task.Task, e task.Event) error {
	e.Actor, e.Text = op.actor, strings.TrimRight(e.Text, " \t\r\n")
	if e.Token == "" && t.ID == op.caller.Task {
		e.Token = op.caller.Token
	}
	if t.Seen.Status == "" {
		return task.Invalid("%s has never been read: %s", t.ID, t.Fault)
	}
	if e.Action == task.Say && e.Text == "" {
		return task.Invalid("a comment needs text").Mended(task.Remedy{Means: task.WithMessage})
	}
	e, err := op.gate(t, e)
	if err != nil {
		return err
	}
	change, err := op.board.Apply(op.ctx, op.Tx, t, e)
	op.Task, op.refused = change.Task, change.Refused
	if change.Task.Braked() && !t.Braked() {
		op.Warnings = append(op.Warnings, change.Task.Reason+restsInBacklog)
	}
	if err == nil {
		op.stopping = cmp.Or(op.stopping, op.displaced(t, change.Task))
	}
	if err == nil && e.Action == task.Reopen {
		err = op.checkBlockers(change.Task)
	}
	return err
}

// gate gives an event what the brake and `verify` need to know, and keeps an agent's --force from passing a person.
func (op *operation) gate(t task.Task, e task.Event) (_ task.Event, err error) {
	if e.Action != task.Say && e.Action != task.Touch {
		if e.Afresh, err = op.afresh(); err != nil {
			return e, err
		}
	}
	if e.Action != task.Finish {
		return e, nil
	}
	if e.Force && !op.actor.Person {
		if err := op.GuardBlockers(t, nil, op.Facts.People); err != nil {
			return e, err
		}
	}
	if t.Verify != "" {
		op.check, err = op.checkOf(t, e.Text)
		e.Verified = op.check.same(op.passed)
	}
	return e, err
}

// Do makes an event happen to the task that ref names. The event's actor is the caller.
func (b *Board) Do(ctx context.Context, c Caller, ref string, e task.Event) (Outcome, error) {
	return b.operate(ctx, c, e.Action, func(op *operation) error {
		t, err := op.Get(ref)
		if err != nil {
			return err
		}
		return op.apply(t, e)
	})
}

// ClaimNext claims the best ready task that the filter picks and that is the caller's or nobody's.
func (b *Board) ClaimNext(ctx context.Context, c Caller, f store.Filter, e task.Event) (Outcome, error) {
	e.Action = task.Take
	return b.operate(ctx, c, e.Action, func(op *operation) error {
		f = Claimable(f, op.actor)
		for ; ; f.Offset++ {
			t, err := op.FirstReady(f, op.Facts)
			if err != nil {
				return err
			}
			if t.ID == "" {
				return task.NotFound("nothing to claim: no ready task is unassigned or assigned to %s", op.actor.Name)
			}
			if err := op.Attempt(func() error { return op.apply(t, e) }); !errors.Is(err, task.ErrConflict) || op.Unsound != nil {
				return err
			}
		}
	})
}
