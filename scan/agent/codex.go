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
		parse:   parseCodex,
		unknown: []string{"no rollout found", "thread not loaded", "thread not found"},
	}
}

func parseCodex(p *parser, object []byte) {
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
	if !decode(object, &e) {
		return
	}
	item, tool := e.Item, cmp.Or(e.Item.Tool, e.Item.Type)
	switch e.Type {
	case "thread.started":
		// Some versions answer an unknown id with a new thread.
		p.join(e.ThreadID)
		if p.before.ID != "" && p.id != "" && p.id != p.before.ID {
			p.before = Conversation{}
			p.emit(Event{Kind: EventLost})
		}
	case "turn.started":
		p.emit(Event{Kind: EventWorking})
	case "item.started":
		if item.Type == "reasoning" || item.Type == "agent_message" {
			p.emit(Event{Kind: EventWorking})
			return
		}
		p.emit(Event{Kind: EventToolCall, Tool: tool, Text: item.Command})
	case "item.completed":
		switch item.Type {
		case "reasoning", "error":
			return
		case "agent_message":
			p.answer = item.Text
			p.emit(Event{Kind: EventText, Text: item.Text})
		default:
			denied := item.Status == "declined" || strings.Contains(item.Error.Message, "cancelled MCP tool call")
			p.emit(Event{Kind: EventToolResult, Tool: tool, Text: item.Command, Denied: denied})
		}
		add(&p.usage.Steps, 1)
		p.emit(Event{Kind: EventUsage, Usage: p.usage})
	case "error", "turn.failed":
		p.emit(Event{Kind: EventError, Text: cmp.Or(e.Error.Message, e.Message)})
	case "turn.completed":
		p.emit(Event{Kind: EventWorking})
		p.emit(Event{Kind: EventRecovered}) // an error that the turn outlived was one that Codex retried
		p.emit(Event{Kind: EventResult, Text: p.answer})
		if e.Usage == nil {
			return
		}
		in, out := e.Usage.In-value(p.before.Total.TokensIn), e.Usage.Out-value(p.before.Total.TokensOut)
		if in <= 0 || out < 0 {
			in, out = e.Usage.In, e.Usage.Out
		}
		p.usage.TokensIn, p.usage.TokensOut = &in, &out
		p.emit(Event{Kind: EventUsage, Usage: p.usage, Total: task.Usage{TokensIn: &e.Usage.In, TokensOut: &e.Usage.Out}})
	}
}
