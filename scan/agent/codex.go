package agent

import (
	"cmp"
	"strings"

	"taskboard/store/task"
)

// Codex gives an MCP server only the variables in env_vars, and cancels calls
// that are not approved beforehand. `resume` refuses --sandbox and its kin, so
// every option stands before it. The sandbox is set with -c, which a user's
// own --sandbox overrides; giving that flag twice would be an error.
func codex() program {
	const server = "mcp_servers.taskboard."
	return program{
		command: []string{
			"codex", "exec", "--json", "--skip-git-repo-check",
			"-c", `sandbox_mode="workspace-write"`,
			"-c", server + `command="` + selfMark + `"`,
			"-c", server + `args=["mcp"]`,
			"-c", server + "env_vars=" + toJSON(variableNames()),
			"-c", server + `default_tools_approval_mode="approve"`,
		},
		fresh:   []string{"-"},
		resume:  []string{"resume", conversationMark, "-"},
		read:    readCodex,
		unknown: []string{"no rollout found", "thread not loaded", "thread not found"},
	}
}

func readCodex(r *report, event []byte) {
	var e struct {
		Type, Message string
		ThreadID      string `json:"thread_id"`
		Error         struct{ Message string }
		Item          struct {
			Type, Text, Status, Command, Tool string
			Error                             struct{ Message string }
		}
		Usage *struct {
			In  int64 `json:"input_tokens"`
			Out int64 `json:"output_tokens"`
		}
	}
	if !decode(event, &e) {
		return
	}
	switch e.Type {
	case "thread.started":
		// Some versions answer an unknown id with a new thread.
		r.join(e.ThreadID)
		if r.before.ID != "" && r.id != "" && r.id != r.before.ID {
			r.lost, r.before = true, Conversation{}
		}
	case "turn.started", "item.started":
		r.worked = true
	case "item.completed":
		switch item := e.Item; {
		case item.Type == "reasoning", item.Type == "error":
			return
		case item.Type == "agent_message":
			r.text = item.Text
		case item.Status == "declined", strings.Contains(item.Error.Message, "cancelled MCP tool call"):
			r.deny(cmp.Or(item.Tool, item.Type), item.Command)
		}
		r.worked = true
		add(&r.usage.Steps, 1)
	case "error", "turn.failed":
		r.failure = cmp.Or(e.Error.Message, e.Message, "an error")
	case "turn.completed":
		// An error that the turn outlived was one that Codex retried.
		r.worked, r.finished, r.failure = true, true, ""
		if e.Usage == nil {
			return
		}
		r.total = task.Usage{TokensIn: new(e.Usage.In), TokensOut: new(e.Usage.Out)}
		in, out := e.Usage.In-value(r.before.Total.TokensIn), e.Usage.Out-value(r.before.Total.TokensOut)
		if in <= 0 || out < 0 {
			in, out = e.Usage.In, e.Usage.Out
		}
		r.usage.TokensIn, r.usage.TokensOut = &in, &out
	}
}
