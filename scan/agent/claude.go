package agent

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"taskboard/store/task"
)

// Claude Code passes its environment on to an MCP server.
func claude(commands []string) program {
	allowed := []string{"mcp__taskboard", "Bash(taskboard:*)"}
	for _, command := range commands {
		// A bracket would end the rule, and what follows it would be read as more rules.
		pattern := strings.NewReplacer("(", "*", ")", "*").Replace(command)
		allowed = append(allowed, "Bash("+pattern+")", "Bash("+pattern+" *)")
	}
	stream := &claudeStream{denied: map[string]bool{}}
	return program{
		command: []string{
			"claude", "-p", "--output-format", "stream-json", "--verbose",
			"--mcp-config", `{"mcpServers":{"taskboard":{"command":"` + selfMark + `","args":["mcp"]}}}`,
			"--allowedTools", strings.Join(allowed, ","),
			"--permission-mode", "acceptEdits",
		},
		resume:  []string{"--resume", conversationMark},
		parse:   stream.parse,
		unknown: []string{"No conversation found"},
	}
}

// claudeLine is one line of Claude Code's stream, of whatever type.
type claudeLine struct {
	Type, Subtype string
	SessionID     string    `json:"session_id"`
	WrittenAt     time.Time `json:"written_at"`
	// Parent is set on what a subagent says.
	Parent  string `json:"parent_tool_use_id"`
	Call    string `json:"tool_use_id"`
	Message struct {
		ID      string
		Usage   *claudeTokens
		Content []claudeBlock
	}
	// Error is the kind of failure, on a retry and on a message that is the program's own.
	Error   string
	Attempt int
	DelayMS int64 `json:"retry_delay_ms"`
	Limit   struct {
		Status         string
		ResetsAt       int64
		IsUsingOverage bool
	} `json:"rate_limit_info"`

	Result  string
	IsError bool `json:"is_error"`
	Status  int  `json:"api_error_status"`
	Errors  [maxListed]string
	Denials [maxListed]struct {
		Tool  string          `json:"tool_name"`
		Call  string          `json:"tool_use_id"`
		Input json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`
	Turns *int64 `json:"num_turns"`
	// Usage is the run's, less its subagents'. Cost and ModelUsage are the conversation's.
	Usage      *claudeTokens
	Cost       *float64 `json:"total_cost_usd"`
	ModelUsage claudeModels
	Spent      claudeModels `json:"model_usage_since_last_result"`
}

type claudeBlock struct {
	Type, Text, ID, Name string
	Input, Content       json.RawMessage
	Call                 string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
}

// output is the text of a tool's result, which is a string or a list of blocks.
func (b claudeBlock) output() string {
	var text string
	if json.Unmarshal(b.Content, &text) == nil {
		return text
	}
	var blocks []struct{ Type, Text string }
	decode(b.Content, &blocks)
	parts := make([]string, len(blocks))
	for i, block := range blocks {
		parts[i] = cmp.Or(block.Text, "["+block.Type+"]")
	}
	return strings.Join(parts, "\n")
}

type claudeTokens struct {
	Fresh   int64 `json:"input_tokens"`
	Written int64 `json:"cache_creation_input_tokens"`
	Read    int64 `json:"cache_read_input_tokens"`
	Out     int64 `json:"output_tokens"`
}

func (t claudeTokens) in() int64 { return t.Fresh + t.Written + t.Read }

type claudeModels map[string]struct {
	InputTokens, CacheCreationInputTokens, CacheReadInputTokens, OutputTokens int64
	CostUSD                                                                   float64
}

func (models claudeModels) addTo(u *task.Usage) {
	var in, out int64
	cost := value(u.CostUSD)
	for _, m := range models {
		in += m.InputTokens + m.CacheCreationInputTokens + m.CacheReadInputTokens
		out += m.OutputTokens
		cost += m.CostUSD
	}
	add(&u.TokensIn, in)
	add(&u.TokensOut, out)
	u.CostUSD = new(roundUSD(cost))
}

// claudeStream is what a line of one run leaves for later ones.
type claudeStream struct {
	// denied has the ids of the first tool calls that were refused.
	denied map[string]bool
	// message is the id of the latest answer, which comes as one line for each of its blocks.
	message string
	resets  time.Time
	// spent adds up the run's results: work in the background can bring more than one.
	spent task.Usage
}

func (s *claudeStream) parse(p *parser, object []byte) {
	var e claudeLine
	if !decode(object, &e) {
		return
	}
	p.join(e.SessionID)
	switch {
	case e.Type == "assistant" && e.Error != "":
		s.failure(p, e)
	case e.Type == "assistant":
		s.answer(p, e)
	case e.Type == "user":
		s.toolResults(p, e)
	case e.Type == "rate_limit_event":
		s.limit(p, e)
	case e.Subtype == "api_retry":
		s.retry(p, e)
	case e.Subtype == "permission_denied":
		if len(s.denied) < maxOpenCalls {
			s.denied[e.Call] = true
		}
	case e.Type == "result", e.Type == "" && e.SessionID != "":
		s.result(p, e)
	}
}

func (s *claudeStream) answer(p *parser, e claudeLine) {
	p.emit(Event{Kind: EventAnswering})
	for _, block := range e.Message.Content {
		switch block.Type {
		case "text":
			p.emit(Event{Kind: EventText, Text: block.Text})
		case "tool_use":
			p.openCall(block.ID, block.Name, block.Input)
		}
	}
	if e.Message.Usage == nil || e.Parent != "" || e.Message.ID == s.message {
		return
	}
	// This is all that a killed run will tell: an answer's output is not counted yet, nor its cost.
	// The total without a cost says that the program's next one holds more than its own run.
	s.message = e.Message.ID
	add(&p.usage.Steps, 1)
	add(&p.usage.TokensIn, e.Message.Usage.in())
	p.emit(Event{Kind: EventUsage, Usage: p.usage, Total: task.Usage{TokensIn: new(value(p.before.Total.TokensIn) + *p.usage.TokensIn)}})
}

func (s *claudeStream) toolResults(p *parser, e claudeLine) {
	for _, block := range e.Message.Content {
		if block.Type == "tool_result" {
			p.closeCall(Event{Call: block.Call, Output: block.output(), Failed: block.IsError, Denied: s.denied[block.Call]})
		}
	}
}

// limit lets a run go on that pays for extra usage, and lets a tool that is under way finish.
func (s *claudeStream) limit(p *parser, e claudeLine) {
	s.resets = time.Time{}
	if e.Limit.Status != "rejected" || e.Limit.IsUsingOverage {
		return
	}
	if e.Limit.ResetsAt > 0 {
		s.resets = time.Unix(e.Limit.ResetsAt, 0)
	}
	if len(p.open) == 0 {
		p.emit(Event{Kind: EventLimit, Until: s.resets})
	}
}

// retry gives up on what waiting will not mend. Claude Code would try a bad key for three
// minutes; it gets a second try, before which it may have renewed its login.
func (s *claudeStream) retry(p *parser, e claudeLine) {
	delay := time.Duration(e.DelayMS) * time.Millisecond
	switch {
	case e.Error == "authentication_failed" && e.Attempt >= 2:
		p.emit(Event{Kind: EventLoggedOut, Text: "its key or login was refused"})
	case e.Error == "rate_limit" && delay > time.Minute:
		if !e.WrittenAt.IsZero() {
			s.resets = e.WrittenAt.Add(delay)
		}
		p.emit(Event{Kind: EventLimit, Text: "it was told to wait " + delay.Round(time.Second).String(), Until: s.resets})
	}
}

// failure reads an error that the program words as if the model had said it. A subagent's need not end the run.
func (s *claudeStream) failure(p *parser, e claudeLine) {
	if e.Parent != "" || len(e.Message.Content) == 0 {
		return
	}
	text := e.Message.Content[0].Text
	switch e.Error {
	case "authentication_failed":
		p.emit(Event{Kind: EventLoggedOut, Text: text})
	case "rate_limit", "billing_error":
		p.emit(Event{Kind: EventLimit, Text: text, Until: s.resets})
	}
}

func (s *claudeStream) result(p *parser, e claudeLine) {
	failed := e.IsError || strings.HasPrefix(e.Subtype, "error")
	if !failed || value(e.Turns) > 0 || value(e.Usage).Out > 0 {
		p.emit(Event{Kind: EventWorking})
	}
	for _, denial := range e.Denials {
		if denial.Tool != "" && !s.denied[denial.Call] {
			p.emit(Event{Kind: EventToolResult, Tool: denial.Tool, Call: denial.Call, Text: commandIn(denial.Input), Denied: true})
		}
	}
	if failed {
		text := cmp.Or(strings.TrimSpace(strings.Join(e.Errors[:], " ")), e.Result, e.Subtype)
		p.refusedWith(e.Status, text, s.resets)
		p.emit(Event{Kind: EventError, Text: text})
	} else {
		p.emit(Event{Kind: EventRecovered})
	}
	p.emit(Event{Kind: EventResult, Text: e.Result})

	var total task.Usage
	if value(e.Cost) > 0 {
		e.ModelUsage.addTo(&total)
		total.CostUSD = e.Cost
	}
	if e.Spent != nil {
		e.Spent.addTo(&s.spent)
		add(&s.spent.Steps, value(e.Turns))
		p.usage = s.spent
	} else {
		p.usage = e.share(p.before.Total, total)
	}
	p.emit(Event{Kind: EventUsage, Usage: p.usage, Total: total})
}

// share works out a run's usage from the totals before and after it, for a version that does not
// tell what was spent. Those totals are the run's own in the oldest versions and the conversation's
// in later ones, which shows in their having room for both the last total and this run.
func (e claudeLine) share(last, total task.Usage) task.Usage {
	usage := task.Usage{Steps: e.Turns, CostUSD: e.Cost}
	if e.Usage != nil {
		usage.TokensIn, usage.TokensOut = new(e.Usage.in()), new(e.Usage.Out)
	}
	room := len(e.ModelUsage) == 0 ||
		value(total.TokensIn) >= value(last.TokensIn)+value(usage.TokensIn) &&
			value(total.TokensOut) >= value(last.TokensOut)+value(usage.TokensOut)
	switch {
	case value(e.Cost) == 0:
	case e.Usage != nil && *e.Usage == claudeTokens{}:
		usage.CostUSD = new(0.0)
	case last.TokensIn != nil && last.CostUSD == nil:
		usage.CostUSD = nil // the total may hold a killed run's cost too
	case e.Usage != nil && *e.Cost == value(last.CostUSD):
		// A conversation's total would have risen with the tokens that were used, so this one is the run's own.
	case room && *e.Cost >= value(last.CostUSD):
		usage.CostUSD = new(roundUSD(*e.Cost - value(last.CostUSD)))
	}
	return usage
}
