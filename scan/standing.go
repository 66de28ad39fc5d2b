package scan

import (
	"context"
	"time"

	"taskboard/gitsync"
	"taskboard/store/task"
)

// Standing says whether an agent may start a run now.
type Standing struct {
	// State is ready, paused, resting or budget.
	State string `json:"state"`
	// Until is when a rest ends, or a budget begins anew.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitzero"`
	Fix    string    `json:"fix,omitzero"`
	// Remedy is what Fix says, for a front end that has other words.
	Remedy task.Remedy `json:"-"`
}

// Ready reports whether nothing holds the agent back.
func (s Standing) Ready() bool { return s.State == codeReady }

// Label is the state as people read it.
func (s Standing) Label() string {
	if s.State == codeBudget {
		return "out of budget"
	}
	return s.State
}

// Standings gives the standing of each of this clone's agents.
func Standings(ctx context.Context, b *gitsync.Clone, v gitsync.View) (map[string]Standing, error) {
	r, err := budgetRouter(ctx, b, v)
	if err != nil {
		return nil, err
	}
	standings := map[string]Standing{}
	for name := range r.local.Agents {
		wait, until, err := r.heldBack(name)
		if err != nil {
			return nil, err
		}
		standings[name] = Standing{State: codeReady}
		if wait != nil {
			standings[name] = Standing{wait.Code, until, wait.Why, wait.Fix, wait.Remedy}
		}
	}
	return standings, nil
}

// heldBack is the one rule for whether an agent may start a run. It gives its pause, rest or used-up budget, and when that
// ends by itself, or nil. It reads the states afresh, so that it can be trusted inside a claim's transaction.
func (r router) heldBack(name string) (wait *task.Wait, until time.Time, err error) {
	states, err := r.board.States()
	if err != nil {
		return nil, until, err
	}
	state := states.Agents[name]
	wait = state.Wait(name, r.Facts.Now)
	switch {
	case states.Paused != "":
		wait = task.ClonePaused(states.Paused)
	case wait == nil:
		_, until = r.today()
		wait, err = r.budget(name)
	case state.Paused == "":
		until = state.Rest.Until
	}
	return worded(wait), until, err
}

// clonePaused says why no tool is polled and no plan begun, or is nil. One agent's pause or rest stops no poll: the output waits for it.
func (r router) clonePaused() (*task.Wait, error) {
	states, err := r.board.States()
	if states.Paused == "" {
		return nil, err
	}
	return worded(task.ClonePaused(states.Paused)), nil
}

// pauseMissing pauses those of a due task's agents that cannot be started. Nothing is spent on finding that out.
func (r router) pauseMissing(to route) error {
	for _, name := range r.candidates(to) {
		settings, known := r.local.Agents[name]
		if !known {
			continue
		}
		missing := r.find(settings.Tool)
		if missing == nil {
			continue
		}
		why := task.OneLine(r.board.Masker().Mask(missing.Error()), 300)
		if err := r.board.ChangeAgent(name, func(a task.AgentState) task.AgentState { return a.Disable(why) }); err != nil {
			return err
		}
	}
	return nil
}

// untilRestEnds shortens a nap to the end of the next rest.
func (s *scanner) untilRestEnds(v gitsync.View, nap time.Duration) time.Duration {
	states, _ := s.board.States() // dispatch says what is wrong with them
	for _, state := range states.Agents {
		if state.Resting(v.Facts.Now) {
			nap = min(nap, state.Rest.Until.Sub(s.board.Now()))
		}
	}
	return nap
}
