package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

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
	code, limits, failure := b.repoOf(ctx, t)
	if failure == nil {
		work, failure = code.Prepare(ctx, t, limits)
	}
	if failure == nil {
		return work, nil
	}
	_, _, err := b.operate(context.WithoutCancel(ctx), task.ActionRelease, func(op *board.Operation) error {
		return op.Do(string(t.ID), task.Event{Action: task.ActionRelease, Token: t.Claim.Token})
	})
	why := b.withOutput(failure.Error(), agent.Printed(failure))
	return nil, errors.Join(task.Conflict("cannot claim %s: its work tree could not be prepared: %s", t.ID, why), err)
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
