package task

import "fmt"

// A tool's cursor stays in its clone, since it may hold secrets and changes with
// quiet polls. So a job belongs to the clone that first starts its agent: that
// claim is arbitrated and committed anyway, and carries the clone in its marks.

// NeedsPoller is the kind of the inbox entry of a clone that has the tool of another clone's job.
const NeedsPoller Need = "polled_elsewhere"

// PolledElsewhere reports whether the task is a tool job that belongs to another clone.
func (t Task) PolledElsewhere(f Facts) bool {
	return t.Type == ToolJob && t.Marks.Poller != "" && t.Marks.Poller != f.Clone
}

// PollerWait is the wait of such a job.
func (t Task) PollerWait() *Wait {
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
