package board

import (
	"slices"

	"taskboard/store/task"
)

// GuardBlockers refuses an agent to free t from any of its blockers but those
// kept, if that blocker waits for a person's decision, itself or through others.
func (tx *Tx) GuardBlockers(t task.Task, kept []task.ID, people []string) error {
	dropped := slices.DeleteFunc(slices.Clone(t.BlockedBy), func(id task.ID) bool { return slices.Contains(kept, id) })
	if len(dropped) == 0 {
		return nil
	}
	lost, err := tx.gates(dropped, people)
	if err != nil || len(lost) == 0 {
		return err
	}
	left, err := tx.gates(kept, people)
	if err != nil {
		return err
	}
	for _, gate := range lost {
		if !slices.Contains(left, gate) {
			return task.Conflict("%s waits for a person's decision on %s, and an agent cannot go past that; ask a person", t.ID, gate)
		}
	}
	return nil
}

// gates lists the tasks that only a person can make done, among the given
// blockers and those behind them. A rejected approval is one: it keeps holding.
func (tx *Tx) gates(blockers []task.ID, people []string) (gates []task.ID, err error) {
	seen := map[task.ID]bool{}
	for queue := slices.Clone(blockers); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		t, err := tx.Find(queue[0])
		if err != nil {
			return nil, err
		}
		if t.Marks.Status == task.Done {
			continue
		}
		inside, err := tx.stepNeedsPerson(t, people)
		if err != nil {
			return nil, err
		}
		if inside || t.NeedsPerson(people) {
			gates = append(gates, t.ID)
		}
		queue = append(queue, t.BlockedBy...)
	}
	return gates, nil
}
