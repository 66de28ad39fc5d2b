package testscript

import (
	"fmt"
	"strings"
	"testing"
)

func TestRealCodex(t *testing.T) { realCodex().behaves(t) }

// A run that fails after three answers has used the taskboard command, met the sandbox and delegated, and pays for all.
func TestRealCodexFailsHalfway(t *testing.T) {
	p := realCodex()
	w, m := p.board(t)
	m.play(
		turn{shell: "taskboard comment half -m found"},
		turn{shell: "mkdir .codex/hooks"},
		turn{board: "task_create", input: fields{"id": "part", "title": "Part"}},
		turn{refuse: overloaded},
	)
	w.must("taskboard", "create", "Half", "--id", "half", "--assignee", "@bot")
	w.must("taskboard", "scan")
	p.billed(w.receipt("half").is("outcome", "limited").is("detail", "the agent met a limit: Selected model is at capacity. Please try a different model."), 3)
	w.shown("show", "part").is("parent", "half")
	w.shown("show", "half").has("comments.*.text", "found")
	if inbox := w.must("taskboard", "inbox"); !strings.Contains(inbox, "mkdir .codex/hooks") {
		t.Errorf("the inbox does not name what the sandbox refused:\n%s", inbox)
	}
}

const codexSettings = `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`

// realCodex has a user who forbids one command, since the sandbox allows any inside the folder.
func realCodex() realProgram {
	return realProgram{
		name: "codex",
		wire: responsesWire,
		settings: func(home world, url string) []string {
			home.write(".codex/config.toml", fmt.Sprintf(codexSettings, url))
			home.write(".codex/rules/default.rules", `prefix_rule(pattern = ["git", "init"], decision = "forbidden")`+"\n")
			return []string{"SCRIPTED_KEY=" + madeUpKey}
		},
		forbidden: "git init forbidden", denial: "git init forbidden",
		tellsReset: true,
	}
}
