package board

import (
	"slices"

	"taskboard/store"
	"taskboard/store/task"
)

// InboxStubs has one stub for each entry of Inbox, in another order. It is for
// counting and marking: of the kinds that come in thousands it reads no task.
func InboxStubs(r store.Reader, f task.Facts, e Equipment) ([]store.InboxStub, error) {
	stubs, err := r.OwnStubs()
	if err != nil {
		return nil, err
	}
	in := &inbox{Reader: r, facts: f, equipment: e}
	asked, err := in.questionIDs()
	if err != nil {
		return nil, err
	}
	for _, id := range asked {
		stubs = append(stubs, store.InboxStub{Task: id, Kind: task.NeedsAnswer})
	}
	stuck, err := r.BehindCanceledIDs()
	if err != nil {
		return nil, err
	}
	for _, id := range stuck {
		stubs = append(stubs, store.InboxStub{Task: id, Kind: task.NeedsBlocker})
	}
	for _, part := range []func() error{in.ahead, in.quarantined, in.alerts, in.lacking} {
		if err := part(); err != nil {
			return nil, err
		}
	}
	for _, item := range in.items {
		stubs = append(stubs, store.InboxStub{Task: item.Task.ID, Kind: item.Kind})
	}
	return stubs, nil
}

func (in *inbox) personLanes() ([]string, error) {
	lanes, err := in.Lanes()
	return slices.DeleteFunc(lanes, func(lane string) bool { return !store.PersonLane(lane, in.facts.People) }), err
}

func (in *inbox) questionIDs() ([]task.ID, error) {
	lanes, err := in.personLanes()
	if err != nil || len(lanes) == 0 {
		return nil, err
	}
	ids, err := in.DueIDs(lanes, in.facts.Now)
	if err != nil {
		return nil, err
	}
	unready, err := in.unready()
	return slices.DeleteFunc(ids, func(id task.ID) bool { return unready[id].ID != "" }), err
}

// unready gives the tasks that are due and still cannot be claimed.
func (in *inbox) unready() (map[task.ID]task.Task, error) {
	doubtful, err := in.DueMaySkip(in.facts.Now)
	unready := map[task.ID]task.Task{}
	for _, t := range doubtful {
		if _, wait := task.Ready(t, in.facts); wait != nil {
			unready[t.ID] = t
		}
	}
	return unready, err
}
