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
	isOwner := func(person string) bool { return task.SameName(person, owner) }
	return e.Kind == task.NeedsHindsight || isOwner(name) || !slices.ContainsFunc(people, isOwner)
}

// inbox collects items.
type inbox struct {
	store.Reader
	facts     task.Facts
	equipment Equipment
	// only, unless it is nil, has the tasks whose entries are wanted. "" stands for the entries about no task.
	only  []task.ID
	items []InboxEntry
}

// boardPriority is that of an entry about no task.
const boardPriority = 5

func (in *inbox) add(t task.Task, a task.Attention, key ...any) {
	in.addKeyed(t, a, fmt.Sprintln(a.Kind, t.ID, key))
}

func (in *inbox) addKeyed(t task.Task, a task.Attention, key string) {
	if in.only == nil || slices.Contains(in.only, t.ID) {
		in.items = append(in.items, InboxEntry{a, t, key})
	}
}

// Inbox reads everything that needs a person, most urgent first.
func Inbox(r store.Reader, f task.Facts, e Equipment) ([]InboxEntry, error) {
	return (&inbox{Reader: r, facts: f, equipment: e}).read()
}

// InboxOf reads the entries of one task.
func InboxOf(r store.Reader, f task.Facts, e Equipment, id task.ID) ([]InboxEntry, error) {
	return (&inbox{Reader: r, facts: f, equipment: e, only: []task.ID{id}}).read()
}

// InboxPage reads one stretch of Inbox, given all its stubs, and no task that is not in it.
func InboxPage(r store.Reader, f task.Facts, e Equipment, stubs []store.InboxStub, limit, offset int) ([]InboxEntry, error) {
	if offset >= len(stubs) {
		return nil, nil
	}
	var ids []task.ID
	for _, stub := range stubs {
		ids = append(ids, stub.Task)
	}
	ranks, err := r.Ranks(ids)
	if err != nil {
		return nil, err
	}
	rankOf := map[task.ID]store.Rank{"": {Priority: boardPriority}}
	for _, rank := range ranks {
		rankOf[rank.ID] = rank
	}
	slices.SortFunc(ids, func(a, b task.ID) int { return byUrgency(rankOf[a], rankOf[b]) })
	items, err := (&inbox{Reader: r, facts: f, equipment: e, only: ids[offset:min(offset+limit, len(ids))]}).read()
	// The first task may have entries on the page before, and the last on the next.
	items = items[min(offset-slices.Index(ids, ids[offset]), len(items)):]
	return items[:min(limit, len(items))], err
}

func byUrgency(a, b store.Rank) int {
	return cmp.Or(b.Priority-a.Priority, a.Since.Compare(b.Since), cmp.Compare(a.ID, b.ID))
}

func (e InboxEntry) rank() store.Rank {
	return store.Rank{ID: e.Task.ID, Priority: e.Task.Priority, Since: e.Task.Since}
}

func (in *inbox) read() ([]InboxEntry, error) {
	for _, part := range []func() error{in.own, in.ahead, in.questions, in.behindCanceled, in.quarantined, in.alerts, in.lacking} {
		if err := part(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(in.items, func(a, b InboxEntry) int { return byUrgency(a.rank(), b.rank()) })
	return in.items, nil
}

func (in *inbox) own() error {
	tasks, err := in.NeedingAttention(in.only)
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
	tasks, err := in.DueAmong(store.Filter{IDs: in.only}, lanes, in.facts.Now, -1, nil)
	for _, t := range tasks {
		if _, wait := task.Ready(t, in.facts); wait == nil {
			in.add(t, task.Attention{Kind: task.NeedsAnswer, Message: "do it or answer it, then mark it done"}, t.Marks.Round, t.Marks.Step)
		}
	}
	return err
}

func (in *inbox) behindCanceled() error {
	tasks, err := in.BehindCanceled(in.only)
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
		t.Title, t.Priority = otherwise, boardPriority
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
