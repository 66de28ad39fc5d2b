package testscript

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// onTerminal gives what a command writes to a pseudo-terminal of some width.
func onTerminal(w world, width int, args ...string) string {
	w.Helper()
	cmd := w.with("TERM=xterm").command(append([]string{"taskboard"}, args...)...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: 24})
	noError(w, err)
	defer func() { _ = terminal.Close() }()
	out, _ := io.ReadAll(terminal) // Linux ends it with an error
	if err := cmd.Wait(); err != nil {
		w.Fatalf("%q: %v\n%s", args, err, out)
	}
	return strings.ReplaceAll(string(out), "\r\n", "\n")
}

func TestTablesFitTheTerminal(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	title := strings.Repeat("決算 report ", 20) + "end"
	w.must("taskboard", "create", title, "--assignee", "@a-rather-long-name-for-an-agent", "--status", "backlog")
	w.must("taskboard", "create", title, "--assignee", "@nobody-here")
	for _, command := range []string{"list", "graph", "scan --dry-run"} {
		for _, width := range []int{50, 80, 120} {
			out := onTerminal(w, width, strings.Fields(command)...)
			widest := 0
			for line := range strings.Lines(out) {
				widest = max(widest, ansi.StringWidth(line))
			}
			if widest > width || widest < width-1 || !strings.Contains(out, "…") || !strings.Contains(out, "\x1b[") {
				t.Errorf("%s at %d columns takes %d, or has no colour:\n%s", command, width, widest, out)
			}
		}
		if out := onTerminal(w.with("NO_COLOR=1"), 80, strings.Fields(command)...); strings.Contains(out, "\x1b") {
			t.Errorf("%s has colour in spite of NO_COLOR: %q", command, out)
		}
	}
	if out := w.must("taskboard", "list"); strings.Contains(out, "\x1b") || !strings.Contains(out, title) {
		t.Errorf("a pipe gets colour, or a cut title: %q", out)
	}
}

// One large board serves both, since making it is the slow part.
func TestALongImportAndALargeGraph(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	const chain, diamonds, dependants = 1000, 100, 1000
	edges := 0
	add := func(id string, blockers ...string) {
		edges += len(blockers)
		w.write(id+".md", fmt.Sprintf("---\nid: %s\ntitle: T\nstatus: todo\nblocked_by: [%s]\n---\n", id, strings.Join(blockers, ",")))
	}
	id := func(kind string, n int) string { return fmt.Sprint(kind, n) }
	add("c0")
	add("d0", "c0")
	for n := range chain {
		add(id("c", n+1), id("c", n))
	}
	for n := range diamonds {
		add(id("l", n), id("d", n))
		add(id("r", n), id("d", n))
		add(id("d", n+1), id("l", n), id("r", n))
	}
	for n := range dependants {
		add(id("f", n), "c0")
	}
	w.must("git", "add", "-A")
	w.must("git", "-c", "core.hooksPath=/dev/null", "commit", "-qm", "Many")

	if out := onTerminal(w, 80, "show", "c0"); !strings.Contains(out, "importing") {
		t.Errorf("no progress was shown:\n%.500s", out)
	}
	for _, args := range [][]string{{"graph"}, {"graph", "c0"}} {
		tree := w.must(append([]string{"taskboard"}, args...)...)
		if lines := strings.Count(tree, "\n") - strings.Count(tree, "(continued)"); lines != edges || len(tree) > 100*edges {
			t.Errorf("%q: %d edges take %d lines and %d bytes", args, edges, lines, len(tree))
		}
	}
	if n := strings.Count(w.must("taskboard", "graph", id("d", diamonds), "--format", "dot"), "->"); n != 4*diamonds+1 {
		t.Errorf("the diamonds have %d edges", n)
	}
}

// screen collects what a shell writes.
type screen struct {
	mu  sync.Mutex
	all bytes.Buffer
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all.Write(data)
}

func (s *screen) count(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return bytes.Count(s.all.Bytes(), []byte(text))
}

// Lines are typed into real shells on a terminal. Ctrl-A and a function then turn each completed line into its words.
func TestCompletionInShells(t *testing.T) {
	t.Parallel()
	for shell, how := range map[string]struct {
		argv  []string
		setup string
	}{
		"bash": {[]string{"--norc"}, `eval "$(taskboard completion bash)"; words() { echo "$@" >> typed; printf 'ne%s\n' xt; }`},
		"zsh": {[]string{"-f"}, `bindkey -e; autoload compinit; compinit -uD; eval "$(taskboard completion zsh)"; ` +
			`words() { echo "$@" >> typed; printf 'ne%s\n' xt; }`},
		"fish": {[]string{"--no-config", "--private"}, `set fish_autosuggestion_enabled 0; taskboard completion fish | source; ` +
			`function words; echo $argv >> typed; printf 'ne%s\n' xt; end`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			installed(t, shell)
			w := newWorld(t)
			w.must("taskboard", "init", "my board")
			w.must("taskboard", "-C", "my board", "create", "A: $(touch ran) `title`", "--id", "t-8f3a")
			w.must("taskboard", "-C", "my board", "agent", "add", "crawler", "--", "true")
			w.write("notes.txt", "")
			head := w.in("my board").must("git", "rev-parse", "HEAD")

			cmd := w.with("TERM=xterm").command(append([]string{shell}, how.argv...)...)
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 24})
			noError(t, err)
			defer func() { _, _, _ = terminal.Close(), cmd.Process.Kill(), cmd.Wait() }()
			var seen screen
			go func() { _, _ = io.Copy(&seen, terminal) }()
			enter := func(keys string) {
				before := seen.count("next\r")
				_, _ = terminal.WriteString(keys + "\r")
				if !eventually(func() bool { return seen.count("next\r") > before }) {
					t.Fatalf("%q never ended", keys)
				}
			}
			enter(how.setup + "; words")
			for typed, want := range map[string]string{
				"reco":                                     "reconcile",
				"--json agent rem":                         "--json agent remove",
				"update x --add-b":                         "update x --add-blocked-by",
				"list --status in_p":                       "list --status in_progress",
				"graph --format=m":                         "graph --format=mermaid",
				"completion z":                             "completion zsh",
				"-C 'my board' done t":                     "-C my board done t-8f3a",
				`done -C my\ board -m 'a b' -- t`:          "done -C my board -m a b -- t-8f3a",
				"create x -C 'my board' --assignee @new:c": "create x -C my board --assignee @new:crawler",
				"create x --body-file no":                  "create x --body-file notes.txt",
				"show t":                                   "show t",
				"__comp":                                   "__comp",
			} {
				enter("taskboard " + typed + "\t\x01words ")
				if lines := strings.Split(strings.TrimSpace(w.read("typed")), "\n"); lines[len(lines)-1] != "taskboard "+want {
					t.Errorf("%q became %q, want %q", typed, lines[len(lines)-1], want)
				}
			}
			if seen.count("no board") > 0 || w.run("test", "-e", "ran").code == 0 || w.in("my board").must("git", "rev-parse", "HEAD") != head {
				t.Error("completion printed an error, or ran something")
			}
		})
	}
}
