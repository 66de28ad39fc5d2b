package testscript

import (
	"slices"
	"strings"
	"testing"

	"taskboard/store/config"
)

func TestFormat1CopiesOfPresetsFollowThemUnlessEdited(t *testing.T) {
	const file = ".git/taskboard/local.yaml"
	w := format1Board(t)
	stored := w.read(file)
	for _, c := range []struct {
		name, agent, old, fresh string
		// times is how often old is replaced, and command is nil for a copy that stays as it is.
		times   int
		command []string
	}{
		{"additions", "coder", "", "", 0, []string{"claude", "--model", "sonnet"}},
		{"codex", "codex", "", "", 0, []string{"codex"}},
		{"gemini", "gemini", "", "", 0, []string{"gemini"}},
		{"opencode", "opencode", "", "", 0, []string{"opencode"}},
		{"another path", "coder", "[claude,", "[/opt/claude,", 2, []string{"/opt/claude", "--model", "sonnet"}},
		{"another model for fresh runs", "coder", "sonnet", "opus", 1, nil},
		{"fewer permissions", "coder", "acceptEdits", "plan", 2, nil},
		{"an edited variable", "opencode", `"edit":"allow"`, `"edit":"deny"`, 1, nil},
	} {
		w.write(file, strings.Replace(stored, c.old, c.fresh, c.times))
		read, err := config.LoadLocal(w.path(file))
		noError(t, err)
		w.must("taskboard", "agent", "add", "echo", "--daily-runs", "9")
		saved, err := config.LoadLocal(w.path(file))
		noError(t, err)
		for _, a := range []config.Agent{read.Agents[c.agent], saved.Agents[c.agent]} {
			follows := a.Preset == a.Output && slices.Equal(a.Command, c.command) && len(a.Env)+len(a.Resume) == 0
			stays := a.Preset == "" && a.Output != "" && a.Resume != nil && strings.Contains(strings.Join(slices.Concat(a.Command, a.Env), " "), c.fresh)
			if c.command != nil && !follows || c.command == nil && !stays {
				t.Errorf("%s: got %+v", c.name, a)
			}
		}
		if saved.Format != 2 || saved.Agents["coder"].DailyUSD != 5 || !slices.Contains(saved.Agents["echo"].Env, "REGION=europe-west4") {
			t.Errorf("%s: the rest became %+v", c.name, saved)
		}
	}
}
