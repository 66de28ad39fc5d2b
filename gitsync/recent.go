package gitsync

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// lookBack is how many older commits in a row end the search for recent ones.
// One does not: a wrong clock or a rebase puts old dates on top of new ones.
const lookBack = 500

// Recent is what has happened since some time, in any clone whose commits are here.
type Recent struct {
	// Runs are those that ended since then, oldest first.
	Runs []task.Run
	// Finished has, for each task that became done since then and still is, the time of that.
	// A recurring task is finished each time that an occurrence is.
	Finished map[task.ID]time.Time
}

type recent struct {
	View
	repo     *git.Repo
	since    time.Time
	runs     map[task.RunID]task.Run
	finished map[task.ID]time.Time
	// order has the runs' places, newest first. It decides within one second.
	order map[task.RunID]int
}

// Recent reads that from the newest commits and the outbox. It needs nothing that a rebuilt
// database lacks, and its cost depends on how much has happened since then, not before.
func (cl *Clone) Recent(ctx context.Context, v View, since time.Time) (Recent, error) {
	r := recent{v, cl.repo, since, map[task.RunID]task.Run{}, map[task.ID]time.Time{}, map[task.RunID]int{}}
	// What leaves the outbox after the view was taken is still among the stored runs.
	stored, err := v.Runs(store.RunFilter{Since: since})
	if err != nil {
		return Recent{}, err
	}
	for _, run := range stored {
		r.addRun(run)
	}
	if err := r.readOutbox(); err != nil {
		return Recent{}, err
	}
	if err := r.readCommits(ctx); err != nil {
		return Recent{}, err
	}
	runs := slices.SortedFunc(maps.Values(r.runs), func(a, b task.Run) int {
		return cmp.Or(a.Ended.Compare(b.Ended), a.Started.Compare(b.Started), r.order[b.ID]-r.order[a.ID])
	})
	return Recent{runs, r.finished}, nil
}

// addRun is given the newest first. As in the database, the runner's own word replaces another's `interrupted`.
func (r recent) addRun(run task.Run) {
	if run.Ended.Before(r.since) || slices.Contains([]task.Outcome{task.Running, task.Skipped, task.Missed}, run.Outcome) {
		return
	}
	known, ok := r.runs[run.ID]
	if !ok {
		r.order[run.ID] = len(r.order)
	}
	if !ok || known.Outcome == task.Interrupted {
		r.runs[run.ID] = run
	}
}

func (r recent) finish(id task.ID, at time.Time) {
	if !at.Before(r.since) && at.After(r.finished[id]) {
		r.finished[id] = at
	}
}

// finishes reports whether the action completes a piece of t's work.
func finishes(action task.Action, t task.Task) bool {
	return action == task.ActionApprove || action == task.ActionDone && !t.RequireApproval
}

func (r recent) readOutbox() error {
	entries, err := r.Outbox()
	for _, e := range slices.Backward(entries) {
		if e.Run != nil {
			r.addRun(*e.Run)
		}
		t, err := r.Find(e.Task)
		if err != nil {
			return err
		}
		if finishes(e.Action, t) && (t.When.Recurring() || t.Marks.Status == task.Done) {
			r.finish(t.ID, e.At)
		}
	}
	return err
}

func (r recent) readCommits(ctx context.Context) error {
	if r.Tip.IsZero() {
		return nil
	}
	var failed error
	older := 0
	err := r.repo.Log(ctx, func(e git.Entry) bool {
		if e.At.Before(r.since) {
			older++
			return older < lookBack
		}
		older, failed = 0, r.readCommit(e)
		return failed == nil
	}, "--no-merges", r.Tip.String(), "--")
	return cmp.Or(failed, err)
}

func (r recent) readCommit(e git.Entry) error {
	if run, ok := receipt(e.Message); ok {
		r.addRun(run)
	}
	// The board's commits name their tasks, though not what became of each. A person's may have changed any.
	event := eventOf(e)
	compare := len(event.Tasks) == 0
	for _, id := range event.Tasks {
		t, err := r.Find(id)
		if err != nil {
			return err
		}
		if t.When.Recurring() && finishes(task.Action(event.Action), t) {
			r.finish(id, e.At)
		}
		compare = compare || t.Marks.Status == task.Done && r.finished[id].IsZero()
	}
	if !compare || event.Action == "archive" {
		return nil
	}
	return r.compare(e)
}

// compare finds the tasks that a commit made done. One that it adds as done, as a migration does, was finished earlier.
func (r recent) compare(e git.Entry) error {
	changes, err := r.repo.Changed(e.Hash)
	if err != nil {
		return err
	}
	open := map[task.ID]bool{}
	for _, c := range changes {
		if file := r.file(c.Path, c.Old); file.ID != "" && file.Status != task.Done {
			open[file.ID] = true
		}
	}
	if len(open) == 0 {
		return nil
	}
	for _, c := range changes {
		file := r.file(c.Path, c.New)
		if !open[file.ID] || file.Status != task.Done {
			continue
		}
		t, err := r.Find(file.ID)
		if err != nil {
			return err
		}
		if t.Marks.Status == task.Done {
			r.finish(t.ID, e.At)
		}
	}
	return nil
}

// file is the zero value for whatever is no task file, or too large for one.
func (r recent) file(path string, blob git.Hash) taskfile.File {
	if blob.IsZero() || !r.Policy.IsTask(path) {
		return taskfile.File{}
	}
	data, err := r.repo.Blob(blob, taskfile.MaxSize)
	if err != nil {
		return taskfile.File{}
	}
	file, _ := taskfile.Parse(path, data, r.Context())
	return file
}
