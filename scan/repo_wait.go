package scan

import (
	"context"
	"fmt"

	"taskboard/scan/run"
	"taskboard/store"
	"taskboard/store/task"
)

func (r router) unknownRepo(t task.Task) *task.Wait {
	_, known := r.local.Repos[t.WorkIn]
	if known || !t.InRepo() {
		return nil
	}
	fix := fmt.Sprintf("add it with `taskboard repo add %s PATH -- TEST COMMAND`, or leave the task to another clone", t.WorkIn)
	return &task.Wait{Code: codeRepo, Why: "this clone has no repository " + t.WorkIn, Fix: fix}
}

// openRepo opens a task's repository, or says why the task cannot start there. With force, a stopped queue is no reason.
func (r router) openRepo(ctx context.Context, t task.Task, force bool) (*run.Repo, *task.Wait, error) {
	if !t.InRepo() {
		return nil, nil, nil
	}
	faults, err := run.ReadFaults(r.board)
	if err != nil {
		return nil, nil, err
	}
	stop := faults[t.WorkIn][task.NeedsRepo]
	if stop != "" && !force {
		return nil, &task.Wait{Code: codeStopped, Why: stop}, nil
	}
	lacking := ""
	opened, err := run.OpenRepo(ctx, r.board, t.WorkIn)
	if err == nil {
		lacking, err = opened.Lacks(ctx, t)
	}
	if err != nil {
		return nil, &task.Wait{Code: codeStopped, Why: err.Error()}, context.Cause(ctx)
	}
	if lacking != "" {
		return nil, waitFor(codeBehind, lacking, task.Remedy{Lead: "it starts once that commit is there; or", Means: task.ByDroppingBlocker, Task: t.ID}), nil
	}
	return opened, nil, nil
}

// behindAlert is the inbox entry of a task whose target lacks a blocker's commit. With no message it takes that away.
func behindAlert(id task.ID, message string) store.Alert {
	return store.Alert{Attention: task.Attention{Kind: task.NeedsLanding, Message: message}, Subject: string(id), Task: id}
}

// reserveRepo opens a job's repository, and puts in the inbox why it cannot be worked in.
func (j *job) reserveRepo(ctx context.Context, r router) (wait *task.Wait, err error) {
	s, t := j.scanner, j.due
	j.repo, wait, err = r.openRepo(ctx, t, s.only != "")
	if wait == nil || err != nil {
		return nil, err
	}
	if wait.Code == codeBehind {
		s.keeper(t.WorkIn).behind = true
		alert := behindAlert(t.ID, wait.Why)
		alert.Remedy = wait.Remedy
		return wait, s.setAlert(ctx, r.View, alert)
	}
	faults, err := run.ReadFaults(s.board)
	if err != nil || faults[t.WorkIn][task.NeedsRepo] != "" {
		return wait, err
	}
	return wait, run.ReportFault(ctx, s.board, t.WorkIn, task.NeedsRepo, task.Conflict("%s", wait.Why))
}

// landingWait adds what only this clone knows to why a task waits to land.
func (r router) landingWait(t task.Task, wait *task.Wait) (*task.Wait, error) {
	if t.LandingWait(r.Facts) != nil {
		return wait, nil
	}
	states, err := r.board.States()
	if err != nil {
		return nil, err
	}
	faults, err := run.ReadFaults(r.board)
	failing := faults[t.WorkIn][task.NeedsTarget]
	switch {
	case states.Paused != "":
		paused := task.ClonePaused(states.Paused)
		wait.Why, wait.Remedy = "its work waits to land in "+t.WorkIn+", and "+paused.Why, paused.Remedy
	case t.Trouble.Kind == task.NeedsLanding:
	case failing != "":
		wait.Why, wait.Fix = wait.Why+": "+failing, ""
	case !serving(r.board):
		wait.Fix = "`taskboard scan` or `taskboard serve` lands it"
	}
	return wait, err
}
