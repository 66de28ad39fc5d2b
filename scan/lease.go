package scan

import (
	"context"
	"time"

	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store/task"
)

var errLeaseLost = run.Stopped{Cause: agent.LeaseLost, Why: "its lease at the arbiter could not be renewed"}

// renewals is how often a run's lease is renewed within its length.
const renewals = 6

// keepLease renews the run's lease until ctx ends. If it cannot, it stops the
// agent with half the lease left, so that the agent is gone before any other
// machine may take it for dead. since is a time before the lease began.
func (j *job) keepLease(ctx context.Context, since time.Time) {
	if j.policy.Arbiter == "" {
		j.showLife(ctx)
		return
	}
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

// showLife renews the run's lease at a git remote until ctx ends. Losing the remote
// stops nothing. The agent is stopped only if the task has since gone to someone else.
func (j *job) showLife(ctx context.Context) {
	keeper, err := j.scanner.board.Arbiter(ctx, j.policy)
	if err != nil {
		return
	}
	length, mine := j.policy.Limits.RunLease, j.task.Marks
	for wait := keeper.RenewEvery(length); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if !j.contested() {
			return
		}
		wait = keeper.RenewEvery(length)
		held, err := keeper.Renew(ctx, j.task.ID, mine.Run, length)
		if err != nil {
			wait /= renewals
		}
		if held || err != nil {
			continue
		}
		known, _ := keeper.Marks(ctx, j.task.ID) // unread, it is asked for again
		if known.Round > mine.Round || known.Holder != "" && known.Run != mine.Run && known.Compare(mine) > 0 {
			j.stop(errLeaseLost)
			return
		}
	}
}

func (j *job) renew(ctx context.Context, patience time.Duration) (held bool, err error) {
	keeper, err := j.scanner.board.Arbiter(ctx, j.policy)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return keeper.Renew(ctx, j.task.ID, j.task.Marks.Run, j.policy.Limits.RunLease)
}

// contested reports whether the task is, or could be, claimed. If its agent has
// finished it or reported a blocker, the agent needs no lease to end its output.
func (j *job) contested() bool {
	t, err := j.scanner.board.Read().Find(j.task.ID)
	return err != nil || t.Marks.Status == task.InProgress || t.Marks.Status == task.Todo
}
