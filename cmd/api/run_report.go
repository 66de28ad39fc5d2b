package api

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"

	"taskboard/scan/agent"
	"taskboard/store/task"
)

const (
	// stretchBytes is about how much of a transcript a report has.
	stretchBytes = 256 << 10
	// eventFrame is about what an event's number, time and kind take of that.
	eventFrame = 64
)

// Stretch picks a part of a transcript by the `seq` of its events. The zero value picks the end.
type Stretch struct {
	// From is the first event, or else Before the one that follows the last.
	From, Before int64
}

// RunReport is a run's receipt, the outline of its transcript and a stretch of that.
type RunReport struct {
	// Run has, while it goes on, the usage so far.
	Run task.Run
	// Task has only its id if the board does not have it.
	Task task.Task
	// Latest is the task's last run, which may be this one.
	Latest task.RunID
	agent.Outline
	Events []agent.Event
	// Earlier and Later say that there are events on that side of the stretch.
	Earlier, Later bool
	// Absent says why there is no transcript.
	Absent string
}

// Receipt reads the run with this id. It takes no task's name for its latest run, which would be another in time.
func (v View) Receipt(ctx context.Context, id task.RunID) (task.Run, error) {
	run, err := v.runNamed(ctx, string(id))
	if errors.Is(err, task.ErrNotFound) || err == nil && run.ID != id {
		return task.Run{}, task.NotFound("no run %q", id)
	}
	return run, err
}

// RunReport reads how a run went. It takes about as long for a transcript of any length.
func (v View) RunReport(ctx context.Context, id task.RunID, s Stretch) (RunReport, error) {
	run, err := v.Receipt(ctx, id)
	if err != nil {
		return RunReport{}, err
	}
	t, err := v.Find(run.Task)
	if err != nil {
		return RunReport{}, err
	}
	t.ID = run.Task
	latest, err := v.LatestRun(run.Task)
	if err != nil {
		return RunReport{}, err
	}
	r := RunReport{Run: run, Task: t, Latest: cmp.Or(latest.ID, id)}
	if run.Outcome == task.Skipped || run.Outcome == task.Missed {
		r.Absent = "no agent was started, so there is no transcript"
		return r, nil
	}
	r.Outline, err = v.outline(id)
	if err != nil {
		return RunReport{}, err
	}
	if run.Outcome == task.Running {
		r.Run.Usage = agent.UsageSoFar(v.board.clone.RunLog(id))
	}
	err = v.readStretch(&r, s)
	if errors.Is(err, task.ErrNotFound) {
		r.Absent, err = err.Error(), nil
	}
	return r, err
}

// outline is empty for a run whose transcript this clone lacks.
func (v View) outline(id task.RunID) (agent.Outline, error) {
	o, err := agent.ReadOutline(v.board.clone.RunLog(id))
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	return o, err
}

func (v View) readStretch(r *RunReport, s Stretch) (err error) {
	after, before := s.From-1, int64(math.MaxInt64)
	if s.From == 0 {
		before = cmp.Or(s.Before, before)
		after, err = agent.Rewind(v.board.clone.RunLog(r.Run.ID), before, stretchBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	t, err := v.transcript(r.Run, after)
	r.Earlier, r.Later = after > 0, t.More
	// Twice the size leaves room for what a run has added since Rewind. The first event may be of any length.
	left := 2 * stretchBytes
	for i, e := range t.Events {
		if e.Seq >= before || left <= 0 {
			r.Later = true
			break
		}
		r.Events = append(r.Events, e)
		if i > 0 {
			left -= eventFrame + len(e.Text) + len(e.Input) + len(e.Output)
		}
	}
	return err
}
