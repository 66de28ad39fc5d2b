package gitsync

import (
	"reflect"
	"slices"
	"strings"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

const statesFile = "states.json"

// States reads who is paused or resting in this clone now.
func (cl *Clone) States() (config.States, error) { return config.LoadStates(cl.Home(statesFile)) }

// ChangeStates changes that, and wakes the scanners. The inbox follows at the next Look.
func (cl *Clone) ChangeStates(change func(*config.States)) (config.States, error) {
	states, err := config.UpdateStates(cl.Home(statesFile), change)
	if err == nil && cl.store != nil {
		cl.store.Signal()
	}
	return states, err
}

// ChangeAgent changes one agent's state. Most runs leave it as it is, and write nothing.
func (cl *Clone) ChangeAgent(name string, change func(task.AgentState) task.AgentState) error {
	states, err := cl.States()
	if err != nil || reflect.DeepEqual(change(states.Agents[name]), states.Agents[name]) {
		return err
	}
	_, err = cl.ChangeStates(func(s *config.States) { s.Agents[name] = change(s.Agents[name]) })
	return err
}

// followSettings forgets the agents that were removed, and gives one that could not work another try with its new command.
func (cl *Clone) followSettings(before, after map[string]config.Agent) error {
	for name, was := range before {
		now, kept := after[name]
		if kept && reflect.DeepEqual(was.Tool, now.Tool) {
			continue
		}
		err := cl.ChangeAgent(name, func(a task.AgentState) task.AgentState {
			switch {
			case !kept:
				return task.AgentState{}
			case a.Unfit:
				return a.Unpause()
			}
			return a
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// showStates makes the inbox's alerts say what the states do, also in a database that was rebuilt.
func (cl *Clone) showStates(v View) error {
	changes, err := cl.stateAlerts(v.Reader, v.Facts)
	if err != nil || len(changes) == 0 {
		return err
	}
	return cl.Note(func(tx *store.Tx) error {
		changes, err := cl.stateAlerts(tx.Reader, v.Facts)
		for _, alert := range changes {
			if _, err := tx.SetAlert(alert); err != nil {
				return err
			}
		}
		return err
	})
}

// stateAlerts gives the alerts to set and, with no message, those to remove.
func (cl *Clone) stateAlerts(r store.Reader, f task.Facts) (changes []store.Alert, err error) {
	const subject = "this clone"
	states, unread := cl.States()
	if unread != nil {
		changes = append(changes, store.AlertOf(task.NeedsResuming, subject, "", unread))
	}
	if states.Paused != "" {
		changes = append(changes, store.Alert{Attention: task.ClonePaused(states.Paused).Attention(), Subject: subject})
	}
	for name, state := range states.Agents {
		if a := state.Attention(name, f.Now); a.Kind != "" {
			changes = append(changes, store.Alert{Attention: a, Subject: "@" + name})
		}
	}
	shown, err := r.Alerts(f.Now)
	for _, old := range shown {
		i := slices.IndexFunc(changes, func(a store.Alert) bool { return a.Kind == old.Kind && a.Subject == old.Subject })
		switch {
		case old.Kind == task.NeedsAgent:
			alert, err := cl.agentless(old.Task, r, f.People)
			if err != nil {
				return nil, err
			}
			if alert.Message != old.Message {
				changes = append(changes, alert)
			}
		case old.Kind == task.NeedsSync && strings.HasPrefix(old.Subject, wonElsewhere):
			wins, err := awaitedWins(r)
			if err != nil {
				return nil, err
			}
			if _, awaited := wins[old.Subject]; !awaited {
				changes = append(changes, store.AlertOf(old.Kind, old.Subject, old.Task, nil))
			}
		case old.Kind != task.NeedsResuming && old.Kind != task.NeedsQuota:
		case i < 0:
			changes = append(changes, store.AlertOf(old.Kind, old.Subject, "", nil))
		case changes[i].Message == old.Message:
			changes = slices.Delete(changes, i, i+1)
		}
	}
	return changes, err
}
