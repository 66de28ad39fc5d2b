package agent_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"taskboard/scan/agent"
	"taskboard/store/task"
)

// standIn puts a script of the program's name on the PATH. It records its
// arguments, one to a line, and then runs body.
func standIn(t *testing.T, name, body string, more ...string) agent.Call {
	t.Helper()
	bin := t.TempDir()
	if err := os.WriteFile(bin+"/"+name, []byte("#!/bin/sh\nprintf '%s\\n' \"$@\" >args; echo >>starts\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for _, home := range []string{"CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(home, bin)
	}
	return call(t, must(agent.Preset(name, more)))
}

func prints(output string) string { return "cat <<'END'\n" + output + "\nEND\n" }

func receipt(u task.Usage) string {
	return fmt.Sprintf("%s %s %s %s", show(u.Steps), show(u.TokensIn), show(u.TokensOut), show(u.CostUSD))
}

const (
	claudeRun = `{"type":"result","subtype":"success","is_error":false,"num_turns":3,"result":"Done.","session_id":"s-1","total_cost_usd":0.25,` +
		`"usage":{"input_tokens":10,"cache_creation_input_tokens":30,"cache_read_input_tokens":60,"output_tokens":20},` +
		`"modelUsage":{"m":{"inputTokens":10,"cacheCreationInputTokens":30,"cacheReadInputTokens":60,"outputTokens":20}},` +
		`"permission_denials":[{"tool_name":"Bash","tool_use_id":"u1","tool_input":{"command":"git push"}},{"tool_name":"WebFetch","tool_input":{}}]}`
	codexRun = `{"type":"thread.started","thread_id":"s-1"}
{"type":"turn.started"}
{"type":"error","message":"Reconnecting... 1/5"}
{"type":"item.completed","item":{"id":"item_0","type":"reasoning","text":"Hmm"}}
{"type":"item.completed","item":{"id":"item_1","type":"agent_message","text":"Looking."}}
{"type":"item.completed","item":{"id":"item_2","type":"command_execution","command":"git push","exit_code":null,"status":"declined"}}
{"type":"item.completed","item":{"id":"item_3","type":"agent_message","text":"Done."}}
{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":60,"output_tokens":20}}`
	geminiRun = `Loaded cached credentials.
{"type":"init","session_id":"s-1"}
{"type":"message","role":"user","content":"Do it."}
{"type":"message","role":"assistant","content":"Looking.","delta":true}
{"type":"tool_use","tool_name":"web_fetch","tool_id":"c1","parameters":{}}
{"type":"tool_result","tool_id":"c1","status":"error","error":{"type":"policy_violation","message":"Denied."}}
{"type":"error","severity":"warning","message":"Slow."}
{"type":"message","role":"assistant","content":"Do","delta":true}
{"type":"message","role":"assistant","content":"ne.","delta":true}
{"type":"result","status":"success","stats":{"total_tokens":120,"input_tokens":100,"output_tokens":15,"cached":60}}`
	opencodeRun = `{"type":"step_start","sessionID":"s-1","part":{}}
{"type":"text","sessionID":"s-1","part":{"text":"Looking."}}
{"type":"tool_use","sessionID":"s-1","part":{"tool":"bash","state":{"status":"error","input":{"command":"git push"},"error":"The user has specified a rule which prevents you from using this specific tool call."}}}
{"type":"step_finish","sessionID":"s-1","part":{"cost":0.1,"tokens":{"input":10,"output":5,"reasoning":5,"cache":{"read":0,"write":30}}}}
{"type":"text","sessionID":"s-1","part":{"text":"Done."}}
{"type":"step_finish","sessionID":"s-1","part":{"cost":0.2,"tokens":{"input":0,"output":10,"reasoning":0,"cache":{"read":60,"write":0}}}}`
)

func TestPresetsReadTheirProgramsAndResume(t *testing.T) {
	for _, c := range []struct{ name, output, receipt, denied, fresh, resume string }{
		{"claude", claudeRun, "3 100 20 0.25", "Bash: git push, WebFetch", "", "--resume s-1 "},
		{"claude", `[{"type":"system","session_id":"s-1"},` + claudeRun + `]`, "3 100 20 0.25", "Bash: git push, WebFetch", "", "--resume s-1 "},
		{"codex", codexRun, "3 100 20 null", "command_execution: git push", "- ", "resume s-1 - "},
		{"gemini", geminiRun, "3 100 20 null", "web_fetch", "", "--resume s-1 "},
		{"opencode", opencodeRun, "2 100 20 0.3", "bash: git push", "", "--session s-1 "},
	} {
		run := standIn(t, c.name, "echo '[warn] not JSON'\n"+prints(c.output), "--model", "big")
		for _, last := range []string{c.fresh, c.resume} {
			r := agent.Run(t.Context(), run)
			if r.Cause.Outcome() != task.Succeeded || r.Text != "Done." || r.Conversation.ID != "s-1" || r.Lost ||
				receipt(r.Usage) != c.receipt || strings.Join(r.Denied, ", ") != c.denied {
				t.Errorf("%s: got %s", c.name, show(r))
			}
			if args := strings.ReplaceAll(read(run.Dir+"/args"), "\n", " "); !strings.HasSuffix(args, "--model big "+last) {
				t.Errorf("%s: got arguments %q, want them to end in %q", c.name, args, last)
			}
			run.Conversation = r.Conversation
		}
	}
}

func TestAReceiptHoldsOnlyItsRunsShare(t *testing.T) {
	const claude = `{"type":"result","session_id":"s-1","num_turns":1,"total_cost_usd":%v,"usage":{"input_tokens":150,"output_tokens":30}%s}`
	const models = `,"modelUsage":{"m":{"inputTokens":%d,"outputTokens":%d}}`
	const codex = `{"type":"thread.started","thread_id":"%s"}` + "\n" + `{"type":"turn.completed","usage":{"input_tokens":250,"output_tokens":50}}`
	for _, c := range []struct {
		name, first, second, receipt string
		lost                         bool
	}{
		{"claude", claudeRun, fmt.Sprintf(claude, 0.6, fmt.Sprintf(models, 250, 50)), "1 150 30 0.35", false},
		{"claude", claudeRun, fmt.Sprintf(claude, 0.6, fmt.Sprintf(models, 150, 30)), "1 150 30 0.6", false},
		{"claude", claudeRun, fmt.Sprintf(claude, 0.6, ""), "1 150 30 0.35", false},
		{"claude", claudeRun, fmt.Sprintf(claude, 0.1, ""), "1 150 30 0.1", false},
		{"codex", codexRun, fmt.Sprintf(codex, "s-1"), "null 150 30 null", false},
		{"codex", codexRun, fmt.Sprintf(codex, "s-2"), "null 250 50 null", true},
	} {
		run := standIn(t, c.name, prints(c.first))
		saved := show(agent.Run(t.Context(), run).Conversation)
		if err := json.Unmarshal([]byte(saved), &run.Conversation); err != nil {
			t.Fatal(err)
		}
		standIn(t, c.name, "exit 1")
		run.Conversation = agent.Run(t.Context(), run).Conversation
		standIn(t, c.name, prints(c.second))
		if r := agent.Run(t.Context(), run); receipt(r.Usage) != c.receipt || r.Lost != c.lost {
			t.Errorf("%s: got %s, want %s", c.second, show(r), c.receipt)
		}
	}
}

func TestAnErrorReportedUnderExitZeroFailsTheRun(t *testing.T) {
	for _, c := range [][3]string{
		{"claude", `{"type":"result","subtype":"success","is_error":true,"result":"Credit balance\nis too low"}`, "Credit balance is too low"},
		{"claude", `{"type":"result","subtype":"error_during_execution","is_error":true,"errors":["overloaded"]}`, "overloaded"},
		{"claude", `{"type":"result","subtype":"error_max_turns","is_error":false,"num_turns":"many"}`, "error_max_turns"},
		{"claude", `{"type":"result","result":"cut sho`, "no result"},
		{"codex", `{"type":"turn.failed","error":{"message":"no such model"}}`, "no such model"},
		{"codex", `{"type":"item.completed","item":{"type":"agent_message","text":"Looking."}}`, "no result"},
		{"gemini", `{"type":"result","status":"error","error":{"type":"ApiError","message":"quota"}}`, "quota"},
		{"opencode", `{"type":"error","sessionID":"s-1","error":{"name":"APIError","data":{"message":"no key"}}}`, "no key"},
		{"opencode", "", "no result"},
	} {
		if r := agent.Run(t.Context(), standIn(t, c[0], prints(c[1]))); r.Cause.Outcome() != task.Failed || !strings.Contains(r.Detail, c[2]) {
			t.Errorf("%s: got %+v, want %q", c[1], r, c[2])
		}
	}
}

func TestOnlyARunThatDidNothingStartsAgain(t *testing.T) {
	const claudeLost = "echo 'No conversation found with session ID: old' >&2; exit 1"
	const codexLost = "echo 'Error: thread/resume failed: no rollout found for thread id old' >&2; exit 1"
	for _, c := range []struct {
		name, resumed, fresh string
		lost                 bool
	}{
		{"claude", claudeLost, claudeRun, true},
		{"claude", prints(`{"type":"result","is_error":true,"num_turns":0,"session_id":"x","errors":["No conversation found with session ID: old"]}`), claudeRun, true},
		{"codex", codexLost, codexRun, true},
		{"gemini", `echo 'Error resuming session: Invalid session identifier "old".' >&2; exit 42`, geminiRun, true},
		{"opencode", "exit 0", opencodeRun, true},
		{"claude", "echo 'no network' >&2; exit 1", claudeRun, false},
		{"claude", prints(`{"type":"result","is_error":true,"num_turns":4}`) + claudeLost, claudeRun, false},
		{"codex", prints(`{"type":"turn.started"}`) + codexLost, codexRun, false},
		{"opencode", "kill -9 $$", opencodeRun, false},
	} {
		run := standIn(t, c.name, "if [ $TASKBOARD_CONTEXT = resume ]; then\n"+c.resumed+"\nexit; fi\n"+prints(c.fresh))
		before := 0
		run.Conversation.ID, run.Before = "old", func() { before++ }
		r := agent.Run(t.Context(), run)
		starts, id := 1, "old"
		if c.lost {
			starts, id = 2, "s-1"
		}
		if r.Lost != c.lost || (r.Cause.Outcome() == task.Succeeded) != c.lost || r.Conversation.ID != id || len(read(run.Dir+"/starts")) != starts || before != 1 {
			t.Errorf("%s, %s: got %s after %d calls of Before", c.name, c.resumed, show(r), before)
		}
	}
}

func TestPresetsConnectTheBoardWhereverTheProgramIs(t *testing.T) {
	self := t.TempDir() + `/task "board" \ é`
	if out, err := exec.CommandContext(t.Context(), "cp", must(os.Executable()), self).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	seen := func(name, body string) (args []string, kept string) {
		scanner := exec.CommandContext(t.Context(), self, "scanner", name)
		scanner.Dir = standIn(t, name, body+" >kept").Dir
		if err := scanner.Run(); err != nil {
			t.Fatal(err)
		}
		return strings.Split(read(scanner.Dir+"/args"), "\n"), read(scanner.Dir + "/kept")
	}
	type settings struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
		MCP map[string]struct{ Command []string }
	}
	parse := func(text string) (s settings) {
		if err := json.Unmarshal([]byte(text), &s); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return s
	}

	args, _ := seen("claude", "true")
	if s := parse(args[slices.Index(args, "--mcp-config")+1]).MCPServers["taskboard"]; s.Command != self || show(s.Args) != `["mcp"]` {
		t.Errorf("claude got %+v", s)
	}
	args, _ = seen("codex", "true")
	if !slices.Contains(args, "mcp_servers.taskboard.command="+show(self)) || !strings.Contains(strings.Join(args, " "), `"TASKBOARD_TOKEN"`) {
		t.Errorf("codex got %q", args)
	}
	_, kept := seen("gemini", `cat "$GEMINI_CLI_HOME/.gemini/settings.json"`)
	if s := parse(kept).MCPServers["taskboard"]; s.Command != self || s.Env["TASKBOARD_TOKEN"] != "${TASKBOARD_TOKEN}" {
		t.Errorf("gemini got %+v", s)
	}
	_, kept = seen("opencode", `printenv OPENCODE_CONFIG_CONTENT`)
	if s := parse(kept).MCP["taskboard"]; !slices.Equal(s.Command, []string{self, "mcp"}) {
		t.Errorf("opencode got %+v", s)
	}
}

func TestAnUnknownPresetIsNamed(t *testing.T) {
	if _, err := agent.Preset("cluade", nil); !errors.Is(err, task.ErrInvalid) || !strings.Contains(err.Error(), `"cluade"`) {
		t.Errorf("got %v", err)
	}
}
