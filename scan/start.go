package scan

import (
	"context"
	"errors"
	"time"

	"taskboard/gitsync"
	"taskboard/store/task"
)

// reserve finds a task's route and takes the locks that its poll or run needs, or says what it waits for.
func (s *scanner) reserve(ctx context.Context, r router, t task.Task) (j *job, wait *task.Wait, err error) {
	j = &job{scanner: s, due: t, task: t, tools: r.local.Tools, policy: r.Policy, began: time.Now()}
	if r.PolicyFault != nil {
		return j, &task.Wait{Code: codePolicy, Why: r.PolicyFault.Error()}, nil
	}
	j.to, wait, err = r.route(t)
	if err == nil && (j.to.pool != "" || wait != nil && wait.Code == codeAgent) {
		err = r.pauseMissing(j.to)
	}
	if err == nil && wait == nil && j.isPoll() {
		wait, err = r.clonePaused()
	}
	if wait != nil || err != nil {
		return j, wait, err
	}
	if j.isPoll() {
		wait, err = j.reservePoll()
	} else {
		wait, err = j.reserveRun(ctx, r)
	}
	if wait != nil || err != nil {
		j.release()
	}
	return j, j.to.explain(wait), err
}

// claimed is how one job's claim went. The zero value has won.
type claimed struct {
	wait *task.Wait
	// refusal is a task.ErrConflict.
	refusal error
}

// start claims reserved jobs in one transaction, begins those that win, and releases the others.
func (s *scanner) start(ctx context.Context, r router, jobs []*job) ([]claimed, error) {
	results := make([]claimed, len(jobs))
	// own are the runs of this clone to which a claim has lost.
	own := map[task.ID]task.RunID{}
	err := s.board.Write(ctx, func(tx *gitsync.Tx) error {
		for i, j := range jobs {
			var wait *task.Wait
			err := tx.Attempt(func() (err error) {
				if j.isPoll() {
					return j.claimPoll(tx)
				}
				wait, err = j.claimRun(tx, r)
				return err
			})
			if err != nil && !errors.Is(err, task.ErrConflict) {
				return err
			}
			results[i] = claimed{j.to.explain(wait), err}
			if known := tx.Heard[j.due.ID].Marks; err != nil && known.Clone == tx.Facts.Clone && known.Run != "" {
				own[j.due.ID] = known.Run
			}
		}
		return nil
	})
	if err != nil {
		releaseAll(jobs)
		return nil, err
	}
	for i, j := range jobs {
		if results[i].wait == nil && results[i].refusal == nil {
			s.begin(ctx, r, j)
		} else {
			j.release()
		}
	}
	if err := s.board.EndUnstored(ctx, r.View, own); err != nil {
		s.complain("a run that never began stays at the arbiter until its lease runs out", "cause", err)
	}
	return results, nil
}

// begin hands a claimed job to a goroutine of its own.
func (s *scanner) begin(ctx context.Context, r router, j *job) {
	work := j.runTool
	if !j.isPoll() {
		work = j.runAgent
		if j.firstRecord.Outcome == task.Missed {
			s.log.Info("missed", "task", j.task.ID, "detail", j.firstRecord.Detail)
		}
		// A start that git did not have would, with the database lost, be a run that nothing counts.
		counted := j.task.IsFollowUp() || j.task.AllowedAttempts(r.Facts) > 1
		j.starting.Store(s.pace.take() || counted)
	}
	delete(s.picked, j.task.ID)
	s.jobs[j.task.ID] = j
	ctx, j.stop = context.WithCancelCause(ctx)
	go func() {
		defer j.stop(nil)
		work(ctx)
		j.release()
		s.ended <- j
	}()
}

func releaseAll(jobs []*job) {
	for _, j := range jobs {
		j.release()
	}
}
