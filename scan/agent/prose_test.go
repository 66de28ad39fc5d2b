package agent_test

import (
	"fmt"
	"testing"
	"time"

	"taskboard/scan/agent"
)

// Codex and Gemini CLI tell a refusal, and when it ends, only in prose.
func TestRefusalsAreReadFromProse(t *testing.T) {
	const codex = `{"type":"turn.failed","error":{"message":%q}}`
	const gemini = `{"type":"result","status":"error","error":{"type":"Error","message":%q}}`
	for _, c := range []struct {
		name, format, message string
		cause                 agent.Cause
		until                 time.Time
	}{
		{"codex", codex, "You’ve hit your usage limit. Try again at Jan 2nd, 2031 12:05 AM.", agent.Limited, time.Date(2031, 1, 2, 0, 6, 0, 0, time.Local)},
		{"codex", codex, "You’ve hit your usage limit. Try again later.", agent.Limited, time.Time{}},
		{"codex", codex, "exceeded retry limit, last status: 429 Too Many Requests", agent.Limited, time.Time{}},
		{"codex", codex, "Your access token could not be refreshed. Please log out and sign in again.", agent.NotLoggedIn, time.Time{}},
		{"codex", codex, "unexpected status 404 Not Found", agent.Reported, time.Time{}},
		{"gemini", gemini, "[API Error: You have exhausted your daily quota on this model.]", agent.Limited, time.Time{}},
		{"gemini", gemini, `[API Error: {"error":{"code":401,"message":"Who?","status":"UNAUTHENTICATED"}}]`, agent.NotLoggedIn, time.Time{}},
		{"gemini", gemini, "[API Error: Model not found]", agent.Reported, time.Time{}},
	} {
		r := agent.Run(t.Context(), standIn(t, c.name, prints(fmt.Sprintf(c.format, c.message))))
		if r.Cause != c.cause || !r.Until.Equal(c.until) {
			t.Errorf("%s: got %s", c.message, show(r))
		}
	}
}
