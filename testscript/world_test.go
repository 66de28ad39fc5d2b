package testscript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"taskboard/cmd/api"
)

// world is a folder in which a Go test runs real commands.
type world struct {
	testing.TB
	dir string
	env []string
}

// newWorld returns an empty folder with a git identity.
func newWorld(t testing.TB) world {
	env, err := environment(t.TempDir())
	noError(t, err)
	return world{t, t.TempDir(), env}
}

// newBoard returns the folder of a new board, alone in its workspace.
func newBoard(t testing.TB) world {
	w := newWorld(t)
	w.must("taskboard", "init", "tasks")
	return w.in("tasks")
}

// newClones returns the folders of n clones of one board, beside their bare remote, remote.git.
func newClones(t testing.TB, n int) []world {
	w := newWorld(t)
	w.must("git", "init", "-q", "--bare", "remote.git")
	var clones []world
	for i := range n {
		dir := fmt.Sprintf("c%d/tasks", i)
		if i > 0 {
			w.must("git", "clone", "-q", "remote.git", dir)
		}
		w.must("taskboard", "init", dir)
		clones = append(clones, w.in(dir))
		if i == 0 {
			clones[0].must("git", "remote", "add", "origin", w.path("remote.git"))
			clones[0].must("taskboard", "sync")
		}
	}
	return clones
}

func (w world) in(dir string) world {
	w.dir = w.path(dir)
	return w
}

func (w world) with(env ...string) world {
	w.env = slices.Concat(w.env, env)
	return w
}

func (w world) path(name string) string { return filepath.Join(w.dir, name) }

func (w world) command(argv ...string) *exec.Cmd {
	if argv[0] == "taskboard" {
		argv = append([]string{filepath.Join(binDir, "taskboard")}, argv[1:]...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

// result is how a command ended. The code is -1 if a signal killed it.
type result struct {
	code           int
	stdout, stderr string
}

// run may be called from any goroutine.
func (w world) run(argv ...string) result {
	var stdout, stderr bytes.Buffer
	cmd := w.command(argv...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	code := exitCode(cmd.Run())
	return result{code, stdout.String(), stderr.String()}
}

// must runs a command that has to succeed, and returns its output without the last line end.
func (w world) must(argv ...string) string {
	w.Helper()
	r := w.run(argv...)
	if r.code != 0 {
		w.Fatalf("%q: exit code %d\n%s%s", argv, r.code, r.stdout, r.stderr)
	}
	return strings.TrimSuffix(r.stdout, "\n")
}

// ask runs taskboard with --json and decodes the result.
func ask[T any](w world, args ...string) (value T) {
	w.Helper()
	out := w.must(append([]string{"taskboard", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		w.Fatalf("%q: %v\n%s", args, err, out)
	}
	return value
}

func (w world) write(name, text string) {
	w.Helper()
	noError(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	noError(w, os.WriteFile(w.path(name), []byte(text), 0o777))
}

// read gives a file's text, or "" if there is no such file.
func (w world) read(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w world) commit(message string) {
	w.Helper()
	w.must("git", "add", "-A")
	w.must("git", "commit", "-q", "-m", message)
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

// eventually waits for a condition. Its limit only turns a hang into a failure.
func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(4 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (w world) exits(code int, says string, argv ...string) {
	w.Helper()
	if r := w.run(argv...); r.code != code || !strings.Contains(r.stderr, says) || strings.Contains(r.stderr+r.stdout, arbiterPassword) {
		w.Fatalf("%q: exit code %d, want %d and %q\n%s", argv, r.code, code, says, r.stderr)
	}
}

func (w world) await(what string, holds func() bool) {
	w.Helper()
	if !eventually(holds) {
		w.Fatalf("never happened: %s", what)
	}
}

// background starts a command that the test's end kills, with its stderr in a file beside the board.
func (w world) background(argv ...string) *exec.Cmd {
	log, err := os.OpenFile(w.path("../stderr"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o666)
	noError(w, err)
	cmd := w.command(argv...)
	cmd.Stderr = log
	noError(w, cmd.Start())
	w.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close() })
	return cmd
}

func (w world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// clockAt sets the clock with which commands start.
func (w world) clockAt(now time.Time) world {
	return w.with("TASKBOARD_NOW=" + now.UTC().Format(time.RFC3339Nano))
}

// shown is what a command prints with --json.
func (w world) shown(args ...string) jsonText {
	w.Helper()
	return jsonText{w.TB, w.must(append([]string{"taskboard", "--json"}, args...)...)}
}

func (w world) show(id string) api.Detail {
	w.Helper()
	return ask[api.Detail](w, "show", id)
}

// allRows lists every task, closed ones too.
func (w world) allRows() []api.Row {
	w.Helper()
	return ask[api.List[api.Row]](w, "list", "--all", "--limit", "0").Tasks
}
