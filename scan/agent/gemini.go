package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/config"
)

// geminiNoLogin is the exit code with which Gemini CLI, before its stream begins, says that it has no login.
const geminiNoLogin = 41

// Gemini CLI gets the MCP server and its rules from geminiHome. Trust comes from
// the environment because --skip-trust has been seen to leave MCP servers off.
func gemini(commands []string) program {
	stream := &geminiStream{commands: append([]string{"taskboard"}, commands...)}
	return program{
		command: []string{"gemini", "--output-format", "stream-json", "--approval-mode", "auto_edit"},
		resume:  []string{"--resume", conversationMark},
		env:     []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
		prepare: stream.prepare,
		parse:   stream.parse,
		unknown: []string{"Invalid session identifier", "No previous sessions found"},
	}
}

// geminiStream reads one run of `gemini --output-format stream-json`.
type geminiStream struct {
	// commands are those that the preset allows.
	commands []string
	// message is what the model wrote since its last tool call, of which told bytes have become events.
	message []byte
	told    int
	// failure is the last error, which a result may leave unsaid.
	failure string
}

func (s *geminiStream) prepare(a config.Agent, p *parser, job *proc.Job) (finish func(error), err error) {
	// A command that the user wrote out gains no permissions, but has to print the stream.
	if at := slices.Index(job.Argv, "json"); at > 0 && job.Argv[at-1] == "--output-format" {
		job.Argv[at] = "stream-json"
	}
	user, remove := cmp.Or(variable(job, "GEMINI_CLI_HOME"), variable(job, "HOME")), func() {}
	if a.Preset != "" {
		var home string
		home, remove, err = geminiHome(user, s.commands)
		if err != nil {
			return nil, err
		}
		job.Env = append(job.Env, "GEMINI_CLI_HOME="+home)
	}
	return func(ended error) {
		remove()
		s.endMessage(p)
		if ended != nil && value(p.usage.Steps) > 0 {
			keepGeminiTurn(user, p.id)
		}
		exit, _ := errors.AsType[proc.ExitError](ended)
		if exit.Code == geminiNoLogin {
			p.emit(Event{Kind: EventLoggedOut, Text: s.failure})
		}
	}, nil
}

func (s *geminiStream) parse(p *parser, object []byte) {
	var e struct {
		Type, Role, Content, Message string
		Severity, Status, Output     string
		SessionID                    string `json:"session_id"`
		Tool                         string `json:"tool_name"`
		Call                         string `json:"tool_id"`
		Parameters                   json.RawMessage
		Error                        struct{ Type, Message string }
		Stats                        *struct {
			Total int64 `json:"total_tokens"`
			In    int64 `json:"input_tokens"`
			Out   int64 `json:"output_tokens"`
		}
	}
	if !decode(object, &e) {
		return
	}
	switch e.Type {
	case "init":
		p.join(e.SessionID)
		p.emit(Event{Kind: EventWorking})
	case "message":
		if e.Role == "assistant" {
			s.write(p, e.Content)
		}
	case "tool_use":
		s.endMessage(p)
		p.openCall(e.Call, e.Tool, e.Parameters)
	case "tool_result":
		p.closeCall(Event{Call: e.Call, Output: cmp.Or(e.Output, e.Error.Message), Failed: e.Status == "error", Denied: e.Error.Type == "policy_violation"})
		add(&p.usage.Steps, 1)
		p.emit(Event{Kind: EventUsage, Usage: p.usage})
	case "error":
		if e.Severity != "warning" {
			s.failure = e.Message
			p.emit(Event{Kind: EventError, Text: e.Message})
		}
	case "result":
		answer := s.endMessage(p)
		if e.Status != "success" {
			s.fail(p, e.Error.Type, e.Error.Message)
		}
		p.emit(Event{Kind: EventResult, Text: answer})
		if e.Stats != nil {
			// output_tokens leaves thinking out, which is billed as output.
			p.usage.TokensIn, p.usage.TokensOut = &e.Stats.In, new(max(e.Stats.Out, e.Stats.Total-e.Stats.In))
			p.emit(Event{Kind: EventUsage, Usage: p.usage})
		}
	}
}

// write takes a piece of a message, and hands on whole lines only: a secret that was cut in two would not be masked.
func (s *geminiStream) write(p *parser, piece string) {
	piece = piece[:min(len(piece), maxEvent-len(s.message))]
	start, end := len(s.message), strings.LastIndexByte(piece, '\n')
	s.message = append(s.message, piece...)
	if end >= 0 {
		s.tell(p, start+end+1)
	}
}

func (s *geminiStream) tell(p *parser, end int) {
	text := strings.TrimSuffix(string(s.message[s.told:end]), "\n")
	s.told = end
	if text != "" {
		p.emit(Event{Kind: EventText, Text: text})
	}
}

// endMessage hands on the rest of the message, and gives the whole.
func (s *geminiStream) endMessage(p *parser) string {
	message := string(s.message)
	if message != "" {
		s.tell(p, len(message))
		add(&p.usage.Steps, 1)
	}
	s.message, s.told = nil, 0
	return message
}

// fail reports the error that ended the run. Its message may quote the service's JSON.
func (s *geminiStream) fail(p *parser, kind, message string) {
	var quoted struct{ Error struct{ Message string } }
	if start := strings.IndexByte(message, '{'); start >= 0 {
		decode([]byte(message[start:]), &quoted)
	}
	text := cmp.Or(quoted.Error.Message, message, s.failure, kind, "an error")
	if text != s.failure {
		s.failure = text
		p.emit(Event{Kind: EventError, Text: text})
	}
	switch said := kind + " " + message; {
	case containsAny(said, "UNAUTHENTICATED", "API_KEY_INVALID", "API key not valid", "API key expired", "AuthenticationError", "UnauthorizedError"):
		p.emit(Event{Kind: EventLoggedOut, Text: text})
	case containsAny(said, "QuotaError", "RESOURCE_EXHAUSTED", "UNAVAILABLE", "request a quota increase", "exhausted your", "is overloaded"):
		p.emit(Event{Kind: EventLimit, Text: text, Until: geminiReset(message, time.Now())})
	}
}

// geminiReset reads "Suggested retry after 7200s" and its kin. A daily quota comes with no time.
func geminiReset(message string, now time.Time) time.Time {
	said := regexp.MustCompile(`(?:retry after|retry in|reset after) ((?:[\d.]+(?:ms|[hms]))+)`).FindStringSubmatch(message)
	if said == nil {
		return time.Time{}
	}
	wait, err := time.ParseDuration(said[1])
	if err != nil {
		return time.Time{}
	}
	return now.Add(wait)
}
