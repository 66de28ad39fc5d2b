package agent

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// opencode passes its environment on to an MCP server. It allows nearly
// everything by default. The rest is denied rather than asked for, since a
// question that nobody answers ends the run. Without a title, it would ask a
// model for one, and leave that request out of the cost that it reports.
func opencode(commands []string) program {
	// The last rule that matches decides, so these keep their order.
	rules := []string{`"*":"deny"`, `"taskboard *":"allow"`}
	for _, command := range commands {
		rules = append(rules, toJSON(command+" *")+`:"allow"`)
	}
	stream := &opencodeStream{}
	return program{
		command: []string{"opencode", "run", "--format", "json", "--title", "Taskboard", "--print-logs", "--log-level", "ERROR"},
		resume:  []string{"--session", conversationMark},
		env: []string{`OPENCODE_CONFIG_CONTENT={"mcp":{"taskboard":{"type":"local","command":["` + selfMark + `","mcp"]}},` +
			`"permission":{"edit":"allow","bash":{` + strings.Join(rules, ",") + `},"webfetch":"deny","external_directory":"deny"}}`},
		parse:   stream.parse,
		log:     programLog{prefix: "timestamp=", parse: stream.parseLog},
		unknown: []string{"Session not found"},
		mute:    true,
	}
}

// opencodeStream is what a line of one run leaves for later ones.
type opencodeStream struct {
	// waiting says that the log has told of a limit, and no answer has begun since.
	waiting bool
	// answer is the result so far, from step answerStep.
	answer     string
	answerStep int64
}

// parseLog finds a limit, which opencode waits out without a word on stdout. Its log
// has the service's message, but neither the status nor how long the wait will be.
func (s *opencodeStream) parseLog(p *parser, line string) {
	head, quoted, _ := strings.Cut(line, " error.error=")
	if !strings.Contains(head, ` message="stream error" `) || strings.Contains(head, " small=true") {
		return
	}
	message := strings.TrimPrefix(strings.Trim(quoted, `"`), "AI_APICallError: ")
	words := strings.ToLower(strings.ReplaceAll(message, "_", " "))
	if containsAny(words, "rate limit", "usage limit", "quota", "too many requests", "overloaded", "resource exhausted") {
		s.waiting = true
		p.emit(Event{Kind: EventLimit, Text: message})
	}
}

func (s *opencodeStream) parse(p *parser, object []byte) {
	var e struct {
		Type, SessionID string
		Timestamp       int64
		Error           struct {
			Name string
			Data struct {
				Message         string
				StatusCode      int
				ResponseHeaders map[string]string
			}
		}
		Part struct {
			Text, Tool, CallID string
			Cost               *float64
			Tokens             *struct {
				Input, Output, Reasoning int64
				Cache                    struct{ Read, Write int64 }
			}
			State struct {
				Output, Error string
				Input         json.RawMessage
			}
		}
	}
	if !decode(object, &e) {
		return
	}
	p.join(e.SessionID)
	part := e.Part
	if s.waiting && e.Type != "error" {
		s.waiting = false
		p.emit(Event{Kind: EventRecovered})
	}
	switch e.Type {
	case "error":
		data := e.Error.Data
		text := cmp.Or(data.Message, e.Error.Name)
		var until time.Time
		seconds, err := strconv.ParseInt(data.ResponseHeaders["retry-after"], 10, 32)
		if err == nil && e.Timestamp > 0 {
			until = time.UnixMilli(e.Timestamp).Add(time.Duration(seconds) * time.Second)
		}
		s.waiting = false
		p.refusedWith(data.StatusCode, text, until)
		if e.Error.Name == "ProviderAuthError" {
			p.emit(Event{Kind: EventLoggedOut, Text: text})
		}
		p.emit(Event{Kind: EventError, Text: text})
	case "text":
		// Nothing marks the end. The result is the text of the last step that has any.
		if value(p.usage.Steps) != s.answerStep {
			s.answer, s.answerStep = "", value(p.usage.Steps)
		}
		s.answer = shorten(s.answer+"\n\n"+part.Text, maxResult)
		p.emit(Event{Kind: EventText, Text: part.Text})
		p.emit(Event{Kind: EventResult, Text: s.answer})
	case "tool_use":
		// A call is printed only when it has ended.
		state, command := part.State, commandIn(part.State.Input)
		p.emit(Event{Kind: EventToolCall, Tool: part.Tool, Call: part.CallID, Text: command, Input: string(state.Input)})
		p.emit(Event{
			Kind: EventToolResult, Tool: part.Tool, Call: part.CallID, Text: command,
			Output: cmp.Or(state.Error, state.Output), Failed: state.Error != "",
			Denied: strings.Contains(state.Error, "rejected permission") || strings.Contains(state.Error, "a rule which prevents"),
		})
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
		p.emit(Event{Kind: EventResult, Text: s.answer})
	case "step_start":
		p.emit(Event{Kind: EventAnswering})
	default:
		p.emit(Event{Kind: EventWorking})
	}
}
