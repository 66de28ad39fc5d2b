package run

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/durable"
	"taskboard/store/task"
)

// Faults holds the inbox entries about whole repositories, by name and kind:
// task.NeedsRepo stops a repository's queue, and task.NeedsTarget holds up its landings.
type Faults map[string]map[task.Need]string

const faultPrefix = "repository "

// ReadFaults reads them.
func ReadFaults(b *gitsync.Clone) (Faults, error) {
	alerts, err := b.Read().Alerts(b.Now())
	faults := Faults{}
	for _, a := range alerts {
		name, found := strings.CutPrefix(a.Subject, faultPrefix)
		if !found || a.Kind != task.NeedsRepo && a.Kind != task.NeedsTarget {
			continue
		}
		if faults[name] == nil {
			faults[name] = map[task.Need]string{}
		}
		faults[name][a.Kind] = a.Message
	}
	return faults, err
}

// ReportFault keeps one inbox entry of a kind for a repository, or with no fault takes it away.
func ReportFault(ctx context.Context, b *gitsync.Clone, name string, kind task.Need, fault error) error {
	alert := store.Alert{Attention: task.Attention{Kind: kind}, Subject: faultPrefix + name}
	if fault != nil {
		format := "no task starts in %s: %s; they go on by themselves once that is mended"
		if kind == task.NeedsTarget {
			format = "the target of %s fails without any task's work: %s; mend it by hand or with a task, and waiting work lands by itself"
		}
		if kind == task.NeedsTarget && unstarted(fault) {
			format = "nothing lands in %s, because a program is missing: %s; install it, or add the repository again with another command, and waiting work lands by itself"
		}
		alert.Message = fmt.Sprintf(format, name, task.OneLine(b.Masker().Mask(fault.Error()), 600))
	}
	faults, err := ReadFaults(b)
	if err != nil || faults[name][kind] == alert.Message {
		return err
	}
	if kind == task.NeedsTarget && faults[name][kind] == "" {
		if err := durable.Replace(failingFile(b, name), []byte(b.Now().UTC().Format(time.RFC3339))); err != nil {
			return err
		}
	}
	return b.Write(ctx, func(tx *gitsync.Tx) error {
		_, err := tx.SetAlert(alert)
		return err
	})
}

func (r *Repo) report(ctx context.Context, kind task.Need, fault error) error {
	return ReportFault(ctx, r.board, r.Git.Name, kind, fault)
}

// fault is empty if the inbox cannot be read, which costs a test.
func (r *Repo) fault(kind task.Need) string {
	faults, _ := ReadFaults(r.board)
	return faults[r.Git.Name][kind]
}

func (r *Repo) faulty(kind task.Need) bool { return r.fault(kind) != "" }

// failingFile has the time at which a repository's target was last found to have begun failing.
func failingFile(b *gitsync.Clone, name string) string { return b.Home("failing", task.Digest(name)) }

// failingBefore reports whether the inbox said before a time that the target fails. No exit code tells work that is
// to mend the target from work that merely suffers from it, but only a task that was created since is likely to be.
func (r *Repo) failingBefore(created time.Time) bool {
	text, _ := os.ReadFile(failingFile(r.board, r.Git.Name))
	since, err := time.Parse(time.RFC3339, string(text))
	return err == nil && created.After(since)
}

// stop stops the queue. Unless that is on record, the fault counts against the task, which would else start again without end.
func (r *Repo) stop(ctx context.Context, fault error) error {
	if ctx.Err() != nil || r.report(ctx, task.NeedsRepo, fault) != nil {
		return fault
	}
	return unservedError{fault}
}

// State changes whenever the target or the settings do. It may ask a remote.
func (r *Repo) State(ctx context.Context) (string, error) {
	tip, err := r.Git.Latest(ctx)
	return tip + " " + r.recipe(), err
}

// Reexamine tries again, with no task, what the inbox says is wrong with the repository.
func (r *Repo) Reexamine(ctx context.Context, l Limits) error {
	tip, err := r.Git.Latest(ctx)
	if err != nil {
		return err
	}
	if r.faulty(task.NeedsRepo) {
		fault := r.tryTree(ctx, tip, l)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := r.report(ctx, task.NeedsRepo, fault); err != nil {
			return err
		}
	}
	if r.faulty(task.NeedsTarget) {
		_, err = r.testTarget(ctx, task.Task{}, tip, l)
	}
	return err
}

// tryTree says why no task could be given a tree at tip.
func (r *Repo) tryTree(ctx context.Context, tip string, l Limits) error {
	if err := r.Git.Supported(ctx, tip); err != nil {
		return err
	}
	alone, err := r.Git.Merge(ctx, "", tip, tip)
	if err != nil {
		return err
	}
	tree, release, err := r.Git.Checkout(ctx, alone)
	if err != nil {
		return err
	}
	defer release()
	return r.setUp(ctx, tree, task.Task{}, l)
}
