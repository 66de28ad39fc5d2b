package task

import (
	"fmt"
	"slices"
	"time"
)

const (
	shortestRest = time.Minute
	// longRest is where doubling ends, and from where a person is told.
	longRest = time.Hour
	// furthestRest bounds a time that a program gave.
	furthestRest = 366 * 24 * time.Hour
	// mostRests is how many limits in a row pause an agent.
	mostRests = 24
)

// AgentState is what the ends of its runs, and people, have done to an agent in
// one clone. The zero value is an agent that may start.
type AgentState struct {
	// Paused says why it starts nothing until it is resumed.
	Paused string `json:"paused,omitzero"`
	// Unfit says that the pause is for a missing program or login, which new settings may mend.
	Unfit bool `json:"unfit,omitzero"`
	Rest  Rest `json:"rest,omitzero"`
	// Failed lists the different tasks on which its program has failed since it last succeeded.
	Failed []ID `json:"failed,omitzero"`
}

// Rest is a row of limits that an agent has met.
type Rest struct {
	Count int `json:"count"`
	// First and Last are when the first limit and the latest were met.
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	Until time.Time `json:"until"`
	// Why is what the latest run said.
	Why string `json:"why"`
}

// IsZero reports whether there is nothing to remember.
func (a AgentState) IsZero() bool { return a.Paused == "" && a.Rest.Count == 0 && len(a.Failed) == 0 }

// Resting reports whether the agent is waiting for a limit to end.
func (a AgentState) Resting(now time.Time) bool { return now.Before(a.Rest.Until) }

// Pause stops the agent. A pause that stands keeps its reason.
func (a AgentState) Pause(why string) AgentState {
	if a.Paused == "" {
		a.Paused = why
	}
	return a
}

// Disable pauses an agent that cannot work as it is set up.
func (a AgentState) Disable(why string) AgentState {
	a.Unfit = a.Unfit || a.Paused == ""
	return a.Pause(why)
}

// Unpause ends a pause, and leaves a rest to run its course.
func (a AgentState) Unpause() AgentState { return AgentState{Rest: a.Rest} }

// overtaken reports whether a run was under way already when the latest limit was met. Its end says nothing of the time since.
func (a AgentState) overtaken(run Run) bool {
	return a.Rest.Count > 0 && !run.Started.After(a.Rest.Last)
}

// Limited is the state after a run met a limit, which ends at until if the program said so.
func (a AgentState) Limited(run Run, until time.Time) AgentState {
	now, rest := run.Ended, a.Rest
	if rest.Count == 0 {
		rest.First = now
	}
	if !a.overtaken(run) {
		rest.Count++
		rest.Last = now
	}
	if rest.Count >= mostRests {
		a.Rest = Rest{}
		return a.Pause(fmt.Sprintf("it met a limit %d times in a row, the last time with: %s", mostRests, run.Detail))
	}
	length := min(shortestRest<<(rest.Count-1), longRest)
	if !until.IsZero() {
		length = min(max(until.Sub(now), shortestRest), furthestRest)
	}
	// Times are whole seconds, and a rest must not end early.
	end := now.Add(length + time.Second - 1).Truncate(time.Second)
	rest.Until, rest.Why = later(rest.Until, end), run.Detail
	a.Rest = rest
	return a
}

// Worked is the state after a run whose program succeeded.
func (a AgentState) Worked(run Run) AgentState {
	a.Failed = nil
	return a.served(run)
}

// Broke is the state after a run whose program failed. It is the breaker: limit different tasks in a row pause the agent.
func (a AgentState) Broke(run Run, limit int) AgentState {
	if a.Paused == "" && !slices.Contains(a.Failed, run.Task) {
		a.Failed = append(slices.Clone(a.Failed), run.Task)
	}
	if len(a.Failed) >= limit {
		a = a.Pause(fmt.Sprintf("it failed on %d different tasks in a row, on %s with: %s", len(a.Failed), run.Task, run.Detail))
	}
	return a.served(run)
}

// served ends the row of limits.
func (a AgentState) served(run Run) AgentState {
	if !a.overtaken(run) {
		a.Rest = Rest{}
	}
	return a
}

// Attention says what the state asks of a person.
func (a AgentState) Attention(name string, now time.Time) Attention {
	long := a.Rest.Until.Sub(a.Rest.First)
	switch {
	case a.Paused != "":
		return a.Wait(name, now).Attention()
	case long < longRest, long == longRest && a.Rest.Count == 1:
		return Attention{}
	case a.Resting(now.Add(-shortestRest)):
		// The entry outlasts the rest a little, so that a row of rests is one entry and one notice.
		return a.restWait(name).Attention()
	}
	return Attention{}
}

// Wait says why the agent starts nothing now, or is nil.
func (a AgentState) Wait(name string, now time.Time) *Wait {
	switch {
	case a.Paused != "":
		return untilResumed(NeedsResuming, fmt.Sprintf("agent %s is paused: %s", name, a.Paused), name, "lets it go on")
	case a.Resting(now):
		return a.restWait(name)
	}
	return nil
}

func (a AgentState) restWait(name string) *Wait {
	why := fmt.Sprintf("agent %s is resting until %s: %s", name, stamp(a.Rest.Until), a.Rest.Why)
	return untilResumed(NeedsQuota, why, name, "ends the rest before that")
}

// ClonePaused is the wait of all work in a clone that is paused for this reason.
func ClonePaused(why string) *Wait {
	return untilResumed(NeedsResuming, "this clone is paused: "+why, "", "lets it go on")
}

func untilResumed(need Need, why, agent, effect string) *Wait {
	return &Wait{Code: string(need), Why: why, Remedy: Remedy{Means: ByResuming, Value: agent, Effect: effect}}
}
