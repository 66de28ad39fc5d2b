package agent_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"taskboard/scan/agent"
)

func opencodeLogs(small bool, message string) string {
	return fmt.Sprintf(`echo 'timestamp=2027-01-15T06:00:00.000Z level=ERROR message="stream error" small=%t agent=build error.error="AI_APICallError: %s"' >&2`+"\n", small, message)
}

func TestOpencodesLogTellsOfALimit(t *testing.T) {
	for body, want := range map[string]agent.Cause{
		opencodeLogs(false, "Rate limit reached"):    agent.Limited,
		opencodeLogs(false, "Overloaded"):            agent.Limited,
		opencodeLogs(true, "Rate limit reached"):     agent.ProgramFailed,
		opencodeLogs(false, "Internal server error"): agent.ProgramFailed,
	} {
		r := agent.Run(t.Context(), standIn(t, "opencode", body+"echo 'It ended.' >&2; exit 1"))
		if r.Cause != want || strings.Contains(r.Detail, "timestamp=") || want == agent.ProgramFailed && !strings.Contains(r.Detail, "It ended.") {
			t.Errorf("%s: got %s", body, show(r))
		}
	}
}

func TestALimitThatOpencodeOutlivesIsForgotten(t *testing.T) {
	const answers = `{"type":"step_start","sessionID":"s-1"}`
	run := standIn(t, "opencode", opencodeLogs(false, "Overloaded")+"until [ -e heard ]; do sleep 0.01; done\n"+prints(answers)+"exit 1")
	run.Events = func(agent.Event) {
		if err := os.WriteFile(run.Dir+"/heard", nil, 0o600); err != nil {
			t.Error(err)
		}
	}
	if r := agent.Run(t.Context(), run); r.Cause != agent.ProgramFailed {
		t.Errorf("got %s", show(r))
	}
}

// opencode prints a tool call only when it has ended.
func TestAnOpencodeStepThatBeganMayHaveActed(t *testing.T) {
	const began = `{"type":"step_start","sessionID":"s-1"}` + "\n"
	const refused = `{"type":"error","timestamp":1799992800000,"error":{"data":{"statusCode":429,"responseHeaders":{"retry-after":"7200"}}}}`
	for output, unanswered := range map[string]bool{refused: true, began + refused: false} {
		r := agent.Run(t.Context(), standIn(t, "opencode", prints(output)))
		if r.Cause != agent.Limited || r.Until.Unix() != 1800000000 || r.Unanswered != unanswered {
			t.Errorf("%s: got %s", output, show(r))
		}
	}
}
