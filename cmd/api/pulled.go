package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store/board"
	"taskboard/store/task"
)

// canWork refuses, before anything is spent, a task whose repository this clone does not have.
func (b *Board) canWork(t task.Task) error {
	local, err := b.clone.Local()
	if _, known := local.Repos[t.WorkIn]; err != nil || known {
		return err
	}
	return task.Conflict("cannot claim %s: this clone has no repository %s, until a person adds it", t.ID, t.WorkIn)
}

// repoOf opens the repository of pulled work.
func (b *Board) repoOf(ctx context.Context, t task.Task) (*run.Repo, run.Limits, error) {
	v, err := b.clone.Look(ctx)
	if err != nil {
		return nil, run.Limits{}, err
	}
	code, err := run.OpenRepo(ctx, b.clone, t.WorkIn)
	return code, run.LimitsOf(t, v.Policy), err
}

// prepare makes the work tree of a task that has just been claimed, if it needs one. If that fails, the claim is given back.
func (b *Board) prepare(ctx context.Context, t task.Task) (work *agent.Work, _ error) {
	if !t.InRepo() {
		return nil, nil
	}
	stop := b.keepClaim(ctx, t)
	code, limits, failure := b.repoOf(ctx, t)
	if failure == nil {
		work, failure = code.Prepare(ctx, t, limits)
	}
	stop()
	if failure == nil {
		return work, nil
	}
	_, _, err := b.operate(context.WithoutCancel(ctx), task.ActionRelease, func(op *board.Operation) error {
		return op.Do(string(t.ID), task.Event{Action: task.ActionRelease, Token: t.Claim.Token})
	})
	why := b.withOutput(failure.Error(), agent.Printed(failure))
	refusal := task.Conflict("cannot claim %s: its work tree could not be prepared: %s", t.ID, why)
	if err != nil {
		return nil, errors.Join(refusal, err)
	}
	return nil, unprepared{refusal, t}
}

// unprepared refuses a claim that was given back for want of a work tree.
type unprepared struct {
	error
	task task.Task
}

func (u unprepared) Unwrap() error { return u.error }

// passing adds to canWork the refusal of the tasks that have just failed to get a tree, and of all in a repository that this has stopped.
func (b *Board) passing(failed []unprepared) func(task.Task) error {
	if len(failed) == 0 {
		return b.canWork
	}
	faults, _ := run.ReadFaults(b.clone) // unread, each task is tried once
	return func(t task.Task) error {
		for _, u := range failed {
			if u.task.ID == t.ID || u.task.WorkIn == t.WorkIn && faults[t.WorkIn][task.NeedsRepo] != "" {
				return u.error
			}
		}
		return b.canWork(t)
	}
}

// keepClaim renews the caller's claim until stop is called: its holder cannot, while it waits for the board's own programs.
func (b *Board) keepClaim(ctx context.Context, t task.Task) (stop func()) {
	if t.Marks.Status != task.InProgress || t.Claim.Lease <= 0 {
		return func() {}
	}
	ended, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for left := t.Claim.Expires.Sub(b.clone.Now()); ; left = t.Claim.Lease {
			select {
			case <-ended:
				return
			case <-time.After(left / 3):
			}
			// If the claim is lost, the request itself says so.
			_, _ = b.transact(ctx, task.ActionRenew, func(op *board.Operation) error {
				return op.Do(string(t.ID), task.Event{Action: task.ActionRenew, Token: t.Claim.Token})
			})
		}
	}()
	return func() {
		close(ended)
		<-stopped
	}
}

// place gives the work tree of a task that is claimed in this clone, or nil.
func (b *Board) place(ctx context.Context, t task.Task) *agent.Work {
	if !t.InRepo() || t.Marks.Status != task.InProgress || t.Claim.Holder == "" {
		return nil
	}
	code, err := run.OpenRepo(ctx, b.clone, t.WorkIn)
	if err != nil {
		return nil // the task can be read all the same
	}
	return code.Place(t.ID)
}

// test commits and checks pulled work. What its holder has to mend is a refusal, and the claim stays.
func (b *Board) test(ctx context.Context, actor task.Actor, t task.Task) (task.Tested, error) {
	var override task.Remedy
	if actor.Person {
		override = t.Remedy(task.ByOverriding, "finishes it with nothing landed, on record")
	}
	switch {
	case t.Running:
		return task.Tested{}, task.Conflict("cannot finish %s: its run has not ended, and may still change its work", t.ID)
	case t.Claim.Holder == "" && t.Marks.Status == task.InProgress:
		return task.Tested{}, task.Conflict("cannot finish %s: it was not claimed in this clone, so it has no work tree here", t.ID).WithRemedy(override)
	case t.Claim.Holder == "":
		return task.Tested{}, task.Conflict("cannot finish %s: its work is done in a work tree of %s", t.ID, t.WorkIn).WithRemedy(t.Remedy(task.ByClaiming, "gives that"))
	}
	defer b.keepClaim(ctx, t)()
	code, limits, err := b.repoOf(ctx, t)
	if err != nil {
		return task.Tested{}, err
	}
	if err := code.Save(ctx, t); err != nil {
		return task.Tested{}, err
	}
	tested, failure := code.Check(ctx, t, limits)
	if ctx.Err() != nil {
		return task.Tested{}, context.Cause(ctx)
	}
	bypass, err := code.Bypass(ctx, t.ID)
	if err != nil {
		return task.Tested{}, err
	}
	if bypass != "" {
		return task.Tested{}, task.Conflict("cannot finish %s: %s", t.ID, bypass)
	}
	if failure == nil && tested.Verdict != task.WorkReturned {
		return tested, nil
	}
	if failure != nil {
		tested.Why, tested.Output = failure.Error(), agent.Printed(failure)
	}
	// As before a run's next attempt, the target is merged in.
	work, err := code.Prepare(ctx, t, limits)
	if err == nil {
		tested.Why += fmt.Sprintf("; mend that in %s, which has the newest %s, and finish it again", work.Dir, work.Target)
	}
	return task.Tested{}, errors.Join(task.Conflict("cannot finish %s: %s", t.ID, b.withOutput(tested.Why, tested.Output)), err)
}

func (b *Board) withOutput(why, printed string) string {
	printed = strings.TrimSpace(printed)
	if !strings.Contains(why, printed) {
		why += "\nIt printed:\n" + printed
	}
	return b.clone.Masker().Mask(why)
}

// land lands the work that an operation has handed in, and brings its result up to date.
// Work that has to wait is stored all the same, and a scanner lands it.
func (b *Board) land(ctx context.Context, r board.Result) board.Result {
	_ = b.clone.WriteBack(ctx) // git is to know of the work before the target does; the next write-back says what is wrong
	t, err := run.Land(ctx, b.clone, r.Task.ID)
	if err != nil {
		r.Warnings = append(r.Warnings, "its work waits for a scanner to land it: "+b.clone.Masker().Mask(err.Error()))
		return r
	}
	switch m := t.Marks; {
	case m.WaitsToLand():
		why := cmp.Or(t.Trouble.Message, "the inbox says what it waits for")
		r.Warnings = append(r.Warnings, "its work waits for a scanner to land it: "+why)
	case m.Status == task.Todo && m.Returns > r.Task.Marks.Returns:
		r.Refused = task.Conflict("%s did not land, because of what landed meanwhile; its comments say more", t.ID).WithRemedy(t.Remedy(task.ByClaiming, "gives its work tree again"))
	case m.Status == task.Blocked:
		r.Refused = task.Conflict("%s did not land: %s", t.ID, t.Reason)
	}
	r.Task = t
	return r
}
