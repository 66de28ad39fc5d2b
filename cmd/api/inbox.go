package api

import (
	"context"
	"slices"

	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// Entry is one thing that needs a person. One that is about no task has only a title, and perhaps a path.
type Entry struct {
	Row
	task.Attention
	Version string `json:"version"`
	// Run is the run that failed, was cut short or was denied something. Only the inbox gives it.
	Run task.RunID `json:"run,omitzero"`
}

func (v View) entryOf(item InboxEntry) Entry {
	return Entry{Row: Row(store.RowOf(item.Task)), Attention: item.Worded(v.board.wording), Version: item.Task.Version()}
}

// InboxEntry is an Entry with its whole task, as a view gives it.
type InboxEntry = board.InboxEntry

// Inbox lists what needs a person.
func (b *Board) Inbox(ctx context.Context, p Filter) (List[Entry], error) {
	return query(ctx, b, func(v View) (List[Entry], error) {
		items, err := v.inbox(ctx, p)
		if err != nil {
			return List[Entry]{}, err
		}
		list := List[Entry]{[]Entry{}, len(items)}
		for _, item := range Page(items, p.Limit, p.Offset) {
			entry := v.entryOf(item)
			entry.Run, err = v.FailedRun(ctx, item)
			if err != nil {
				return List[Entry]{}, err
			}
			list.Tasks = append(list.Tasks, entry)
		}
		return list, nil
	})
}

// inbox reads the entries whose tasks the filter picks, closed ones too. Its Mine leaves out only what is another person's.
func (v View) inbox(ctx context.Context, f Filter) ([]InboxEntry, error) {
	items, err := v.Inbox()
	if err != nil {
		return nil, err
	}
	mine := f.Mine
	f.Mine = false
	filter, err := v.Resolve(ctx, f)
	if err != nil {
		return nil, err
	}
	items, err = narrowed(v, filter, items, func(e InboxEntry) task.ID { return e.Task.ID })
	if err != nil || !mine {
		return items, err
	}
	me, err := v.me(ctx)
	return slices.DeleteFunc(items, func(e InboxEntry) bool { return !e.IsFor(me.Name, v.Facts.People) }), err
}

// InboxStub is an entry of the inbox without its texts.
type InboxStub = store.InboxStub

// InboxStubs is for counting the inbox and marking its tasks, which it does at a fraction of the cost of reading it.
func (v View) InboxStubs() ([]InboxStub, error) {
	return board.InboxStubs(v.Reader, v.Facts, v.Equipment())
}

// InboxOf reads the entries of one task.
func (v View) InboxOf(id task.ID) ([]InboxEntry, error) {
	return board.InboxOf(v.Reader, v.Facts, v.Equipment(), id)
}

// InboxPage reads one page of the inbox that has these stubs.
func (v View) InboxPage(stubs []InboxStub, limit, offset int) ([]InboxEntry, error) {
	return board.InboxPage(v.Reader, v.Facts, v.Equipment(), stubs, limit, offset)
}

// FailedRun gives the run that an inbox entry is about: one that failed, was cut short or was denied something. It is "" for any other entry.
func (v View) FailedRun(ctx context.Context, e InboxEntry) (task.RunID, error) {
	if e.Task.ID == "" || e.Kind != task.NeedsFix && e.Kind != task.NeedsRerun && e.Kind != task.NeedsPermission {
		return "", nil
	}
	// That only adds other clones' runs, and an inbox must open even where nothing can be written.
	_ = v.board.clone.ReadReceipts(ctx, v.View)
	run, err := v.LatestEndedRun(e.Task.ID)
	if run.Outcome == task.Succeeded && e.Kind == task.NeedsRerun {
		return "", err // it was released afterwards
	}
	return run.ID, err
}
