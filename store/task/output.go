package task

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
