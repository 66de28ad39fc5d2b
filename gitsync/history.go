package gitsync

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// ReadReceipts takes in the receipts of the commits that it has not seen: all
// of them after a rebuild, and other clones' after a sync. Import leaves this
// to those who need receipts, because it walks history.
func (cl *Clone) ReadReceipts(ctx context.Context, v View) error {
	meta, err := v.Meta()
	if err != nil || v.Tip.IsZero() || meta[store.Receipts] == v.Tip.String() {
		return err
	}
	args := []string{"--ignore-missing", "--grep=^Outcome: ", v.Tip.String()}
	if read := plumbing.NewHash(meta[store.Receipts]); !read.IsZero() {
		args = append(args, "^"+read.String())
	}
	var runs []task.Run
	err = cl.repo.Log(ctx, func(e git.Entry) bool {
		if run, ok := receipt(e.Message); ok {
			runs = append(runs, run)
		}
		return true
	}, args...)
	if err != nil {
		return err
	}
	return cl.store.Write(func(tx *store.Tx) error {
		tx.Facts = v.Facts
		for _, run := range slices.Backward(runs) {
			if err := tx.SaveRun(run); err != nil {
				return err
			}
		}
		return tx.SetMeta(store.Receipts, v.Tip.String())
	})
}

// Event is one commit of the board's history.
type Event struct {
	Commit  string    `json:"commit"`
	Author  string    `json:"author"`
	At      time.Time `json:"at"`
	Subject string    `json:"subject"`
	// Action is "edit" for a commit that the board did not make.
	Action string     `json:"action"`
	Tasks  []task.ID  `json:"tasks"`
	Run    task.RunID `json:"run,omitzero"`
}

func eventOf(e git.Entry) Event {
	t := trailersOf(e.Message)
	event := Event{Commit: e.Hash.String(), Author: e.Author.Name, At: e.At.UTC(), Action: t.get("Action"), Tasks: []task.ID{}, Run: task.RunID(t.get("Run"))}
	event.Subject, _, _ = strings.Cut(e.Message, "\n")
	if event.Action == "" {
		event.Action = "edit"
	}
	for _, id := range t["Task"] {
		event.Tasks = append(event.Tasks, task.ID(id))
	}
	return event
}

// event is the event of a commit, with its author as the policy names them.
func (v View) event(e git.Entry) Event {
	e.Author.Name = v.Policy.NameOf(e.Author.Name, e.Author.Email)
	return eventOf(e)
}

// History gives the board's newest commits, up to limit unless that is 0, and the number of all.
func (cl *Clone) History(ctx context.Context, v View, limit int) (events []Event, total int, err error) {
	events = []Event{}
	if v.Tip.IsZero() {
		return events, 0, nil
	}
	err = cl.repo.Log(ctx, func(e git.Entry) bool {
		events = append(events, v.event(e))
		return len(events) != limit
	}, v.Tip.String())
	total = len(events)
	if err != nil || total != limit {
		return events, total, err
	}
	out, err := cl.repo.Run(ctx, "rev-list", "--count", v.Tip.String())
	total, _ = strconv.Atoi(strings.TrimSpace(string(out)))
	return events, total, err
}

// HistoryOf gives one task's commits, newest first.
func (cl *Clone) HistoryOf(ctx context.Context, v View, t task.Task) ([]Event, error) {
	events := []Event{}
	if v.Tip.IsZero() {
		return events, nil
	}
	// The board's own commits name their tasks. Only the others, and the
	// moves made by `archive`, need their trees compared.
	edits := map[git.Hash]bool{}
	err := cl.repo.Log(ctx, func(e git.Entry) bool {
		edits[e.Hash] = true
		return true
	}, "--follow", "--find-renames=90%", "--extended-regexp", "--invert-grep", "--grep=^Action: ([^a]|a[^r])", v.Tip.String(), "--", ":(literal)"+t.Path)
	if err != nil {
		return nil, err
	}
	err = cl.repo.Log(ctx, func(e git.Entry) bool {
		event := v.event(e)
		named := slices.Contains(event.Tasks, t.ID)
		if named || edits[e.Hash] {
			event.Tasks = []task.ID{t.ID}
			events = append(events, event)
		}
		return !named || event.Action != "create"
	}, v.Tip.String())
	return events, err
}

// StatusChanges gives, for each path, the time of the last commit that changed its `status:` line.
func (cl *Clone) StatusChanges(ctx context.Context, v View) (map[string]time.Time, error) {
	out, err := cl.repo.Run(ctx, "log", "--no-show-signature", "-i", "-G^status *:", "--name-only", "-z", "--format=%x01%at", v.Tip.String(), "--")
	changed := map[string]time.Time{}
	var at time.Time
	for field := range strings.SplitSeq(string(out), "\x00") {
		field = strings.TrimPrefix(field, "\n")
		if stamp, ok := strings.CutPrefix(field, "\x01"); ok {
			seconds, _ := strconv.ParseInt(stamp, 10, 64)
			at = time.Unix(seconds, 0)
		} else if _, known := changed[field]; !known {
			changed[field] = at
		}
	}
	return changed, err
}

// Migrated gives every task as a migration committed it.
func (cl *Clone) Migrated(ctx context.Context, v View) (map[task.ID]taskfile.File, error) {
	out, err := cl.repo.Run(ctx, "rev-list", "--parents", "--grep=^Action: migrate$", v.Tip.String(), "--")
	past := map[task.ID]taskfile.File{}
	for line := range strings.Lines(string(out)) {
		commit, parent, _ := strings.Cut(strings.TrimSpace(line), " ")
		changes, err := cl.repo.Diff(plumbing.NewHash(parent), plumbing.NewHash(commit))
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			if !c.Old.IsZero() || !v.Policy.IsTask(c.Path) {
				continue
			}
			data, err := cl.repo.Blob(c.New, taskfile.MaxSize)
			if err != nil {
				return nil, err
			}
			if file, _ := taskfile.Parse(c.Path, data, v.Context()); file.ID != "" {
				past[file.ID] = file
			}
		}
	}
	return past, err
}
