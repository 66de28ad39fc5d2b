package agent_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"taskboard/scan/agent"
	"taskboard/store/secret"
)

// Each program goes on only once its first event has been handed on.
func TestEventsAreHandedOnAsTheyArrive(t *testing.T) {
	const wait = "until [ -e heard ]; do sleep 0.01; done\n"
	first, rest, _ := strings.Cut(codexRun, "\n")
	limit := `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000}}`
	for want, call := range map[string]agent.Call{
		"text:one text:two result:one\ntwo":    plain(t, "echo one\n"+wait+"printf two"),
		"limit: error:full result:full usage:": standIn(t, "claude", prints(limit)+wait+prints(`{"type":"result","is_error":true,"result":"full"}`)),
		"conversation:s-1 working: error:Reconnecting... 1/5 text:Looking. usage: tool_result:git push usage: " +
			"text:Done. usage: working: recovered: result:Done. usage:": standIn(t, "codex", prints(first)+wait+prints(rest)),
	} {
		var got []string
		call.Timeout = time.Minute
		call.Events = func(e agent.Event) {
			got = append(got, string(e.Kind)+":"+e.Text)
			if err := os.WriteFile(call.Dir+"/heard", nil, 0o600); err != nil {
				t.Error(err)
			}
		}
		agent.Run(t.Context(), call)
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFailureHasItsCause(t *testing.T) {
	for body, want := range map[string]agent.Cause{
		prints(claudeRun): agent.NoFailure,
		"exit 3":          agent.ProgramFailed,
		"kill -9 $$":      agent.Killed,
		"echo hello":      agent.NoResult,
		prints(`{"type":"result","is_error":true}`): agent.Reported,
	} {
		if r := agent.Run(t.Context(), standIn(t, "claude", body)); r.Cause != want {
			t.Errorf("%s: got cause %d, want %d", body, r.Cause, want)
		}
	}
}

func TestASecretThatDecodingBringsToLightIsNotInTheResult(t *testing.T) {
	const escaped = `\u0073ecret-value-4242`
	denial := `{"tool_name":"Bash","tool_input":{"command":"` + strings.Repeat("x", 170) + escaped + ` and more"}}`
	c := standIn(t, "claude", prints(`{"type":"result","is_error":true,"result":"bad key `+escaped+`","permission_denials":[`+denial+`]}`))
	c.Masker = secret.New([]string{"API_KEY=secret-value-4242"})
	r := agent.Run(t.Context(), c)
	if len(r.Denied) != 1 || !strings.Contains(r.Detail, "bad key") || strings.Contains(r.Text+r.Detail+r.Denied[0], "secret-") {
		t.Errorf("got %+v", r)
	}
}
