package api

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/scan"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Pausing asks that this clone start nothing new.
type Pausing struct {
	Resuming
	// Wait returns only when no run of those agents is under way.
	Wait bool `json:"wait,omitzero"`
}

// Resuming names an agent or a pool, or with no name the whole clone.
type Resuming struct {
	Agent *string `json:"agent,omitzero"`
}

// Paused is what a pause or a resumption has left.
type Paused struct {
	// Agent is empty for the whole clone.
	Agent  string `json:"agent"`
	Paused bool   `json:"paused"`
	// Running lists those agents' runs that are under way.
	Running []task.RunID `json:"running"`
	// Warnings says, after a resumption, what still holds an agent back.
	Warnings []string `json:"warnings"`
}

// What the feed calls a pause and a resumption, of an agent or of the clone.
const (
	actionPause  task.Action = "pause"
	actionResume task.Action = "resume"
)

// runsPoll is how often a pause looks whether the runs have ended. One that dies sends no signal.
const runsPoll = 200 * time.Millisecond

// Pause stops new runs, also after a restart. Those under way go on.
func (b *Board) Pause(ctx context.Context, p Pausing) (Paused, error) {
	name, agents, err := b.pausable(p.Resuming)
	if err != nil {
		return Paused{}, err
	}
	me, err := b.Me(ctx)
	if err != nil {
		return Paused{}, err
	}
	why := fmt.Sprintf("%s asked for that at %s", task.OneLine(b.clone.Masker().Mask(me.Name), 120), b.clone.Now().UTC().Format(time.RFC3339))
	_, err = b.clone.ChangeStates(func(s *config.States) {
		if agents == nil {
			s.Paused = why
		}
		for _, agent := range agents {
			state := s.Agents[agent].Pause(why)
			state.Unfit = false // new settings do not end a pause that was asked for
			s.Agents[agent] = state
		}
	})
	if err != nil {
		return Paused{}, err
	}
	// A claim reads the states under the write lock. One that missed the pause is stored before this returns.
	err = b.announce(ctx, actionPause)
	if err != nil {
		return Paused{}, err
	}
	for {
		running, err := b.running(ctx, agents)
		if err != nil || !p.Wait || len(running) == 0 {
			return Paused{name, true, running, []string{}}, err
		}
		select {
		case <-time.After(runsPoll):
		case <-ctx.Done():
			return Paused{}, fmt.Errorf("the pause stands, but run %s is still under way: %w", running[0], ctx.Err())
		}
	}
}

// Resume ends the pause and the rest of the agents named. With no name it ends every pause, and no rest.
func (b *Board) Resume(ctx context.Context, r Resuming) (Paused, error) {
	name, agents, err := b.pausable(r)
	if err != nil {
		return Paused{}, err
	}
	states, err := b.clone.ChangeStates(func(s *config.States) {
		for _, agent := range agents {
			delete(s.Agents, agent)
		}
		if agents != nil {
			return
		}
		s.Paused = ""
		for agent, state := range s.Agents {
			s.Agents[agent] = state.Unpause()
		}
	})
	if err != nil {
		return Paused{}, err
	}
	if err := b.announce(ctx, actionResume); err != nil {
		return Paused{}, err
	}
	standings, err := query(ctx, b, func(v View) (map[string]scan.Standing, error) { return scan.Standings(ctx, b.clone, v.View) })
	if err != nil {
		return Paused{}, err
	}
	warnings := []string{}
	for _, agent := range slices.Sorted(maps.Keys(standings)) {
		if s := standings[agent]; !s.Ready() && (agents == nil || slices.Contains(agents, agent)) {
			warnings = append(warnings, s.Reason+"; "+s.Fix)
		}
	}
	running, err := b.running(ctx, agents)
	return Paused{name, states.Paused != "", running, slices.Compact(warnings)}, err
}

// announce tells the feed, and so live pages, of a change that is no task's. It takes the write lock.
func (b *Board) announce(ctx context.Context, action task.Action) error {
	return b.Read(ctx, func(v View) error {
		me, err := v.me(ctx)
		if err != nil {
			return err
		}
		event := store.Event{Action: action, Actor: b.clone.Masker().Mask(me.Name)}
		return b.clone.Write(ctx, func(tx *gitsync.Tx) error { return tx.Publish(event) })
	})
}

// pausable gives the agents that a request names, or nil for the whole clone.
func (b *Board) pausable(r Resuming) (name string, agents []string, err error) {
	if b.caller.Run != "" {
		return "", nil, task.Conflict("a running agent cannot pause or resume this clone's agents; ask a person")
	}
	if r.Agent == nil {
		return "", nil, nil
	}
	name = Name{*r.Agent}.bare()
	local, err := b.clone.Local()
	if err != nil {
		return "", nil, err
	}
	if _, known := local.Agents[name]; known {
		return name, []string{name}, nil
	}
	if members := local.Members(name); name != "" && len(members) > 0 {
		return name, members, nil
	}
	return "", nil, errUnregistered("agent", name)
}

// running lists the runs of these agents, or of all, that are under way in this clone.
func (b *Board) running(ctx context.Context, agents []string) ([]task.RunID, error) {
	return query(ctx, b, func(v View) ([]task.RunID, error) {
		runs, err := v.LiveRuns()
		ids := []task.RunID{}
		for _, run := range runs {
			if agents == nil || slices.Contains(agents, run.Agent) {
				ids = append(ids, run.ID)
			}
		}
		return ids, err
	})
}
