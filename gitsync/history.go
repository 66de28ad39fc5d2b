package gitsync

import (
	"context"
	"strings"
	"time"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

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
	event := Event{Commit: e.Hash.String(), Author: e.Author.Name, At: e.At.UTC(), Action: string(t.action()), Tasks: []task.ID{}, Run: task.RunID(t.get("Run"))}
	event.Subject, _, _ = strings.Cut(e.Message, "\n")
	for _, id := range t["Task"] {
		event.Tasks = append(event.Tasks, task.ID(id))
	}
	return event
}

// byBoard reports whether a commit is a write-back.
func byBoard(e Event) bool { return e.Action != "edit" && len(e.Tasks) > 0 }

// event is the event of a commit, with its author as the policy names them.
func (v View) event(e git.Entry) Event {
	e.Author.Name = v.Policy.NameOf(e.Author.Name, e.Author.Email)
	return eventOf(e)
}

// History gives one page of the board's commits, in the order of `git log`, and the number of all. A limit of 0 is none.
func (cl *Clone) History(ctx context.Context, v View, limit, offset int) (events []Event, total int, err error) {
	return cl.page(ctx, v, func(r store.Reader) ([][20]byte, int, error) { return r.Commits(limit, offset) })
}

// TaskHistory is History for the commits that name a task or, if the board did not make them, change its file.
func (cl *Clone) TaskHistory(ctx context.Context, v View, t task.Task, limit, offset int) (events []Event, total int, err error) {
	events, total, err = cl.page(ctx, v, func(r store.Reader) ([][20]byte, int, error) { return r.CommitsOf(t, limit, offset) })
	for i := range events {
		events[i].Tasks = []task.ID{t.ID}
	}
	return events, total, err
}

func (cl *Clone) page(ctx context.Context, v View, pick func(store.Reader) ([][20]byte, int, error)) (events []Event, total int, err error) {
	var hashes [][20]byte
	err = cl.inHistory(ctx, v, func(r store.Reader) (err error) {
		hashes, total, err = pick(r)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	events = make([]Event, len(hashes))
	for i, hash := range hashes {
		e, _, err := cl.repo.Entry(ctx, hash)
		if err != nil {
			return nil, 0, err
		}
		events[i] = v.event(e)
	}
	return events, total, nil
}

// LastOf gives the newest of a task's commits that has a sought action, or the zero value. first says that the task has none before it.
func (cl *Clone) LastOf(ctx context.Context, v View, t task.Task, sought func(task.Action) bool) (last Event, first bool, err error) {
	for offset, limit := 0, 16; ; offset, limit = offset+limit, min(2*limit, pieceRows) {
		events, total, err := cl.TaskHistory(ctx, v, t, limit, offset)
		if err != nil || len(events) == 0 {
			return Event{}, false, err
		}
		for i, event := range events {
			if sought(task.Action(event.Action)) {
				return event, offset+i == total-1, nil
			}
		}
	}
}

// Creator says who made a task, or "" if git does not know. It asks the outbox first, since an entry leaves that only once it is committed.
func (cl *Clone) Creator(ctx context.Context, v View, t task.Task) (string, error) {
	pending, err := v.Pending(t.ID)
	if err != nil {
		return "", err
	}
	for _, entry := range pending {
		if entry.Create != nil {
			return entry.Actor.Name, nil
		}
	}
	oldest, _, err := cl.page(ctx, v, func(r store.Reader) ([][20]byte, int, error) {
		_, total, err := r.CommitsOf(t, 1, 0)
		if err != nil || total == 0 {
			return nil, 0, err
		}
		return r.CommitsOf(t, 1, total-1)
	})
	if len(oldest) == 0 {
		return "", err
	}
	return oldest[0].Author, nil
}

// Migrated gives every task as a migration committed it.
func (cl *Clone) Migrated(ctx context.Context, v View) (map[task.ID]taskfile.File, error) {
	var commits [][20]byte
	err := cl.inHistory(ctx, v, func(r store.Reader) (err error) {
		commits, err = r.Migrations()
		return err
	})
	past := map[task.ID]taskfile.File{}
	for _, commit := range commits {
		changes, err := cl.repo.Changed(commit)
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
