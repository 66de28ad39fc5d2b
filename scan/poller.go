package scan

import (
	"context"
	"fmt"
	"slices"

	"taskboard/store"
	"taskboard/store/task"
)

// reportPolledElsewhere keeps an inbox entry for each tool job whose tool is here, and which
// belongs to another clone. Quiet polls leave no trace, so nothing else would show that that clone is gone.
func (s *scanner) reportPolledElsewhere(ctx context.Context, r router) error {
	alerts, err := r.Alerts(r.Facts.Now)
	if err != nil {
		return err
	}
	messages := map[task.ID]string{}
	for _, a := range alerts {
		if a.Kind == task.NeedsPoller {
			messages[a.Task] = ""
		}
	}
	jobs, err := r.strangersJobs()
	if err != nil {
		return err
	}
	for _, t := range jobs {
		messages[t.ID] = fmt.Sprintf("clone %s polls it, so this one does not; if that clone is gone, `taskboard run %s` moves the job here, and if not, remove the tool %s here",
			t.Marks.Poller, t.ID, t.ToolName)
	}
	for id, message := range messages {
		alert := store.Alert{Attention: task.Attention{Kind: task.NeedsPoller, Message: message}, Subject: string(id), Task: id}
		if err := s.setAlert(ctx, r.View, alert); err != nil {
			return err
		}
	}
	return nil
}

// strangersJobs lists the jobs of other clones whose tools this one has too.
func (r router) strangersJobs() ([]task.Task, error) {
	if len(r.local.Tools) == 0 {
		return nil, nil
	}
	jobs, err := r.PolledElsewhere(r.Facts.Clone)
	return slices.DeleteFunc(jobs, func(t task.Task) bool {
		_, here := r.local.Tools[t.ToolName]
		return !here
	}), err
}
