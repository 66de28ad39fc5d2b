package agent

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"taskboard/store/task"
)

// Codex gives an MCP server only the variables in env_vars, cancels calls that
// are not approved beforehand, and goes on without a slow server unless it is
// required. A login shell would reset the PATH that leads to taskboard.
// `resume` refuses --sandbox and its kin, so every option stands before it. The
// sandbox is set with -c, which a user's own --sandbox overrides; giving that
// flag twice would be an error.
func codex(builds bool) program {
	const server = "mcp_servers.taskboard."
	stream := &codexStream{builds: builds}
	return program{
		command: []string{
			"codex", "exec", "--json", "--skip-git-repo-check",
			"-c", `sandbox_mode="workspace-write"`,
			"-c", `approval_policy="never"`,
			"-c", "allow_login_shell=false",
			"-c", server + `command="` + selfMark + `"`,
			"-c", server + `args=["mcp"]`,
			"-c", server + "env_vars=" + toJSON(variableNames()),
			"-c", server + `default_tools_approval_mode="approve"`,
			"-c", server + "required=true",
		},
		fresh:   []string{"-"},
		resume:  []string{"resume", conversationMark, "-"},
		prepare: stream.prepare,
		parse:   stream.parse,
		unknown: []string{"no rollout found", "thread not loaded", "thread not found"},
	}
}

// codexStream reads one run of `codex exec --json`.
type codexStream struct {
	// builds says that the run is in a code repository.
	builds bool
	// answer is the last message.
	answer string
	// failure is the last error, which Codex says twice if it ends the turn.
	failure string
	// counted says that the stream gave the run's tokens.
	counted bool
}

// codexTokens are those of a whole thread. In includes cached tokens, and Out reasoning.
type codexTokens struct {
	In  int64 `json:"input_tokens"`
	Out int64 `json:"output_tokens"`
}

type codexItem struct {
	ID, Type, Text, Status string
	// A command has these,
	Command string
	Output  string `json:"aggregated_output"`
	// an edit this,
	Changes json.RawMessage
	// a search this,
	Query string
	// and a call over MCP these.
	Tool      string
	Arguments json.RawMessage
	Result    struct{ Content []struct{ Text string } }
	Error     struct{ Message string }
}

func (s *codexStream) parse(p *parser, object []byte) {
	var e struct {
		Type, Message string
		ThreadID      string `json:"thread_id"`
		Error         struct{ Message string }
		Item          codexItem
		Usage         *codexTokens
	}
	if !decode(object, &e) {
		return
	}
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
		if e.Item.isTool() {
			p.emit(e.Item.call())
		}
	case "item.completed":
		s.complete(p, e.Item)
	case "error":
		s.fail(p, e.Message)
	case "turn.failed":
		s.fail(p, e.Error.Message)
		if refusal, ok := codexRefusal(e.Error.Message, time.Now()); ok {
			p.emit(refusal)
		}
	case "turn.completed":
		p.emit(Event{Kind: EventWorking})
		p.emit(Event{Kind: EventRecovered}) // an error that the turn outlived was one that Codex retried
		p.emit(Event{Kind: EventResult, Text: s.answer})
		if e.Usage != nil {
			s.counted = true
			e.Usage.charge(p, 1)
		}
	}
}

func (s *codexStream) fail(p *parser, message string) {
	message = cmp.Or(message, "an error")
	if message != s.failure {
		s.failure = message
		p.emit(Event{Kind: EventError, Text: message})
	}
}

// charge reports the run's share of a thread's tokens, given that it surely sent asked of them.
func (t codexTokens) charge(p *parser, asked int64) {
	in, out := t.In-value(p.before.Total.TokensIn), t.Out-value(p.before.Total.TokensOut)
	if in < asked || out < 0 {
		in, out = t.In, t.Out // the count began anew
	}
	p.usage.TokensIn, p.usage.TokensOut = &in, &out
	p.emit(Event{Kind: EventUsage, Usage: p.usage, Total: t.usage()})
}

func (t codexTokens) usage() task.Usage { return task.Usage{TokensIn: &t.In, TokensOut: &t.Out} }

// isTool is true of unknown items too. An "error" item is only a warning.
func (i codexItem) isTool() bool {
	return i.Type != "agent_message" && i.Type != "reasoning" && i.Type != "error"
}

func (i codexItem) call() Event {
	input := cmp.Or(string(i.Arguments), string(i.Changes), i.Query)
	return Event{Kind: EventToolCall, Tool: cmp.Or(i.Tool, i.Type), Call: i.ID, Text: i.Command, Input: input}
}

func (s *codexStream) complete(p *parser, i codexItem) {
	switch {
	case i.Type == "agent_message":
		s.answer = i.Text
		p.emit(Event{Kind: EventText, Text: i.Text})
	case i.isTool():
		p.emit(i.result())
	default:
		return
	}
	add(&p.usage.Steps, 1)
	p.emit(Event{Kind: EventUsage, Usage: p.usage})
}

func (i codexItem) result() Event {
	var parts []string
	for _, part := range i.Result.Content {
		parts = append(parts, part.Text)
	}
	return Event{
		Kind: EventToolResult, Tool: cmp.Or(i.Tool, i.Type), Call: i.ID, Text: i.Command,
		Output: cmp.Or(i.Error.Message, i.Output, strings.Join(parts, "\n")),
		Failed: i.Status == "failed",
		Denied: i.Status == "declined" || containsAny(i.Error.Message, "cancelled MCP tool call", "requires approval"),
	}
}

// codexRefusal tells a limit and a missing login from other ends of a turn. Codex gives only prose.
func codexRefusal(message string, now time.Time) (Event, bool) {
	switch {
	case containsAny(message, "status 401", "status: 401", "sign in again", "Missing environment variable"):
		return Event{Kind: EventLoggedOut, Text: message}, true
	case containsAny(message, "usage limit", "Quota exceeded", "Rate limit", "rate limit", "status: 429", "status 429", "status 503", "at capacity", "high demand"):
		return Event{Kind: EventLimit, Text: message, Until: codexReset(message, now)}, true
	}
	return Event{}, false
}

// codexReset reads "try again at 3:20 PM", which has a date only if that is not
// today. The time is local and cut to the minute, so the limit may last until the next.
func codexReset(message string, now time.Time) time.Time {
	said := regexp.MustCompile(`ry again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`).FindStringSubmatch(message)
	if said == nil {
		return time.Time{}
	}
	const date = "Jan 2, 2006"
	at, err := time.ParseInLocation(date+" 3:04 PM", cmp.Or(said[1]+said[2], now.Format(date))+" "+said[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}
