package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"taskboard/gitsync/proc"
	"taskboard/gitsync/repo"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Check judges a task's saved work as merged with the target's tip. An error is a
// failed check, for which agent.Printed has the output; it is never a reason to land.
func (r *Repo) Check(ctx context.Context, t task.Task, l Limits) (task.Tested, error) {
	h, err := r.hold(ctx, t.ID)
	if err != nil {
		return task.Tested{}, err
	}
	defer h.lock.Release()
	tested, failure := r.check(ctx, h, t, l)
	h.Setback = ""
	if tested.Verdict == task.WorkReturned || failure != nil && ctx.Err() == nil {
		h.Setback = r.board.Masker().Mask(tested.Why)
	}
	if failure != nil {
		tested = task.Tested{}
	}
	proc.Step("code.checked")
	return tested, cmp.Or(failure, h.save())
}

func (r *Repo) check(ctx context.Context, h *held, t task.Task, l Limits) (task.Tested, error) {
	id := string(t.ID)
	work, err := r.Git.Work(ctx, id)
	if err != nil {
		return task.Tested{}, err
	}
	tip, err := r.Git.Latest(ctx)
	if err != nil {
		// A remote that is out of reach costs no attempt. The landing waits for it, and merges anew.
		tip, err = r.Git.Tip(ctx)
	}
	if err != nil {
		return task.Tested{}, err
	}
	m, err := r.Git.Merge(ctx, id, tip, work)
	if err != nil {
		return task.Tested{}, err
	}
	j, err := r.judge(ctx, h, t, m, l)
	if j.Verdict == task.TargetFailing && !h.Told && !unstarted(j.failure) && r.failingBefore(t.Created) {
		h.Told, j.Verdict = true, task.WorkReturned
		j.Why = "the tests fail with this work, and on " + r.Git.Target + " without it. Mend that only if it is this task's job; otherwise change nothing"
		return j.Tested, err
	}
	if err != nil || j.Verdict != task.WorkReturned {
		return j.Tested, err
	}
	own, err := r.ownFault(ctx, t, m, j, l)
	if own {
		return j.Tested, j.failure
	}
	return j.Tested, err
}

// ownFault reports whether work that cannot land would fare no better without what others have landed.
func (r *Repo) ownFault(ctx context.Context, t task.Task, m repo.Merged, j judgement, l Limits) (bool, error) {
	if j.unfit {
		return true, nil
	}
	current, err := r.Git.Holds(ctx, m.Work, m.Tip)
	if err != nil || current || len(m.Conflicts) > 0 {
		return current, err
	}
	alone, err := r.Git.Merge(ctx, string(t.ID), m.Work, m.Work)
	if err != nil {
		return false, err
	}
	l.Log = ""
	failure, err := r.test(ctx, t, alone, l)
	return failure != nil, err
}

// judgement is the verdict on merged work. It is WorkReturned for all that an agent has to mend.
type judgement struct {
	task.Tested
	failure error
	// unfit says that the change must not land whatever the target holds.
	unfit bool
}

// judge is the one gate, for the check and for the landing. It tests only files that have not been tested.
func (r *Repo) judge(ctx context.Context, h *held, t task.Task, m repo.Merged, l Limits) (judgement, error) {
	verdict := func(v task.WorkVerdict) judgement { return judgement{Tested: task.Tested{Verdict: v, Commit: m.Work}} }
	returned := func(failure error) judgement {
		j := verdict(task.WorkReturned)
		j.failure, j.Why, j.Output = failure, failure.Error(), agent.Printed(failure)
		return j
	}
	key := m.Tree + " " + r.recipe()
	switch {
	case len(m.Conflicts) > 0:
		return returned(fmt.Errorf("it conflicts with %s, or has conflict markers, in %s", r.Git.Target, task.OneLine(strings.Join(m.Conflicts, ", "), 300))), nil
	case m.Unchanged:
		return verdict(task.WorkUnchanged), nil
	case h.Passed == key:
		return verdict(task.WorkPassed), nil
	case h.Failed == key && r.faulty(task.NeedsTarget):
		j := verdict(task.TargetFailing)
		j.Why = r.fault(task.NeedsTarget)
		return j, nil
	}
	err := r.Git.Inspect(ctx, repo.Change{From: m.Tip, To: m.Tree}, r.board.Masker())
	if errors.Is(err, repo.ErrSecret) || errors.Is(err, repo.ErrUnsupported) {
		j := returned(err)
		j.unfit = true
		return j, nil
	}
	if err != nil {
		return judgement{}, err
	}
	failure, err := r.test(ctx, t, m, l)
	if err != nil {
		return judgement{}, err
	}
	if failure == nil {
		h.Passed = key
		return verdict(task.WorkPassed), h.save()
	}
	l.Log = ""
	failing, err := r.testTarget(ctx, t, m.Tip, l)
	if err != nil || !failing {
		return returned(failure), err
	}
	h.Failed = key
	j := returned(failure)
	j.Verdict, j.Why = task.TargetFailing, "the tests fail on "+r.Git.Target+" of "+r.Git.Name+" without this work too. If it was to mend them, reopening the task gives its agent this output"
	if unstarted(failure) {
		j.Why = r.fault(task.NeedsTarget)
	}
	return j, h.save()
}

// test runs setup and tests on a clean checkout. Whatever keeps them from passing is a failure; err says that they were not judged.
func (r *Repo) test(ctx context.Context, t task.Task, m repo.Merged, l Limits) (failure, err error) {
	if r.settings.NoTest {
		return nil, nil
	}
	tree, release, err := r.Git.Checkout(ctx, m)
	if err != nil {
		return nil, err
	}
	defer release()
	failure = r.setUp(ctx, tree, t, l)
	if failure == nil {
		proc.Step("code.testing")
		if err := r.runIn(ctx, tree, agent.TestsCheck, config.Tool{Command: r.settings.Test}, t, l); err != nil {
			failure = fmt.Errorf("the tests failed: %w", err)
			if unstarted(err) {
				failure = fmt.Errorf("the tests did not start: %w", err)
			}
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return failure, nil
}

// testTarget tests the target alone, and keeps the inbox true about it. An earlier
// pass is not trusted: a test program or a database may have gone since.
func (r *Repo) testTarget(ctx context.Context, t task.Task, tip string, l Limits) (failing bool, err error) {
	alone, err := r.Git.Merge(ctx, "", tip, tip)
	if err != nil {
		return false, err
	}
	failure, err := r.test(ctx, t, alone, l)
	if err != nil {
		return false, err
	}
	return failure != nil, r.report(ctx, task.NeedsTarget, failure)
}

// notFound is the exit code of a shell that lacks a command.
const notFound = 127

// unstarted reports whether a failure is that of a program which is missing, and so says nothing about the code.
func unstarted(failure error) bool {
	exit, _ := errors.AsType[proc.ExitError](failure)
	return errors.Is(failure, proc.ErrUnstarted) || exit.Code == notFound
}

// Bypass says what a person is to do about a target that was moved from a task's tree, or is "".
func (r *Repo) Bypass(ctx context.Context, id task.ID) (string, error) {
	err := r.Git.Bypassed(context.WithoutCancel(ctx), string(id))
	if !errors.Is(err, repo.ErrBypassed) {
		return "", err
	}
	return fmt.Sprintf("%v; put %s back as it was (its reflog says where) and reopen the task, or accept that by forcing the task to done", err, r.Git.Target), nil
}
