package store

import "taskboard/store/task"

// LatestRun reads the receipt of the last run that started for a task. It is the zero value if none has.
func (r Reader) LatestRun(id task.ID) (task.Run, error) {
	runs, err := all(r, scanRun, selectRun+"WHERE task = ? AND outcome NOT IN ('skipped', 'missed') ORDER BY started DESC, seq DESC LIMIT 1", string(id))
	if len(runs) == 0 {
		return task.Run{}, err
	}
	return runs[0], err
}
