package run

import (
	"taskboard/scan/agent"
	"taskboard/store/task"
)

// affectAgent stores what the run's end does to its agent. That comes before the
// end itself is stored, so that no claim can fall between the two.
func (r *Run) affectAgent() {
	err := r.Persist(func() error { return r.Board.ChangeAgent(r.Name, r.stateAfter) })
	if err != nil {
		r.Board.Log().Error("the state of an agent could not be stored", "agent", r.Name, "error", err)
	}
	// With no rest or pause on record, a task that is owed its run would start again at once, without end.
	r.unserved = err == nil && r.outcome.Unserved()
}

// stateAfter goes by how the program ended: a failed check is not the agent's failure.
func (r *Run) stateAfter(a task.AgentState) task.AgentState {
	run := r.Receipt
	run.Detail = task.OneLine(r.Board.Masker().Mask(r.result.Detail), 300)
	switch cause := r.result.Cause; {
	case cause == agent.NoFailure:
		return a.Worked(run)
	case cause == agent.Limited:
		return a.Limited(run, r.result.Until)
	case cause.Unfit():
		return a.Disable(run.Detail)
	case r.outcome.Cause != cause, cause == agent.Killed:
		return a // it was ended from outside
	}
	return a.Broke(run, r.Failures)
}
