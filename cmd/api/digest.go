package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/task"
)

const (
	// defaultDigest reaches from a morning back to the evening before.
	defaultDigest = 12 * time.Hour
	// maxSummary bounds what a digest quotes of a result.
	maxSummary = 300
)

// DigestFilter says how far a digest looks back. The zero value is 12 hours.
type DigestFilter struct {
	Since Duration `json:"since,omitzero"`
}

// Digest is what has happened lately, in every clone that this one has synced with, and what waits now.
type Digest struct {
	Since time.Time `json:"since"`
	// Done and Failed are oldest first, and Waiting is in the order of the inbox.
	Done    []Worked  `json:"done"`
	Failed  []Worked  `json:"failed"`
	Waiting []Waiting `json:"waiting"`
	// Total and ByAgent add up the runs that ended since then.
	task.Total
	ByAgent map[string]task.Total `json:"by_agent"`
	Zone    *time.Location        `json:"-"`
}

// Worked is a task that was finished or has failed, with the total of its runs in the digest.
type Worked struct {
	Row
	At time.Time `json:"at"`
	// Summary is the start of its result, or why its run failed, on one line.
	Summary string `json:"summary"`
	// Run is the run that failed last or, for a finished task, its last one.
	Run task.RunID `json:"run,omitzero"`
	// Landed is the commit that it put on the target of the repository Repo in that time.
	Landed string `json:"landed,omitzero"`
	Repo   string `json:"repo,omitzero"`
	task.Total
}

// Waiting is an entry of the inbox.
type Waiting struct {
	Entry
	// For is the person to whom the task is assigned, or "@human" for anyone.
	For task.Assignee `json:"for"`
}

// Digest sums up recent work.
func (b *Board) Digest(ctx context.Context, f DigestFilter) (Digest, error) {
	return query(ctx, b, func(v View) (Digest, error) { return v.digest(ctx, f) })
}

func (v View) digest(ctx context.Context, f DigestFilter) (Digest, error) {
	d, err := v.Lately(ctx, v.Facts.Now.Add(-cmp.Or(time.Duration(f.Since), defaultDigest)))
	if err != nil {
		return Digest{}, err
	}
	d.Waiting, err = v.waiting()
	return d, err
}

// Lately is a digest without what waits. It changes only when the branch moves or the feed grows.
func (v View) Lately(ctx context.Context, since time.Time) (Digest, error) {
	recent, err := v.board.clone.Recent(ctx, v.View, since)
	if err != nil {
		return Digest{}, err
	}
	totals := v.totalsOf(recent.Runs)
	d := Digest{Since: since, Total: totals.Total, ByAgent: totals.ByAgent, Zone: v.Policy.Zone}
	d.Done, err = v.finished(recent, totals, since)
	if err != nil {
		return Digest{}, err
	}
	d.Failed, err = v.failed(recent.Runs, totals)
	return d, err
}

func (v View) finished(recent gitsync.Recent, totals Totals, since time.Time) ([]Worked, error) {
	last := map[task.ID]task.RunID{}
	for _, run := range recent.Runs {
		last[run.Task] = run.ID
	}
	done := []Worked{}
	for id, at := range recent.Finished {
		t, err := v.Find(id)
		if err != nil {
			return nil, err
		}
		comments, err := v.Comments(id)
		if err != nil {
			return nil, err
		}
		summary := task.OneLine(task.Result(comments), maxSummary)
		worked := Worked{Row: Row(store.RowOf(t)), At: at, Summary: summary, Run: last[id], Total: totals.ByTask[string(id)]}
		// A task keeps its last commit through later rounds that change nothing. The remark on it tells when that was.
		lately := func(c task.Comment) bool { return !c.At.Before(since) && strings.Contains(c.Text, t.Marks.Landed) }
		if t.Marks.Landed != "" && slices.ContainsFunc(comments, lately) {
			worked.Landed, worked.Repo = t.Marks.Landed, t.WorkIn
		}
		done = append(done, worked)
	}
	slices.SortFunc(done, inOrderOfTime)
	return done, nil
}

// failed leaves out a one-off that has since succeeded or is done. Each occurrence of a recurring task counts for itself.
func (v View) failed(runs []task.Run, totals Totals) ([]Worked, error) {
	failures := map[task.ID]Worked{}
	occurrence := map[task.ID]string{}
	tasks := map[task.ID]task.Task{}
	for _, run := range runs {
		if _, known := tasks[run.Task]; !known {
			t, err := v.Find(run.Task)
			if err != nil {
				return nil, err
			}
			tasks[run.Task] = t
		}
		t := tasks[run.Task]
		switch run.Outcome {
		case task.Failed, task.TimedOut, task.Interrupted:
			if t.ID != "" && t.Marks.Status != task.Done {
				summary := cmp.Or(run.Detail, string(run.Outcome))
				failures[t.ID] = Worked{Row: Row(store.RowOf(t)), At: run.Ended, Summary: summary, Run: run.ID, Total: totals.ByTask[string(t.ID)]}
				occurrence[t.ID] = run.Occurrence
			}
		case task.Succeeded:
			if !t.When.Recurring() || occurrence[t.ID] == run.Occurrence {
				delete(failures, t.ID)
			}
		}
	}
	return append([]Worked{}, slices.SortedFunc(maps.Values(failures), inOrderOfTime)...), nil
}

func inOrderOfTime(a, b Worked) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) }

func (v View) waiting() ([]Waiting, error) {
	items, err := v.Inbox()
	waiting := []Waiting{}
	for _, item := range items {
		t, person := item.Task, task.Human
		if (task.Spec{Assignee: t.Assignee}).ForPerson(v.Facts.People) {
			person = t.Assignee
		}
		waiting = append(waiting, Waiting{v.entryOf(item), person})
	}
	return waiting, err
}
