package agent

import (
	"cmp"
	"maps"
	"slices"
)

// Gemini CLI has no flag for an MCP server, so it gets one as its lowest layer
// of settings. Newer versions skip that file unless root owns it, and the
// agent then reaches the board by the taskboard command. Trust comes from the
// environment because --skip-trust has been seen to leave MCP servers off.
func gemini() program {
	return program{
		command: []string{
			"gemini", "--output-format", "json",
			"--allowed-tools", "run_shell_command(taskboard)",
			"--approval-mode", "auto_edit",
		},
		resume:  []string{"--resume", conversationMark},
		env:     []string{"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH=" + settingsMark},
		parse:   parseGemini,
		unknown: []string{"Invalid session identifier", "No previous sessions found"},
	}
}

// geminiSettings names each variable, since Gemini CLI otherwise keeps those
// that look like secrets from a server.
func geminiSettings(self string) string {
	env := map[string]string{}
	for _, name := range variableNames() {
		env[name] = "${" + name + "}"
	}
	return `{"mcpServers":{"taskboard":{"command":` + toJSON(self) + `,"args":["mcp"],"trust":true,"env":` + toJSON(env) + `}}}`
}

func parseGemini(p *parser, object []byte) {
	var e struct {
		SessionID string `json:"session_id"`
		Response  *string
		Error     *struct{ Type, Message string }
		Stats     struct {
			Models map[string]struct {
				API    struct{ TotalRequests *int64 }
				Tokens struct{ Prompt, Candidates, Thoughts int64 }
			}
			Tools struct {
				ByName map[string]struct{ Decisions struct{ Reject int } }
			}
		}
	}
	if !decode(object, &e) || e.SessionID == "" && e.Response == nil && e.Error == nil {
		return
	}
	p.join(e.SessionID)
	if e.Response != nil || len(e.Stats.Models) > 0 {
		p.emit(Event{Kind: EventWorking})
	}
	if e.Error != nil {
		p.emit(Event{Kind: EventError, Text: cmp.Or(e.Error.Message, e.Error.Type)})
	}
	for _, m := range e.Stats.Models {
		if m.API.TotalRequests != nil {
			add(&p.usage.Steps, *m.API.TotalRequests)
		}
		add(&p.usage.TokensIn, m.Tokens.Prompt)
		add(&p.usage.TokensOut, m.Tokens.Candidates+m.Tokens.Thoughts)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Stats.Tools.ByName)) {
		if e.Stats.Tools.ByName[name].Decisions.Reject > 0 {
			p.emit(Event{Kind: EventToolResult, Tool: name, Denied: true})
		}
	}
	p.emit(Event{Kind: EventResult, Text: value(e.Response)})
	p.emit(Event{Kind: EventUsage, Usage: p.usage})
}
