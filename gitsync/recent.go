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
	tasks map[task.ID]task.Task
}

// find reads each task once.
func (r recent) find(id task.ID) (t task.Task, err error) {
	t, known := r.tasks[id]
	if !known {
		t, err = r.Find(id)
		r.tasks[id] = t
	}
	return t, err
}

// Recent reads that from the index of commits and the outbox. It needs nothing that a rebuilt
// database lacks, and its cost depends on how much has happened since then, not before.
func (cl *Clone) Recent(ctx context.Context, v View, since time.Time) (Recent, error) {
	r := recent{v, cl.repo, since, map[task.RunID]task.Run{}, map[task.ID]time.Time{}, map[task.RunID]int{}, map[task.ID]task.Task{}}
	// The outbox is read first: what has left it by then is in the index.
	entries, err := v.Outbox()
	if err != nil {
		return Recent{}, err
	}
	var stored []task.Run
	var commits []store.TaskCommit
	err = cl.inHistory(ctx, v, func(index store.Reader) (err error) {
		stored, err = index.Runs(store.RunFilter{EndedSince: since})
		if err == nil {
			commits, err = index.CommitsSince(since)
		}
		return err
	})
	if err != nil {
		return Recent{}, err
	}
	for _, run := range stored {
		r.addRun(run)
	}
	if err := r.readOutbox(entries); err != nil {
		return Recent{}, err
	}
	if err := r.readCommits(commits); err != nil {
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

func (r recent) readOutbox(entries []store.Entry) error {
	for _, e := range slices.Backward(entries) {
		if e.Run != nil {
			r.addRun(*e.Run)
		}
		t, err := r.find(e.Task)
		if err != nil {
			return err
		}
		if finishes(e.Action, t) && (t.When.Recurring() || t.Marks.Status == task.Done) {
			r.finish(t.ID, e.At)
		}
	}
	return nil
}

// readCommits is given the newest first. A commit tells which tasks it changed, though not what became of each.
func (r recent) readCommits(commits []store.TaskCommit) error {
	var compared git.Hash
	for _, c := range commits {
		t, err := r.find(c.Task)
		if err != nil {
			return err
		}
		if t.When.Recurring() && finishes(c.Action, t) {
			r.finish(t.ID, c.At)
		}
		if t.Marks.Status != task.Done || !c.At.After(r.finished[t.ID]) || c.Action == "archive" || c.Hash == compared {
			continue
		}
		compared = c.Hash
		if err := r.compare(c); err != nil {
			return err
		}
	}
	return nil
}

// compare finds the tasks that a commit made done. One that it adds as done, as a migration does, was finished earlier.
func (r recent) compare(e store.TaskCommit) error {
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
		t, err := r.find(file.ID)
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
