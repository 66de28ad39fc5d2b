package testscript

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// madeUpKey is the only credential that a real program is given.
const madeUpKey = "made-up-key-for-the-scripted-model"

// realProgram is how to point one agent program at the scripted model, and what to expect of it.
type realProgram struct {
	// name is that of the program and of its preset.
	name string
	wire wire
	// settings writes the program's configuration into its empty home, and gives its variables.
	settings func(home world, url string) []string
	// args are added to the preset's.
	args []string
	// answerUSD is what it reports for one answer, or 0 if it reports no cost.
	answerUSD float64
	// forbidden is a command that the preset refuses, and would create the file "forbidden".
	// denial is how the inbox names it, or "" if the program does not tell.
	forbidden, denial string
	// withKey are the variables with which it meets the bad key, if it otherwise logs in differently.
	withKey []string
	// tellsReset says that a usage limit's end can be learnt from it.
	tellsReset bool
}

// start gives an empty folder in which the program is on the PATH, from the folder that
// TASKBOARD_TEST_AGENTS names. It has an empty home, and its model is all that answers it:
// every other address goes to a proxy that refuses.
func (p realProgram) start(t testing.TB) (world, *model) {
	t.Helper()
	bin := os.Getenv("TASKBOARD_TEST_AGENTS")
	if _, err := os.Stat(filepath.Join(bin, p.name)); bin == "" || err != nil {
		lacking(t, p.name+" in the folder that TASKBOARD_TEST_AGENTS names; .ci/run installs it")
	}
	home := world{TB: t, dir: t.TempDir()}
	env, err := environment(home.dir)
	noError(t, err)
	w := world{t, t.TempDir(), env}.with("TMPDIR="+t.TempDir(), "PATH="+strings.Join([]string{binDir, bin, os.Getenv("PATH")}, ":"))

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the tests have no network", http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		w = w.with(name+"="+proxy.URL, strings.ToUpper(name)+"="+proxy.URL)
	}
	m := newModel(t, p.wire)
	return w.with("no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1").with(p.settings(home, m.url)...), m
}

// board gives a new board on which the program is the agent "bot", with these options of `agent add`.
func (p realProgram) board(t testing.TB, options ...string) (world, *model) {
	t.Helper()
	w, m := p.start(t)
	w.must("taskboard", "init", "tasks")
	w = w.in("tasks")
	add := append([]string{"taskboard", "agent", "add", "bot", "--preset", p.name}, options...)
	if len(p.args) > 0 {
		add = append(append(add, "--"), p.args...)
	}
	w.must(add...)
	return w, m
}
