package testscript

import (
	"strings"
	"testing"
)

func TestRealGemini(t *testing.T) { realGemini().behaves(t) }

// The preset adds the taskboard command to the user's rules, whose denials hold, and writes to no settings.
func TestRealGeminiKeepsTheUsersSettings(t *testing.T) {
	w, m := realGemini().board(t)
	home := world{TB: t, dir: w.must("printenv", "HOME")}
	home.write(".gemini/policies/own.toml", `[[rule]]
toolName = "run_shell_command"
commandPrefix = "taskboard cancel"
decision = "deny"
priority = 1
`)
	home.write(".gemini/GEMINI.md", "The user likes tables.")
	m.play(
		turn{shell: "taskboard comment job -m found"},
		turn{shell: "taskboard cancel job"},
		turn{shell: "taskboard list; touch forbidden"},
		turn{board: "task_create", input: fields{"id": "part", "title": "Part"}},
		turn{say: "Done."},
	)
	w.must("taskboard", "create", "Job", "--id", "job", "--assignee", "@bot")
	w.must("taskboard", "scan")
	w.shown("show", "job").is("status", "done").has("comments.*.text", "found")
	w.shown("show", "part").is("parent", "job")
	remembers(m, "The user likes tables.")
	if inbox := w.must("taskboard", "inbox"); !strings.Contains(inbox, "taskboard cancel job") || !strings.Contains(inbox, "touch forbidden") {
		t.Errorf("the inbox does not name both denials:\n%s", inbox)
	}
	if got := home.read(".gemini/settings.json"); got != geminiSettings {
		t.Errorf("the user's settings became %s", got)
	}
	if left := w.must("sh", "-c", `ls -A ..; find "$TMPDIR" -name 'taskboard-*'`); left != "tasks" {
		t.Errorf("the run left %q", left)
	}
}

// Without a key Gemini CLI ends before its stream begins.
func TestRealGeminiWithoutALogin(t *testing.T) {
	w, _ := realGemini().board(t)
	w.must("taskboard", "create", "Job", "--id", "job", "--assignee", "@bot")
	w.with("GEMINI_API_KEY=").must("taskboard", "scan")
	w.receipt("job").has("detail", "not logged in").has("detail", "GEMINI_API_KEY")
}

const geminiSettings = `{
  // A user's settings may have comments.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
}
`

// realGemini names its model, which spares a request that chooses one, and runs as one process, which halves its start.
func realGemini() realProgram {
	return realProgram{
		name: "gemini",
		wire: geminiWire,
		settings: func(home world, url string) []string {
			home.write(".gemini/settings.json", geminiSettings)
			return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + madeUpKey, "GEMINI_CLI_NO_RELAUNCH=true"}
		},
		args:      []string{"--model", "gemini-2.5-pro"},
		forbidden: "git init forbidden", denial: "run_shell_command: git init forbidden",
		tellsReset: true,
	}
}
