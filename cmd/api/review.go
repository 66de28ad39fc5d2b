package api

import (
	"context"

	"taskboard/scan/agent"
	"taskboard/store/task"
)

// TestsResult says what a repository's tests made of a change.
type TestsResult string

// The results.
const (
	TestsPassed TestsResult = "passed"
	TestsFailed TestsResult = "failed"
	// TestsPending says that the change has yet to pass them, and TestsNone that the repository has none.
	TestsPending TestsResult = "pending"
	TestsNone    TestsResult = "none"
	// TestsUnrecorded says that the change has got past them, but that this clone has no verdict. They may have been off.
	TestsUnrecorded TestsResult = "unrecorded"
)

// Review is a task's change with its tests' result.
type Review struct {
	Diff
	Tests TestsResult
	// Run made the change, if a run did. Check is the last start of the tests in its transcript, or nil.
	Run   task.RunID
	Check *agent.CheckReport
	// Decidable says that the change waits for a person. A decision with the Diff's Version is about this commit or nothing.
	Decidable bool
}

// Review reads the change of a task as this view has it.
func (v View) Review(ctx context.Context, t task.Task, q DiffQuery) (Review, error) {
	d, err := v.board.diffOf(ctx, t, q)
	if err != nil {
		return Review{}, err
	}
	r := Review{Diff: d, Decidable: d.State == DiffWaiting && t.Marks.Status == task.InReview}
	if err := v.readTests(ctx, t, &r); err != nil {
		return Review{}, err
	}
	local, err := v.board.clone.Local()
	failed := r.Check != nil && r.Check.Failure != ""
	switch {
	case r.Check == nil && local.Repos[t.WorkIn].NoTest:
		r.Tests = TestsNone
	case d.State != DiffDraft && r.Check != nil && r.Check.Ended && !failed:
		r.Tests = TestsPassed
	case d.State == DiffLanded, r.Decidable:
		r.Tests = TestsUnrecorded
	case failed:
		r.Tests = TestsFailed
	case d.State == DiffWaiting && t.Marks.Work.Approved:
		r.Tests = TestsUnrecorded
	default:
		r.Tests = TestsPending
	}
	if r.Tests == TestsPending || r.Tests == TestsUnrecorded && failed {
		r.Check = nil // it was of other files
	}
	return r, err
}

func (v View) readTests(ctx context.Context, t task.Task, r *Review) error {
	if err := v.board.clone.ReadReceipts(ctx, v.View); err != nil {
		return err
	}
	run, err := v.LatestRun(t.ID)
	if err != nil || run.ID == "" || t.Marks.HasWork() && t.Marks.Work.Run != run.ID {
		return err
	}
	// The marks of landed work no longer name its run, and it may have been pulled after the latest.
	if r.State == DiffLanded {
		handed, _, err := v.board.clone.LastOf(ctx, v.View, t, func(a task.Action) bool { return a == "hand-in" })
		if err != nil || handed.Run != run.ID {
			return err
		}
	}
	r.Run = run.ID
	o, err := v.outline(run.ID)
	for _, check := range o.Checks {
		if check.Tool == agent.TestsCheck {
			r.Check = &check
		}
	}
	return err
}
