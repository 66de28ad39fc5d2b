package scan

import (
	"context"
	"slices"
	"strings"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store/task"
)

func taken(how string) error {
	return run.Stopped{Cause: agent.Taken, Why: "the task was taken from the run: " + how}
}

// stopTaken stops the jobs whose tasks were taken from them.
func (s *scanner) stopTaken(ctx context.Context, v gitsync.View) error {
	for id, j := range s.jobs {
		if j.run != nil && j.run.Over.Load() {
			continue // its own end would look like someone else's change
		}
		t, err := v.Find(id)
		if err != nil {
			return err
		}
		switch {
		case j.run != nil && t.Halted(j.task.Marks.Run):
			j.stop(run.Stopped{Cause: agent.Taken, Why: t.Halt.Why})
		case !j.lost(ctx, v, t):
		case t.Archived:
			j.stop(taken("its file was deleted"))
		case s.board.Arbitrated(v.Policy) && t.Marks.Round == j.task.Marks.Round && t.Marks.Status == task.Todo:
			j.stop(errLeaseLost) // another clone has taken the run for dead
		default:
			j.stop(taken("it was set to " + string(t.Marks.Status)))
		}
	}
	return nil
}

// lost reports whether the job's task, which is now t, was taken from it.
func (j *job) lost(ctx context.Context, v gitsync.View, t task.Task) bool {
	switch {
	case t.ID == "":
		return false // the database was rebuilt from before the task's first commit
	case t.Archived || t.Marks.Status == task.Canceled:
		return true
	case j.task.Marks.Run == "":
		return t.Marks.Status != task.Todo // a poll
	case t.Marks.Round == j.task.Marks.Round && t.Marks.Status == task.InProgress:
		return false // two clones have started it; both results are kept, or the arbiter's lease ends one
	}
	return t.TakenFrom(j.task.Marks) && !j.typedByAgent(ctx, v, t)
}

// typedByAgent reports whether the job's agent finished or blocked its task by committing the file.
func (j *job) typedByAgent(ctx context.Context, v gitsync.View, t task.Task) bool {
	status := t.Marks.Status
	if status == task.Backlog || status == task.InProgress || status == task.Todo && !t.When.Recurring() {
		return false
	}
	// The board answers a typed `done` with in_review or, on a recurring task, with todo.
	typed := task.Done
	if status == task.Blocked {
		typed = status
	}
	since := j.tip.String() + ".." + v.Tip.String()
	author, err := j.scanner.board.Git(ctx, "log", "--format=%an", "-G^status: *"+string(typed), since, "--", ":(literal)"+t.Path)
	if err != nil {
		return false
	}
	return slices.Contains(strings.Split(string(author), "\n"), j.to.name)
}
