package agent

import (
	"cmp"
	"strings"
)

// opencode passes its environment on to an MCP server. It allows nearly
// everything by default. The rest is denied rather than asked for, since a
// question that nobody answers ends the run.
func opencode() program {
	return program{
		command: []string{"opencode", "run", "--format", "json"},
		resume:  []string{"--session", conversationMark},
		env: []string{`OPENCODE_CONFIG_CONTENT={"mcp":{"taskboard":{"type":"local","command":["` + selfMark + `","mcp"]}},` +
			`"permission":{"edit":"allow","bash":{"*":"deny","taskboard *":"allow"},"webfetch":"deny","external_directory":"deny"}}`},
		parse:   parseOpencode,
		unknown: []string{"Session not found"},
		mute:    true,
	}
}

func parseOpencode(p *parser, object []byte) {
	var e struct {
		Type, SessionID string
		Error           struct {
			Name string
			Data struct{ Message string }
		}
		Part struct {
			Text, Tool string
			Cost       *float64
			Tokens     *struct {
				Input, Output, Reasoning int64
				Cache                    struct{ Read, Write int64 }
			}
			State struct {
				Error string
				Input struct{ Command string }
			}
		}
	}
	if !decode(object, &e) {
		return
	}
	p.join(e.SessionID)
	part := e.Part
	switch e.Type {
	case "error":
		p.emit(Event{Kind: EventError, Text: cmp.Or(e.Error.Data.Message, e.Error.Name)})
	case "text":
		// Nothing marks the end. The result is the text of the last step that has any.
		if value(p.usage.Steps) != p.answerStep {
			p.answer, p.answerStep = "", value(p.usage.Steps)
		}
		p.answer = shorten(p.answer+"\n\n"+part.Text, maxResult)
		p.emit(Event{Kind: EventText, Text: part.Text})
		p.emit(Event{Kind: EventResult, Text: p.answer})
	case "tool_use":
		denied := strings.Contains(part.State.Error, "rejected permission") || strings.Contains(part.State.Error, "a rule which prevents")
		p.emit(Event{Kind: EventToolCall, Tool: part.Tool, Text: part.State.Input.Command})
		p.emit(Event{Kind: EventToolResult, Tool: part.Tool, Text: part.State.Input.Command, Denied: denied})
	case "step_finish":
		add(&p.usage.Steps, 1)
		if part.Cost != nil {
			p.usage.CostUSD = new(roundUSD(value(p.usage.CostUSD) + *part.Cost))
		}
		if t := part.Tokens; t != nil {
			add(&p.usage.TokensIn, t.Input+t.Cache.Read+t.Cache.Write)
			add(&p.usage.TokensOut, t.Output+t.Reasoning)
		}
		p.emit(Event{Kind: EventWorking})
		p.emit(Event{Kind: EventUsage, Usage: p.usage})
		p.emit(Event{Kind: EventResult, Text: p.answer})
	default:
		p.emit(Event{Kind: EventWorking})
	}
}
