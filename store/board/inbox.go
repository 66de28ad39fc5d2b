package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"taskboard/store"
	"taskboard/store/task"
)

// InboxEntry is one thing that needs a person.
type InboxEntry struct {
	task.Attention
	// Task has only a title, and perhaps a path, if the item is about no task.
	Task task.Task
	// Key stays the same for as long as the cause does.
	Key string
}

// IsFor reports whether the entry is the named person's or anybody's. It is one person's if its task is assigned to them,
// unless it says that two people's decisions have crossed.
func (e InboxEntry) IsFor(name string, people []string) bool {
	owner := e.Task.Assignee.Name()
	isOwner := func(person string) bool { return strings.EqualFold(person, owner) }
	return e.Kind == task.NeedsHindsight || isOwner(name) || !slices.ContainsFunc(people, isOwner)
}

// inbox collects items.
type inbox struct {
	store.Reader
	facts task.Facts
	items []InboxEntry
}

func (in *inbox) add(t task.Task, a task.Attention, key ...any) {
	in.items = append(in.items, InboxEntry{a, t, fmt.Sprintln(a.Kind, t.ID, key)})
}

// Inbox reads everything that needs a person, most urgent first.
func Inbox(r store.Reader, f task.Facts) ([]InboxEntry, error) {
	in := &inbox{Reader: r, facts: f}
	for _, part := range []func() error{in.own, in.ahead, in.questions, in.behindCanceled, in.quarantined, in.alerts} {
		if err := part(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(in.items, func(a, b InboxEntry) int {
		return cmp.Or(b.Task.Priority-a.Task.Priority, a.Task.Since.Compare(b.Task.Since), cmp.Compare(a.Task.ID, b.Task.ID))
	})
	return in.items, nil
}

func (in *inbox) own() error {
	tasks, err := in.NeedingAttention()
	for _, t := range tasks {
		in.add(t, t.Attention(), t.Marks.Round, t.Marks.Step)
	}
	return err
}

func (in *inbox) questions() error {
	lanes, err := in.personLanes()
	if err != nil {
		return err
	}
	tasks, err := in.DueIn(lanes, in.facts.Now, -1, nil)
	for _, t := range tasks {
		if _, wait := task.Ready(t, in.facts); wait == nil {
			in.add(t, task.Attention{Kind: task.NeedsAnswer, Message: "do it or answer it, then mark it done"}, t.Marks.Round, t.Marks.Step)
		}
	}
	return err
}

func (in *inbox) behindCanceled() error {
	tasks, err := in.BehindCanceled()
	for _, t := range tasks {
		rows, _, err := in.List(store.Filter{IDs: t.BlockedBy, Statuses: []task.Status{task.Canceled}})
		if err != nil {
			return err
		}
		var ids []string
		for _, row := range rows {
			ids = append(ids, string(row.ID))
		}
		message := fmt.Sprintf("it waits for %s, which was canceled or rejected", strings.Join(ids, ", "))
		remedy := task.Remedy{Means: task.ByUnblocking, Task: t.ID, Value: strings.Join(ids, ",")}
		in.add(t, task.Attention{Kind: task.NeedsBlocker, Message: message, Remedy: remedy}, ids)
	}
	return err
}

func (in *inbox) quarantined() error {
	files, err := in.FaultyFiles()
	for _, file := range files {
		t, err := in.about(file.Task, file.Path)
		if err != nil {
			return err
		}
		t.Path = file.Path
		in.add(t, task.Attention{Kind: task.NeedsFile, Message: file.Faults()[0].String()}, file.Path)
	}
	return err
}

func (in *inbox) alerts() error {
	alerts, err := in.Alerts(in.facts.Now)
	for _, a := range alerts {
		t, err := in.about(a.Task, a.Subject)
		if err != nil {
			return err
		}
		if !t.Archived && (!t.Marks.Status.Closed() || a.Kind == task.NeedsFile) {
			in.add(t, a.Attention, a.Subject, a.Until)
		}
	}
	return err
}

func (in *inbox) about(id task.ID, otherwise string) (task.Task, error) {
	t, err := in.Find(id)
	if t.ID == "" {
		t.Title, t.Priority = otherwise, 5
	}
	return t, err
}

// ahead lists the recurring tasks that a wrong clock has stopped.
func (in *inbox) ahead() error {
	tasks, err := in.SpentAfter(in.facts.Horizon())
	for _, t := range tasks {
		if a := t.Ahead(in.facts); a.Kind != "" {
			in.add(t, a, t.Reached())
		}
	}
	return err
}
