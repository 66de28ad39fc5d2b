package api

import (
	"context"
	"reflect"
	"slices"
	"time"

	"taskboard/gitsync/watch"
	"taskboard/scan"
	"taskboard/store"
	"taskboard/store/task"
)

// Scanning asks to run what is due now, and with Drain to go on until nothing is.
type Scanning struct {
	Drain bool `json:"drain,omitzero"`
	// Jobs, if set, caps the runs that are under way together.
	Jobs int `json:"jobs,omitzero"`
	// Filter picks the tasks that may start.
	Filter
}

// Scanned has the runs that were made, newest first; for each assignee whose work could not start, its first task; and what landed.
type Scanned struct {
	Runs
	Held   []Verdict      `json:"held"`
	Landed []scan.Landing `json:"landed"`
}

// Scan runs what is due, and waits for it.
func (b *Board) Scan(ctx context.Context, s Scanning) (Scanned, error) {
	mode := scan.Once
	if s.Drain {
		mode = scan.Drain
	}
	report, err := repaired(ctx, b, func() (scan.Report, error) {
		filter, err := b.resolve(ctx, s.Filter)
		if err != nil {
			return scan.Report{}, err
		}
		return scan.Run(ctx, b.clone, scan.Options{Mode: mode, Jobs: s.Jobs, Filter: filter})
	})
	if err != nil {
		return Scanned{}, err
	}
	return b.scanned(ctx, report)
}

// resolve is View.Resolve for a scan. Without a filter it leaves the first look at the board to the scanner.
func (b *Board) resolve(ctx context.Context, f Filter) (store.Filter, error) {
	if reflect.ValueOf(f).IsZero() {
		return store.Filter{}, nil
	}
	return query(ctx, b, func(v View) (store.Filter, error) { return v.Resolve(ctx, f) })
}

// Run starts a task now, outside its schedule, and waits for it.
func (b *Board) Run(ctx context.Context, r Ref) (Scanned, error) {
	report, err := queryTask(ctx, b, r.ID, func(v View, t task.Task) (scan.Report, error) {
		if err := v.guardRun(ctx, t); err != nil {
			return scan.Report{}, err
		}
		if t.Type == task.Plan {
			return scan.RunPlan(ctx, b.clone, t.ID)
		}
		return scan.RunTask(ctx, b.clone, t.ID)
	})
	if err != nil {
		return Scanned{}, err
	}
	return b.scanned(ctx, report)
}

// guardRun keeps an agent from starting a follow-up that has had its run, as it is kept from reopening one.
func (v View) guardRun(ctx context.Context, t task.Task) error {
	if !t.IsFollowUp() || t.Marks.Again {
		return nil
	}
	me, err := v.me(ctx)
	if err != nil || me.Person {
		return err
	}
	return task.GuardStatus(t, task.Todo, v.Facts.People)
}

func (b *Board) scanned(ctx context.Context, report scan.Report) (Scanned, error) {
	slices.Reverse(report.Runs)
	return query(ctx, b, func(v View) (Scanned, error) {
		return Scanned{v.pageOf(report.Runs, len(report.Runs), v.totalsOf(report.Runs)), report.Held, report.Landed}, nil
	})
}

// Plan lists the due tasks that a scan would start, and those that it would not.
type Plan struct {
	List[Verdict]
	Held []Verdict `json:"held"`
}

// Plan says what a scan would do, and spends nothing.
func (b *Board) Plan(ctx context.Context, f Filter) (Plan, error) {
	due, err := repaired(ctx, b, func() ([]Verdict, error) {
		filter, err := b.resolve(ctx, f)
		if err != nil {
			return nil, err
		}
		return scan.DryRun(ctx, b.clone, filter)
	})
	starts := slices.DeleteFunc(slices.Clone(due), func(v Verdict) bool { return !v.Starts() })
	return Plan{List[Verdict]{starts, len(starts)}, slices.DeleteFunc(due, Verdict.Starts)}, err
}

// Serving asks to keep starting agents.
type Serving struct {
	// Jobs is as in Scanning.
	Jobs int `json:"jobs,omitzero"`
	// Grace is how long runs may go on once the serving is to end.
	Grace Duration `json:"grace,omitzero"`
}

// Serve starts agents as tasks fall due, until ctx ends.
func (b *Board) Serve(ctx context.Context, s Serving) error {
	options := scan.Options{Mode: scan.Serve, Jobs: s.Jobs, Grace: time.Duration(s.Grace)}
	_, err := repaired(ctx, b, func() (scan.Report, error) { return scan.Run(ctx, b.clone, options) })
	return err
}

// Watcher gives the work of committing hand edits until its context ends.
func (b *Board) Watcher() (func(context.Context) error, error) {
	if b.caller.Run != "" {
		return nil, task.Conflict("--watch commits as a person, so a running agent cannot start it; use `taskboard update`")
	}
	return func(ctx context.Context) error {
		return b.Read(ctx, func(View) error { return watch.Run(ctx, b.clone) })
	}, nil
}
