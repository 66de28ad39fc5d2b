package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// TestMain lets this binary be the watcher, and a scanner that runs one preset.
func TestMain(m *testing.M) {
	switch args := append(os.Args[1:], ""); args[0] {
	case proc.WatchArg:
		os.Exit(proc.Watch(os.Args[2:]))
	case "scanner":
		agent.Run(context.Background(), agent.Call{Agent: must(agent.Preset(args[1], nil))})
	default:
		os.Exit(m.Run())
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func script(text string) config.Tool { return config.Tool{Command: []string{"sh", "-c", text}} }

func call(t testing.TB, a config.Agent) agent.Call {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	return agent.Call{
		Name: "crawler", Agent: a, Board: dir + "/tasks", Dir: dir,
		Task: "t-1", Run: "r-1", Token: "secret", Prompt: "Task t-1\n", Log: dir + "/logs/r-1.log",
	}
}

func plain(t testing.TB, text string) agent.Call { return call(t, config.Agent{Tool: script(text)}) }

func read(path string) string { return string(must(os.ReadFile(path))) }

func show(v any) string { return string(must(json.Marshal(v))) }

func TestAPlainCommandIsToldItsRun(t *testing.T) {
	c := plain(t, `cat; pwd; echo $TASKBOARD_DIR $TASKBOARD_TASK $TASKBOARD_RUN $TASKBOARD_ACTOR $TASKBOARD_TOKEN $MODE
		echo $GIT_AUTHOR_NAME $GIT_COMMITTER_NAME $TASKBOARD_CONTEXT $TASKBOARD_CONVERSATION {conversation}; echo aside >&2`)
	c.Agent.Env = []string{"MODE=fast", "TASKBOARD_ACTOR=boss"}
	for _, context := range []string{"fresh", "resume"} {
		r := agent.Run(t.Context(), c)
		want := fmt.Sprintf("Task t-1\n%s\n%s t-1 r-1 crawler secret fast\ncrawler crawler %s %[4]s %[4]s", c.Dir, c.Board, context, r.Conversation.ID)
		if r.Cause.Outcome() != task.Succeeded || r.Text != want || r.Detail != "" || len(r.Conversation.ID) != 36 {
			t.Fatalf("got %+v, want %q", r, want)
		}
		if context == "resume" && r.Conversation != c.Conversation {
			t.Errorf("the conversation changed from %v to %v", c.Conversation, r.Conversation)
		}
		c.Conversation = r.Conversation
	}
	for _, part := range []string{`"prompt","text":"Task t-1\n"`, `"text","text":"Task t-1"`, "secret fast", `"stderr","text":"aside"`} {
		if log := read(c.Log); !strings.Contains(log, part) {
			t.Errorf("the log lacks %q:\n%s", part, log)
		}
	}
}

func TestAnAgentFindsThisProgramOnItsPath(t *testing.T) {
	self := must(os.Executable())
	if r := agent.Run(t.Context(), plain(t, "command -v "+filepath.Base(self))); r.Text != self {
		t.Errorf("got %+v, want %s", r, self)
	}
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		script       string
		timeout      time.Duration
		outcome      task.Outcome
		text, detail string
	}{
		{`echo half; printf 'no\n\033key\n' >&2; exit 3`, 0, task.Failed, "half", "sh exited with code 3: no key"},
		{"sleep 600", time.Millisecond, task.TimedOut, "", "timed out after 1ms"},
		{"kill -9 $$", 0, task.Interrupted, "", "sh was killed by signal 9 (killed)"},
		{`printf '\n  a\377\000b\n\n'`, 0, task.Succeeded, "  a\ufffd\ufffdb", ""},
	} {
		run := plain(t, c.script)
		run.Timeout = c.timeout
		if r := agent.Run(t.Context(), run); r.Cause.Outcome() != c.outcome || r.Text != c.text || r.Detail != c.detail {
			t.Errorf("%s: got %+v", c.script, r)
		}
	}
}

func TestACanceledRunIsInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := plain(t, "sleep 600")
	c.Before = cancel
	if r := agent.Run(ctx, c); r.Cause.Outcome() != task.Interrupted {
		t.Errorf("got %+v", r)
	}
}

func TestAnUnwritableLogFailsNothing(t *testing.T) {
	c := plain(t, "echo fine")
	c.Log = c.Dir
	if r := agent.Run(t.Context(), c); r.Cause.Outcome() != task.Succeeded || r.Text != "fine" {
		t.Errorf("got %+v", r)
	}
}

func TestAnUnknownOutputIsNamed(t *testing.T) {
	c := plain(t, "echo ran")
	c.Agent.Output = "cluade"
	if r := agent.Run(t.Context(), c); r.Cause.Outcome() != task.Failed || r.Text != "" || !strings.Contains(r.Detail, `"cluade"`) {
		t.Errorf("got %+v", r)
	}
}

func TestAFloodIsReadInBoundedMemory(t *testing.T) {
	const flood = `printf '{"start":"'; head -c 100000000 /dev/zero; head -c 3000000 /dev/zero >&2; echo; `
	for output, c := range map[string][3]string{
		"":       {"echo end", `{"start":"`, "\nend"},
		"claude": {`echo '{"type":"result","result":"still read"}'`, "still", "read"},
	} {
		run := plain(t, flood+c[0])
		run.Agent.Output = output
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r := agent.Run(t.Context(), run)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 70<<20 {
			t.Errorf("%q: allocated %d MiB in all", output, allocated>>20)
		}
		if r.Cause.Outcome() != task.Succeeded || len(r.Text) > 256<<10 || !utf8.ValidString(r.Text) || !strings.HasPrefix(r.Text, c[1]) || !strings.HasSuffix(r.Text, c[2]) {
			t.Errorf("%q: got %s (%s) with %d bytes", output, r.Cause.Outcome(), r.Detail, len(r.Text))
		}
		if log := read(run.Log); len(log) > 9<<20+1000 || !strings.Contains(log, `"kind":"cut"`) || !strings.HasSuffix(log, strings.TrimSpace(c[2])+"\"}\n") && !strings.Contains(log, "still read") {
			t.Errorf("%q: the log has %d bytes, or does not say that it was cut, or lacks its end", output, len(log))
		}
	}
}

func BenchmarkOneGigabyte(b *testing.B) {
	c := plain(b, `printf '{'; head -c 1000000000 /dev/zero; echo; echo '{"type":"result"}'`)
	c.Agent.Output = "claude"
	for b.Loop() {
		if r := agent.Run(b.Context(), c); r.Cause.Outcome() != task.Succeeded {
			b.Fatal(r.Detail)
		}
	}
}
