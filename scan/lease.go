package scan

import (
	"context"
	"errors"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/task"
)

var errLeaseLost = errors.New("its lease at the arbiter could not be renewed")

const (
	// renewals is how often a run's lease is renewed within its length.
	renewals = 6
	// lostFor is how long a one-off that another clone has taken is not tried again.
	lostFor = 10 * time.Second
)

// keepLease renews the run's lease until ctx ends. If it cannot, it stops the
// agent with half the lease left, so that the agent is gone before any other
// machine may take it for dead. since is a time before the lease began.
func (j *job) keepLease(ctx context.Context, since time.Time) {
	length := j.policy.Limits.RunLease
	// Timers stand still while the machine sleeps, and the lease does not.
	left := func() time.Duration { return length/2 - max(time.Since(since), time.Since(since.Round(0))) }
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(length/renewals, left())):
		}
		asked := time.Now()
		held, err := j.renew(ctx, left())
		switch {
		case ctx.Err() != nil || !j.contested():
			return
		case held:
			since = asked
		case err == nil || left() <= 0:
			j.stop(errLeaseLost)
			return
		}
	}
}

func (j *job) renew(ctx context.Context, patience time.Duration) (held bool, err error) {
	gate, err := j.scanner.board.Arbiter(j.policy)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return gate.Renew(ctx, j.task.ID, j.task.Marks.Run, j.policy.Limits.RunLease)
}

// contested reports whether the task is, or could be, claimed. If its agent has
// finished it or reported a blocker, the agent needs no lease to end its output.
func (j *job) contested() bool {
	t, err := j.scanner.board.Read().Find(j.task.ID)
	return err != nil || t.Marks.Status == task.InProgress || t.Marks.Status == task.Todo
}

// arbitrate reports whether claims can be made now, and keeps the inbox true about that.
func (s *scanner) arbitrate(ctx context.Context, v gitsync.View) (reachable bool, err error) {
	failure := s.board.Arbitrate(ctx, v)
	if failure != nil && s.only != "" {
		return false, failure
	}
	if failure != nil {
		s.complain("no agent is started", "cause", failure)
	}
	if ctx.Err() != nil {
		return false, nil
	}
	return failure == nil, s.setAlert(ctx, v, store.AlertOf(task.NeedsSync, "arbiter", "", failure))
}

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
