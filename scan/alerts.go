package scan

import (
	"context"
	"fmt"
	"slices"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/task"
)

// setAlert raises an alert, or clears it if it has no message. It writes only if that changes something.
func (s *scanner) setAlert(ctx context.Context, v gitsync.View, want store.Alert) error {
	alerts, err := v.Alerts(v.Facts.Now)
	have := ""
	for _, a := range alerts {
		if a.Kind == want.Kind && a.Subject == want.Subject {
			have = a.Message
		}
	}
	if err != nil || have == want.Message {
		return err
	}
	return s.board.Write(ctx, func(tx *gitsync.Tx) (err error) {
		_, err = tx.SetAlert(want)
		return err
	})
}

// reportArbiter keeps the inbox true about whether the arbiter lets this clone claim.
func (s *scanner) reportArbiter(ctx context.Context, v gitsync.View, failure error) error {
	if ctx.Err() != nil {
		return nil
	}
	if failure != nil {
		s.complain("no agent is started", "cause", failure)
	}
	return s.setAlert(ctx, v, gitsync.ArbiterAlert(failure))
}

// reportBudgets keeps one inbox entry for each agent whose budget has held work back, while the budget is used up.
func (s *scanner) reportBudgets(ctx context.Context, r router, overBudget []string) error {
	alerts, err := r.Alerts(r.Facts.Now)
	if err != nil {
		return err
	}
	for _, a := range alerts {
		if a.Kind == task.NeedsBrake {
			overBudget = append(overBudget, a.Subject[1:])
		}
	}
	for _, name := range overBudget {
		alert := store.Alert{Attention: task.Attention{Kind: task.NeedsBrake}, Subject: "@" + name}
		wait, err := r.budget(name)
		if err != nil {
			return err
		}
		if wait != nil {
			alert.Message, alert.Remedy = wait.Why, wait.Remedy
			_, alert.Until = r.today()
		}
		if err := s.setAlert(ctx, r.View, alert); err != nil {
			return err
		}
	}
	return nil
}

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
