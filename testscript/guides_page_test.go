package testscript

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// guide follows a page of docs/guides as its reader would.
//
// In a console block, a line that starts with "$ " or "MACHINE$ " is a command, which must succeed. If lines follow it, they are
// all that it prints; "…" stands for any text. `taskboard serve` goes on in the background, and only its stdout counts.
// Any other block is a file, whose name ends the text before it.
type guide struct {
	testing.TB
	// machines are the reader's, by the name in their prompt.
	machines map[string]world
	// own replaces what the page makes up, such as an address.
	own []string
	// before has what happens, or is awaited, before the command that starts with each key.
	before map[string]func()
}

// newMachine gives an empty home, with the stand-in for Claude Code on the PATH.
func newMachine(t testing.TB) world {
	home := t.TempDir()
	env, err := environment(home)
	noError(t, err)
	bin := world{TB: t, dir: t.TempDir()}
	bin.write("claude", guideClaude)
	return world{t, home, env}.with("PATH=" + strings.Join([]string{binDir, bin.dir, os.Getenv("PATH")}, ":"))
}

func (g guide) follow(name string) {
	page, err := os.ReadFile(filepath.Join("..", "docs", "guides", name))
	noError(g, err)
	parts := strings.Split(string(page), "\n```")
	if len(parts) < 3 {
		g.Fatalf("%s has no code block", name)
	}
	for i := 1; i < len(parts); i += 2 {
		language, block, _ := strings.Cut(parts[i], "\n")
		if language == "console" {
			g.console(block)
			continue
		}
		file := regexp.MustCompile("`([^`]+)`:\n$").FindStringSubmatch(parts[i-1])
		if file == nil {
			g.Fatalf("this block is neither commands nor a named file:\n%s", block)
		}
		g.machines[""].write(file[1], block+"\n")
	}
	for start := range g.before {
		g.Errorf("%s has no command %q", name, start)
	}
}

func (g guide) console(block string) {
	prompt := regexp.MustCompile(`(?m)^(\w*)\$ (.*)\n?`)
	shown := prompt.Split(block, -1)
	if shown[0] != "" {
		g.Fatalf("this block does not start with a command:\n%s", block)
	}
	for i, typed := range prompt.FindAllStringSubmatch(block, -1) {
		for start, happen := range g.before {
			if strings.HasPrefix(typed[2], start) {
				delete(g.before, start)
				happen()
			}
		}
		g.enter(g.machines[typed[1]], strings.NewReplacer(g.own...).Replace(typed[2]), shown[i+1])
	}
}

func (g guide) enter(w world, line, shown string) {
	if strings.HasPrefix(line, "taskboard serve") {
		g.serve(w, line, shown)
		return
	}
	printed := w.must("sh", "-c", line+" 2>&1")
	if !w.printedAsShown(printed, shown) {
		g.Fatalf("%s printed\n%s\nbut the page shows\n%s", line, printed, shown)
	}
}

func (g guide) serve(w world, line, shown string) {
	cmd := w.command("sh", "-c", "exec "+line+" >serve.out 2>serve.log")
	noError(g, cmd.Start())
	g.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil || g.Failed() {
			g.Errorf("%s ended with %v:\n%s%s", line, err, w.read("serve.out"), w.read("serve.log"))
		}
	})
	w.await("serve starts, and prints "+shown, func() bool {
		return strings.Contains(w.read("serve.log"), "serving") && w.printedAsShown(w.read("serve.out"), shown)
	})
}

// printedAsShown passes over what differs between readers: their home, hashes, ports and the time of day.
func (w world) printedAsShown(printed, shown string) bool {
	varying := regexp.MustCompile(`\b[0-9a-f]{8,40}\b|127\.0\.0\.1:\d+|\d{4}-\d\d-\d\d \d\d:\d\d UTC`)
	plain := func(text string) string {
		return varying.ReplaceAllString(strings.TrimSpace(strings.ReplaceAll(text, w.dir, "/home/pat")), "#")
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(shown)), "…", ".*")
	return shown == "" || regexp.MustCompile(`(?s)\A`+pattern+`\z`).MatchString(plain(printed))
}
