package task

import "fmt"

// A tool's cursor stays in its clone, since it may hold secrets and changes with
// quiet polls. So a job belongs to the clone that first starts its agent: that
// claim is arbitrated and committed anyway, and carries the clone in its marks.

// PolledElsewhere reports whether the task is a tool job that belongs to another clone.
func (t Task) PolledElsewhere(f Facts) bool {
	return t.Type == ToolJob && t.Marks.Poller != "" && t.Marks.Poller != f.Clone
}

// pollerWait is the wait of such a job.
func (t Task) pollerWait() *Wait {
	why := fmt.Sprintf("clone %s polls it and has its cursor", t.Marks.Poller)
	return t.waitUntil(string(NeedsPoller), why, ByRunning, "moves it here, where its tool may report old news once more")
}

// bindPoller gives a tool job that starts its agent to this clone. A board of format 1 cannot say so.
func (x *transition) bindPoller() {
	if x.Task.Type == ToolJob && !x.f.Format1 {
		x.Task.Marks.Poller = x.f.Clone
	}
}

// takeOver moves another clone's job here, in a round that outranks what that clone does meanwhile.
func (x *transition) takeOver() {
	t := x.Task
	if !t.PolledElsewhere(x.f) || t.Marks.Status != Todo {
		return
	}
	x.Task.Marks.Round, x.Task.Marks.Poller = t.Marks.Round+1, x.f.Clone
	x.remark("It is now polled by clone %s, and no longer by %s.", x.f.Clone, t.Marks.Poller)
}

func (x *transition) poll() error {
	if x.e.Force {
		x.takeOver()
	}
	turn, w := Ready(x.Task, x.f)
	if x.e.Force && (w != nil || !turn.Poll) && !x.Task.Woken {
		turn, w = Turn{Poll: true, Planned: later(x.f.Now, x.Task.Passed)}, x.Task.unavailable(x.f)
	}
	switch {
	case w != nil:
		return Conflict("cannot poll %s: %s", x.Task.ID, w)
	case !turn.Poll:
		return Conflict("cannot poll %s: its last output still waits for its agent", x.Task.ID)
	}
	x.Task.Passed = turn.Planned
	return nil
}

// A tool's output is Woken until a run is started with it, and Unhandled from
// then until a run has succeeded with it.

// HasOutput reports whether a tool job's next run is to be given its tool's output.
func (t Task) HasOutput() bool { return t.Woken || t.Unhandled }

// settleOutput lets go of the output that a run has succeeded with. An agent
// that reported a blocker has exited well, but has not handled it.
func (x *transition) settleOutput() {
	t := &x.Task
	stuck := t.Marks.Status == Blocked || t.Marks.Status == Backlog
	if t.Unhandled && x.e.Run.Outcome == Succeeded && !stuck {
		t.Unhandled, t.Woken = false, false
	}
}

// redeliver has a tool job that was set to todo start with the output that it kept.
func (x *transition) redeliver() {
	if t := &x.Task; t.Unhandled && t.Type == ToolJob && t.Marks.Status == Todo {
		t.Woken = true
	}
}

// WakesNobody says why a tool job with no agent as its assignee cannot run. It is "" for any other task.
func (s Spec) WakesNobody(people []string) string {
	if s.Type == ToolJob && (s.Assignee == "" || s.ForPerson(people)) {
		return "it can never run: a tool job needs an agent to wake"
	}
	return ""
}
