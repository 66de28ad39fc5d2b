package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/rogpeppe/go-internal/lockedfile"

	"taskboard/store/durable"
	"taskboard/store/task"
)

// States says what this clone does not start for now. It has a file of its
// own, because git does not hold it and the database may be rebuilt.
type States struct {
	// Paused says why the clone as a whole is paused, if it is.
	Paused string `json:"paused,omitzero"`
	// Agents has no entry for an agent with the zero state.
	Agents map[string]task.AgentState `json:"agents,omitzero"`
}

// LoadStates reads the file at path. Agents is nil only if there is none.
func LoadStates(path string) (s States, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		return States{}, fmt.Errorf("cannot read which agents are paused or resting: %w; delete %s, which resumes them all", err, path)
	}
	if s.Agents == nil {
		s.Agents = map[string]task.AgentState{}
	}
	return s, nil
}

// UpdateStates applies change to the file at path, durably. Updates from all processes take turns.
func UpdateStates(path string, change func(*States)) (States, error) {
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return States{}, fmt.Errorf("locking %s: %w", path, err)
	}
	defer unlock()
	s, err := LoadStates(path)
	if err != nil {
		return s, err
	}
	if s.Agents == nil {
		s.Agents = map[string]task.AgentState{}
	}
	change(&s)
	maps.DeleteFunc(s.Agents, func(_ string, a task.AgentState) bool { return a.IsZero() })
	data, err := json.MarshalIndent(s, "", "  ")
	if err == nil {
		err = durable.Replace(path, append(data, '\n'))
	}
	if err != nil {
		return s, fmt.Errorf("saving %s: %w", path, err)
	}
	return s, nil
}
