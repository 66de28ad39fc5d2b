package testscript

import (
	"bytes"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"taskboard/cmd/api"
)

// gitHost serves the remote of w's clones to bot:sesame, and gives its address.
// A request for which intercept returns true has been answered.
func gitHost(w world, intercept func(http.ResponseWriter, *http.Request) bool) string {
	backend := &cgi.Handler{
		Path: filepath.Join(w.must("git", "--exec-path"), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + w.path("../.."), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=bot"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "bot" || password != "sesame" {
			out.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			out.WriteHeader(http.StatusUnauthorized)
		} else if !intercept(out, r) {
			backend.ServeHTTP(out, r)
		}
	}))
	w.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestSyncKeepsCredentialsToItself(t *testing.T) {
	t.Parallel()
	clones := newClones(t, 2)
	w := clones[0]
	host := gitHost(w, func(http.ResponseWriter, *http.Request) bool { return false })
	for _, user := range []string{"bot:wrong-secret", "secret-token", "bot:secret%40%2F"} {
		w.must("git", "remote", "set-url", "origin", "http://"+user+"@"+host+"/remote.git")
		r, inbox := w.run("taskboard", "sync"), w.must("taskboard", "inbox")
		if r.code != 1 || !strings.Contains(inbox, host) || strings.Contains(r.stderr+inbox, "secret") {
			t.Errorf("as %s: exit code %d\n%s\n%s", user, r.code, r.stderr, inbox)
		}
	}

	clones[1].must("taskboard", "create", "Theirs")
	clones[1].must("taskboard", "sync")
	w.must("taskboard", "create", "Ours")
	w.must("git", "remote", "set-url", "origin", "http://bot:sesame@"+host+"/remote.git")
	out := w.must("taskboard", "sync") + w.must("git", "log", "--all") + w.must("git", "reflog", "--all")
	if !strings.HasPrefix(out, "merged") || strings.Contains(out, "sesame") {
		t.Error(out)
	}
}

func TestServeOutlastsABadNetwork(t *testing.T) {
	t.Parallel()
	w := newClones(t, 1)[0]
	var requests atomic.Int32
	var hanging atomic.Bool
	// The first request fails, and the second is never answered.
	host := gitHost(w, func(out http.ResponseWriter, r *http.Request) bool {
		if requests.Add(1) == 1 {
			out.WriteHeader(http.StatusBadGateway)
		} else {
			hanging.Store(true)
			<-r.Context().Done()
			hanging.Store(false)
		}
		return true
	})
	w.must("git", "remote", "set-url", "origin", "http://bot:sesame@"+host+"/remote.git")
	w.must("taskboard", "agent", "add", "worker", "--", "echo", "all the same")
	var log bytes.Buffer
	serve := w.command("taskboard", "serve", "--sync", "--sync-every", "1s")
	serve.Stderr = &log
	noError(t, serve.Start())
	defer func() { _ = serve.Process.Kill() }()
	if !eventually(hanging.Load) {
		t.Fatal("serve did not try again")
	}

	w.must("taskboard", "create", "Meanwhile", "--id", "meanwhile", "--assignee", "@worker")
	if !eventually(func() bool { return w.run("git", "grep", "all the same", "main").code == 0 }) {
		t.Error("no result was committed while the remote hung")
	}
	noError(t, serve.Process.Signal(os.Interrupt))
	if err := serve.Wait(); err != nil || strings.Contains(log.String(), "warning") || ask[api.List[api.Row]](w, "inbox").Total != 0 {
		t.Errorf("a brief fault was not borne quietly: %v\n%s", err, &log)
	}
	if !eventually(func() bool { return !hanging.Load() }) {
		t.Error("git outlived serve")
	}
}
