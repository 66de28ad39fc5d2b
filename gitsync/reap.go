package gitsync

import (
	"context"
	"slices"

	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
)

// RunLock is the path of the lock that a run holds, from before its claim
// until after its end is stored. The run is alive exactly while it is held.
func (cl *Clone) RunLock(id task.RunID) string { return cl.LockPath("run", string(id)) }

// deadRuns lists this clone's runs that have no end and no process.
func (cl *Clone) deadRuns(v View) ([]task.Run, error) {
	runs, err := v.LiveRuns()
	if err != nil {
		return nil, err
	}
	// After a rebuild only the marks may know of a run.
	held, err := v.Dispatched(cl.id)
	for _, t := range held {
		if !slices.ContainsFunc(runs, func(r task.Run) bool { return r.ID == t.Marks.Run && r.Task == t.ID }) {
			runs = append(runs, t.HeldBy(v.Facts.Now))
		}
	}
	return slices.DeleteFunc(runs, func(r task.Run) bool { return proc.Held(cl.RunLock(r.ID)) }), err
}

// reap ends the runs whose processes are gone. Their occurrences stay spent.
func (cl *Clone) reap(ctx context.Context, v View) error {
	if dead, err := cl.deadRuns(v); err != nil || len(dead) == 0 {
		return err
	}
	if err := cl.ReadReceipts(ctx, v); err != nil {
		return err
	}
	return cl.Write(ctx, func(tx *Tx) error {
		dead, err := cl.deadRuns(tx.View())
		for _, run := range dead {
			if err := cl.interrupt(tx, run, "its process died"); err != nil {
				return err
			}
			// The lock's file is all that the run has left.
			if lock, err := proc.TryLock(cl.RunLock(run.ID)); err == nil {
				lock.Release()
			}
		}
		return err
	})
}

// interrupt ends a run that can no longer end itself.
func (cl *Clone) interrupt(tx *Tx, run task.Run, why string) error {
	known, err := tx.Runs(store.RunFilter{ID: run.ID})
	if err != nil {
		return err
	}
	t, err := tx.Find(run.Task)
	if err != nil {
		return err
	}
	if len(known) > 0 && (known[0].Task != run.Task || known[0].Outcome != task.Running) {
		// The marks name a run that has its receipt, as those of a copied file do.
		_, err := tx.Apply(t, task.Event{Action: task.ActionAbandon, Actor: task.System()})
		return err
	}
	if len(known) > 0 {
		run = known[0]
	}
	run.Outcome, run.Ended, run.Detail = task.Interrupted, tx.Facts.Now, why
	if run.Clone == cl.id {
		local, _ := cl.Local() // whatever needs the settings says what is wrong with them
		run.Usage, err = tx.Estimate(run.Agent, local.Agents[run.Agent], run.Usage)
		if err != nil {
			return err
		}
	}
	if t.ID == "" {
		return tx.SaveRun(run)
	}
	cl.log.Warn("interrupted", "task", run.Task, "run", run.ID, "detail", why)
	_, err = tx.Apply(t, task.Event{Action: task.ActionFinish, Actor: task.System(), Run: run})
	return err
}
