package api

import (
	"context"
	"slices"

	"taskboard/scan"
	"taskboard/store"
	"taskboard/store/task"
)

// Metrics is the board in numbers.
type Metrics struct {
	Tasks                              map[task.Status]int
	Ready, Inbox, Quarantined, Pending int
	// Agents, Running and Ended are this clone's alone, so that those of several clones add up.
	Agents  map[string]scan.Standing
	Running map[string]int
	Ended   []store.RunSum
}

// Metrics counts tasks and runs.
func (b *Board) Metrics(ctx context.Context) (Metrics, error) {
	return query(ctx, b, func(v View) (Metrics, error) {
		var m Metrics
		if err := m.countTasks(v); err != nil {
			return m, err
		}
		err := m.countRuns(ctx, v)
		return m, err
	})
}

func (m *Metrics) countTasks(v View) error {
	inbox, err := v.InboxStubs()
	if err != nil {
		return err
	}
	quarantined, err := v.Quarantined()
	if err != nil {
		return err
	}
	m.Inbox, m.Quarantined = len(inbox), len(quarantined)
	m.Tasks, err = v.CountByStatus()
	if err != nil {
		return err
	}
	_, m.Ready, err = v.Ready(store.Filter{Limit: 1}, v.Facts)
	if err != nil {
		return err
	}
	m.Pending, err = v.CountPending()
	return err
}

func (m *Metrics) countRuns(ctx context.Context, v View) error {
	if err := v.board.clone.ReadReceipts(ctx, v.View); err != nil {
		return err
	}
	live, err := v.LiveRuns()
	if err != nil {
		return err
	}
	m.Agents, err = scan.Standings(ctx, v.board.clone, v.View)
	if err != nil {
		return err
	}
	m.Running = map[string]int{}
	for name := range m.Agents {
		m.Running[name] = 0
	}
	for _, run := range live {
		m.Running[run.Agent]++
	}
	sums, err := v.SumRuns(store.RunFilter{Clone: v.Facts.Clone}, store.ByAgent, store.ByOutcome)
	m.Ended = slices.DeleteFunc(sums, func(s store.RunSum) bool { return s.Outcome == task.Running })
	return err
}
