package api

import (
	"maps"
	"slices"

	"taskboard/scan"
	"taskboard/scan/advice"
	"taskboard/store/task"
)

// standings says who is paused, resting or out of budget.
func (d *doctor) standings() error {
	states, err := d.clone.States()
	if err != nil {
		return err
	}
	if states.Paused != "" {
		wait := advice.Wait(*task.ClonePaused(states.Paused))
		d.add("agents", isWarning, wait.Fix, "%s", wait.Why)
		return nil
	}
	standings, err := scan.Standings(d.ctx, d.clone, d.view)
	for _, name := range slices.Sorted(maps.Keys(standings)) {
		if s := standings[name]; !s.Ready() {
			d.add("agents", isWarning, s.Fix, "%s", s.Reason)
		}
	}
	return err
}
