package store

import "taskboard/store/task"

// LatestRun reads the receipt of the last run that started for a task. It is the zero value if none has.
func (r Reader) LatestRun(id task.ID) (task.Run, error) {
	return r.latestRun(id, "'skipped', 'missed'")
}

// LatestEndedRun is LatestRun without the runs that are under way.
func (r Reader) LatestEndedRun(id task.ID) (task.Run, error) {
	return r.latestRun(id, "'skipped', 'missed', 'running'")
}

func (r Reader) latestRun(id task.ID, but string) (task.Run, error) {
	runs, err := all(r, scanRun, selectRun+"WHERE task = ? AND outcome NOT IN ("+but+") ORDER BY started DESC, seq DESC LIMIT 1", string(id))
	if len(runs) == 0 {
		return task.Run{}, err
	}
	return runs[0], err
}
