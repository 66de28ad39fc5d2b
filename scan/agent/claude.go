package agent

import (
	"cmp"
	"strings"
	"time"

	"taskboard/store/task"
)

// Claude Code passes its environment on to an MCP server.
func claude() program {
	return program{
		command: []string{
			"claude", "-p", "--output-format", "json",
			"--mcp-config", `{"mcpServers":{"taskboard":{"command":"` + selfMark + `","args":["mcp"]}}}`,
			"--allowedTools", "mcp__taskboard,Bash(taskboard:*)",
			"--permission-mode", "acceptEdits",
		},
		resume:  []string{"--resume", conversationMark},
		parse:   parseClaude,
		unknown: []string{"No conversation found"},
	}
}

func parseClaude(p *parser, object []byte) {
	var e struct {
		Type, Subtype, Result string
		SessionID             string `json:"session_id"`
		IsError               bool   `json:"is_error"`
		Errors                [maxListed]string
		Turns                 *int64   `json:"num_turns"`
		Cost                  *float64 `json:"total_cost_usd"`
		Usage                 *struct {
			In      int64 `json:"input_tokens"`
			Written int64 `json:"cache_creation_input_tokens"`
			Read    int64 `json:"cache_read_input_tokens"`
			Out     int64 `json:"output_tokens"`
		}
		ModelUsage map[string]struct {
			InputTokens, CacheCreationInputTokens, CacheReadInputTokens, OutputTokens int64
		}
		Denials [maxListed]struct {
			Tool  string                   `json:"tool_name"`
			Input struct{ Command string } `json:"tool_input"`
		} `json:"permission_denials"`
		Limit struct {
			Status   string
			ResetsAt int64
		} `json:"rate_limit_info"`
	}
	if !decode(object, &e) {
		return
	}
	p.join(e.SessionID)
	if e.Type == "assistant" {
		p.emit(Event{Kind: EventWorking})
	}
	if e.Limit.Status == "rejected" {
		limit := Event{Kind: EventLimit}
		if e.Limit.ResetsAt > 0 {
			limit.Until = time.Unix(e.Limit.ResetsAt, 0)
		}
		p.emit(limit)
	}
	if e.Type != "result" && (e.Type != "" || e.SessionID == "") {
		return
	}
	usage := task.Usage{Steps: e.Turns, CostUSD: e.Cost}
	if u := e.Usage; u != nil {
		usage.TokensIn, usage.TokensOut = new(u.In+u.Written+u.Read), new(u.Out)
	}
	failed := e.IsError || strings.HasPrefix(e.Subtype, "error")
	if !failed || value(e.Turns) > 0 || value(usage.TokensOut) > 0 {
		p.emit(Event{Kind: EventWorking})
	}
	for _, denial := range e.Denials {
		if denial.Tool != "" {
			p.emit(Event{Kind: EventToolResult, Tool: denial.Tool, Text: denial.Input.Command, Denied: true})
		}
	}
	if failed {
		p.emit(Event{Kind: EventError, Text: cmp.Or(strings.TrimSpace(strings.Join(e.Errors[:], " ")), e.Result, e.Subtype)})
	} else {
		p.emit(Event{Kind: EventRecovered})
	}
	p.emit(Event{Kind: EventResult, Text: e.Result})
	if value(e.Cost) == 0 {
		p.emit(Event{Kind: EventUsage, Usage: usage})
		return
	}

	// `usage` is this run's. The cost and `modelUsage` are this run's in older
	// versions and the conversation's in newer ones, which shows in their
	// having room for both the last total and this run.
	total := task.Usage{CostUSD: e.Cost}
	for _, m := range e.ModelUsage {
		add(&total.TokensIn, m.InputTokens+m.CacheCreationInputTokens+m.CacheReadInputTokens)
		add(&total.TokensOut, m.OutputTokens)
	}
	last := p.before.Total
	room := len(e.ModelUsage) == 0 ||
		*total.TokensIn >= value(last.TokensIn)+value(usage.TokensIn) &&
			*total.TokensOut >= value(last.TokensOut)+value(usage.TokensOut)
	if room && *e.Cost > value(last.CostUSD) {
		usage.CostUSD = new(roundUSD(*e.Cost - value(last.CostUSD)))
	}
	p.emit(Event{Kind: EventUsage, Usage: usage, Total: total})
}
