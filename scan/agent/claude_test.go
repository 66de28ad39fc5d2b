package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"taskboard/scan/agent"
)

// The real program runs in testscript. These are its other versions, and what the scripted model does not provoke.

const claudeAnswer = `{"type":"assistant","session_id":"s-1","message":{"id":"m1","content":[{"type":"text","text":"Looking."}],"usage":{"input_tokens":100,"output_tokens":1}}}`

func TestAClaudeThatTellsOnlyTotalsIsBilledOnlyItsRun(t *testing.T) {
	const result = `{"type":"result","session_id":"s-1","num_turns":1,"total_cost_usd":%v,"usage":{"input_tokens":%d,"output_tokens":%d},"modelUsage":{"m":{"inputTokens":%d,"outputTokens":%d}}}`
	var conversation agent.Conversation
	for _, c := range []struct{ run, body, receipt string }{
		{"the first", prints(fmt.Sprintf(result, 0.25, 100, 20, 100, 20)), "1 100 20 0.25"},
		{"a refused one", prints(fmt.Sprintf(result, 0.25, 0, 0, 100, 20)), "1 0 0 0"},
		{"a killed one", prints(claudeAnswer+"\n"+claudeAnswer) + "kill $$", "1 100 null null"},
		{"the next, whose cost cannot be told apart", prints(fmt.Sprintf(result, 0.75, 100, 20, 300, 60)), "1 100 20 null"},
		{"the one after it", prints(fmt.Sprintf(result, 1, 100, 20, 400, 80)), "1 100 20 0.25"},
		{"one killed before it could count itself", prints(claudeAnswer) + "kill -9 $$", "1 100 null null"},
		{"the next", prints(fmt.Sprintf(result, 1.25, 100, 20, 500, 100)), "1 100 20 null"},
	} {
		run := standIn(t, "claude", c.body)
		run.Conversation = conversation
		r := agent.Run(t.Context(), run)
		if receipt(r.Usage) != c.receipt {
			t.Errorf("%s: got %s, want %s", c.run, receipt(r.Usage), c.receipt)
		}
		conversation = r.Conversation
	}
}

func TestOnlyWhatEndsAClaudeRunIsARefusal(t *testing.T) {
	const retry = `{"type":"system","subtype":"api_retry","error":%q,"attempt":%d,"retry_delay_ms":%d,"written_at":"2027-01-15T06:00:00Z"}`
	const own = `{"type":"assistant","error":%q,"parent_tool_use_id":%s,"message":{"content":[{"type":"text","text":"No."}]}}`
	for _, c := range []struct {
		line  string
		want  agent.Cause
		until time.Time
	}{
		{line: fmt.Sprintf(retry, "authentication_failed", 1, 500), want: agent.NoResult},
		{line: fmt.Sprintf(retry, "authentication_failed", 2, 1000), want: agent.NotLoggedIn},
		{line: fmt.Sprintf(retry, "rate_limit", 3, 5000), want: agent.NoResult},
		{line: fmt.Sprintf(retry, "rate_limit", 1, 7200000), want: agent.Limited, until: time.Unix(1800000000, 0)},
		{line: `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","isUsingOverage":true}}`, want: agent.NoResult},
		{line: fmt.Sprintf(own, "billing_error", "null"), want: agent.Limited},
		{line: fmt.Sprintf(own, "rate_limit", `"toolu_1"`), want: agent.NoResult},
		{line: `{"type":"result","is_error":true,"api_error_status":529}`, want: agent.Limited},
		{line: `{"type":"result","is_error":true,"api_error_status":400}`, want: agent.Reported},
	} {
		r := agent.Run(t.Context(), standIn(t, "claude", prints(c.line)))
		refused := c.want == agent.Limited || c.want == agent.NotLoggedIn
		if r.Cause != c.want || !r.Until.Equal(c.until) || r.Unanswered != refused {
			t.Errorf("%s: got %s", c.line, show(r))
		}
	}
	r := agent.Run(t.Context(), standIn(t, "claude", prints(claudeAnswer+"\n"+fmt.Sprintf(own, "rate_limit", "null"))))
	if r.Cause != agent.Limited || r.Unanswered || !strings.Contains(r.Detail, "No.") {
		t.Errorf("a limit after an answer gave %s", show(r))
	}
}
