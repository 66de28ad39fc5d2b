package config

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"taskboard/store/task"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "local.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func addTool(name string, command ...string) func(*Local) error {
	return func(l *Local) error {
		l.Tools[name] = Tool{Command: command}
		return nil
	}
}

func TestFirstUseAndAppendedLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "taskboard", "local.yaml")
	if got, err := LoadLocal(path); err != nil || !reflect.DeepEqual(got, Local{}) {
		t.Fatalf("a missing file gave %+v, %v", got, err)
	}
	want, err := UpdateLocal(path, addTool("poll", "poll"))
	if err != nil || want.Format != newestFormat || len(want.Clone) != 8 {
		t.Fatalf("got %+v, %v", want, err)
	}
	path = write(t, read(t, path)+"notify: [say, @me, *.md, 012, null, '']\narbiter: postgres://u:p@db/x\n")
	want.Notify.Command, want.Arbiter = []string{"say", "@me", "*.md", "012", "null", ""}, "postgres://u:p@db/x"
	if got, err := UpdateLocal(path, func(*Local) error { return nil }); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("mode: %v, %v", info, err)
	}
}

func TestLocalFaults(t *testing.T) {
	for text, want := range map[string]string{
		"notfy: [a]":                                               `1: unknown key "notfy"; write notify`,
		"notify: curl -u secret":                                   "1: notify is one string",
		"notify: ['']":                                             "1: notify names no program",
		"notify: [a]\nnotify: [b]":                                 "2: duplicate key",
		"clone: a b":                                               "1: the clone id",
		"tools:\n  a:":                                             "2: a has no command",
		"tools:\n  a:\n    command: []":                            "2: a has no command",
		"tools:\n  a: {command: [x], parallel: 2}":                 `2: unknown key "parallel"`,
		"tools:\n  a: {command: [x], env: [secret]}":               "2: an item of env",
		"tools:\n  a: {command: [x], env: {K: secret}}":            "2: env is not a list",
		"agents:\n  human: {command: [x]}":                         `2: the name "human" is reserved`,
		"agents:\n  a: {command: [x], pool: a}":                    `1: the pool name "a" is also an agent's`,
		"agents:\n  a: {command: [x], pool: human}":                `1: the pool name "human" is reserved`,
		"agents:\n  a: {command: [x], preset: codex, resume: [x]}": "2: a follows a preset",
		"agents:\n  a: {command: [x], daily_usd: -1}":              `2: daily_usd cannot be "-1"`,
		"agents:\n  a: {command: [x], daily_usd: NaN}":             `2: daily_usd cannot be "NaN"`,
		"agents:\n  a: {command: [x], dailyRuns: -1}":              `2: dailyRuns cannot be "-1"`,
		"agents:\n  a: {command: [x], resume: [x, {id}]}":          `2: "resume" takes a list of plain values`,
	} {
		path := write(t, text)
		_, err := LoadLocal(path)
		if !errors.Is(err, task.ErrInvalid) || !strings.HasPrefix(err.Error(), path+":"+want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	for _, c := range []struct {
		text   string
		change func(*Local) error
		want   error
	}{
		{"format: 3\nmore: x\n", addTool("a", "x"), ErrNewer},
		{"notify: x\n", addTool("a", "x"), task.ErrInvalid},
		{"clone: a\n", addTool("new", "x"), task.ErrInvalid},
		{"clone: a\n", addTool("a"), task.ErrInvalid},
		{"clone: a\n", addTool("a", "caf\xe9"), task.ErrInvalid},
		{"clone: a\n", addTool("a", "x", "\ufdd0"), task.ErrInvalid},
		{"clone: a\n", addTool("a", strings.Repeat("x", maxSize)), task.ErrInvalid},
		{"clone: a\n", func(*Local) error { return task.ErrConflict }, task.ErrConflict},
	} {
		path := write(t, c.text)
		if _, err := UpdateLocal(path, c.change); !errors.Is(err, c.want) || read(t, path) != c.text {
			t.Errorf("%q: got %v, want %v and the same file", c.text, err, c.want)
		}
	}
}

func TestUpdateKeepsComments(t *testing.T) {
	const text = `# My laptop!

format: 2
clone: laptop # not random
agents: # the team
  # Ask @ada first.
  a:
    command: [run, --fast] # cheap
    env:
      - K=V # rotates
# Phone.
notify: [say, hi] # loud

# arbiter: later
`
	path := write(t, text)
	if _, err := UpdateLocal(path, addTool("t", "x")); err != nil {
		t.Fatal(err)
	}
	if got := read(t, path); got != strings.Replace(text, "# Phone", "tools:\n  t:\n    command: [x]\n# Phone", 1) {
		t.Errorf("got\n%s", got)
	}
}

func TestCommentsInOddPlaces(t *testing.T) {
	for _, text := range []string{
		"tools: # note\n",
		"tools: {} # note\n",
		"tools: {a: {command: [x]}} # note\n",
		"tools:\n  a: {command: [x]} # note\n",
		"tools:\n  a:\n    command: [x, # note\n      y]\n",
		"tools:\n  a:\n    command: # note\n      - x\n",
		"{clone: a} # note\n",
		"notify: [x]\n# note",
	} {
		path := write(t, text)
		want, err := LoadLocal(path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := UpdateLocal(path, addTool("t", "x"))
		if err != nil || len(got.Tools) != len(want.Tools)+1 || !reflect.DeepEqual(got.Tools["a"], want.Tools["a"]) || !strings.Contains(read(t, path), "# note") {
			t.Errorf("%q became\n%s%v", text, read(t, path), err)
		}
	}
}

func TestAnyTextIsStoredExactly(t *testing.T) {
	if f := flag.Lookup("rapid.seed"); f.Value.String() == "0" {
		if err := f.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	piece := rapid.SampledFrom([]string{
		"a", " ", "\n", "\r\n", "\t", "@", "*", "!", "&", "#", ": ", "- ", ",", "'", `"`, `\`, "{conversation}", "[", "|", "?",
		"null", "~", "012", "1e3", "yes", "---", "<<", "<<<<<<< ", "é", "😀", "\x1b", "\u0085", "\u2028", "\ufeff",
	})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		tool := Tool{Command: []string{"x", text.Draw(t, "arg")}, Dir: text.Draw(t, "dir"), Env: []string{"K=" + text.Draw(t, "env")}}
		want := Local{
			Format: newestFormat, Clone: "00123e45", Notify: Notifier{Tool{Command: []string{"x", text.Draw(t, "notify")}}}, Arbiter: text.Draw(t, "arbiter"),
			Tools:  map[string]Tool{"null": tool},
			Agents: map[string]Agent{"1.0": {Tool: tool, Resume: tool.Command, Output: "claude", Pool: "null-1", Parallel: 2, DailyUSD: rapid.Float64Min(0).Draw(t, "usd"), DailyRuns: 3, DailyTokens: 4}},
		}
		data, err := encodeLocal(want, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := parseLocal("local.yaml", data); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\nread back as %#v, %v", data, got, err)
		}
	})
}

func TestUpdatesFromManyProcesses(t *testing.T) {
	const processes, each = 4, 5
	if path := os.Getenv("CONFIG_TEST_PATH"); path != "" {
		for i := range each {
			_, err := UpdateLocal(path, func(l *Local) error { return addTool(fmt.Sprint(os.Getpid(), "-", i), l.Clone)(l) })
			if err != nil {
				t.Fatal(err)
			}
		}
		return
	}
	path := filepath.Join(t.TempDir(), "local.yaml")
	results := make(chan error)
	for range processes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "CONFIG_TEST_PATH="+path)
		go func() { results <- child.Run() }()
	}
	for range processes {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	got, err := LoadLocal(path)
	if err != nil || len(got.Tools) != processes*each {
		t.Fatalf("%d tools, %v", len(got.Tools), err)
	}
	for name, tool := range got.Tools {
		if tool.Command[0] != got.Clone {
			t.Errorf("%s saw the clone id %s, not %s", name, tool.Command[0], got.Clone)
		}
	}
}

func TestEverySecretInTheSettingsIsMasked(t *testing.T) {
	local, err := LoadLocal(write(t, `
arbiter: host=db user=board password=made-up-arbiter sslmode=require
agents:
  bot: {command: [bot, --api-key, made-up-command], resume: [bot, --session-token, made-up-resume]}
`))
	if err != nil {
		t.Fatal(err)
	}
	if got := local.Masker(nil).Mask("made-up-arbiter made-up-command made-up-resume"); got != "*** *** ***" {
		t.Errorf("got %q", got)
	}
}
