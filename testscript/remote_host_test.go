package testscript

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// linkFault is what is wrong with one machine's way to the remote.
type linkFault string

const (
	linkSound linkFault = "sound"
	// linkSlow delays every request.
	linkSlow linkFault = "slow"
	// linkGone drops every connection.
	linkGone linkFault = "gone"
	// linkRefusesRef takes branches, and has a hook refuse the arbiter's ref.
	linkRefusesRef linkFault = "refuses-the-ref"
	// linkLosesAnswer carries out the next push to the arbiter's ref, drops its answer, and is sound again.
	linkLosesAnswer linkFault = "loses-an-answer"
	// linkDiesAnswering does the same, and is then gone.
	linkDiesAnswering linkFault = "dies-answering"
)

// remoteLink is one machine's way to a bare repository, through a real `git http-backend`
// on loopback. Each machine has its own, so that some can be cut off while others go on.
type remoteLink struct {
	url               string
	backend, refusing http.Handler

	mu      sync.Mutex
	fault   linkFault
	traffic linkTraffic
	before  func(arbiterPush bool)
}

// linkTraffic counts what was asked of a link, whether or not it was answered.
type linkTraffic struct {
	requests int
	// pushes are those to the arbiter's ref.
	pushes int
}

// newRemoteLink serves remote.git in top's folder until the test ends.
func newRemoteLink(top world) *remoteLink {
	top.write("refusing/update", "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo only branches are taken here >&2; exit 1; esac\n")
	program := filepath.Join(top.must("git", "--exec-path"), "git-http-backend")
	backend := func(hooks string) http.Handler {
		return &cgi.Handler{Path: program, Stderr: io.Discard, Env: []string{
			"GIT_PROJECT_ROOT=" + top.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=bot", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=2",
			"GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0=" + top.path(hooks),
			// A gc in the background would outlive the test.
			"GIT_CONFIG_KEY_1=receive.autoGC", "GIT_CONFIG_VALUE_1=false",
		}}
	}
	l := &remoteLink{backend: backend("remote.git/hooks"), refusing: backend("refusing"), fault: linkSound}
	server := httptest.NewServer(l)
	top.Cleanup(server.Close)
	l.url = server.URL + "/remote.git"
	return l
}

func (l *remoteLink) set(fault linkFault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fault = fault
}

// onRequest has each request wait for before, which may set the fault that it then meets. nil ends that.
func (l *remoteLink) onRequest(before func(arbiterPush bool)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.before = before
}

// count gives the traffic since it was last called.
func (l *remoteLink) count() linkTraffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	traffic := l.traffic
	l.traffic = linkTraffic{}
	return traffic
}

// admit counts a request, and gives the fault that it meets.
func (l *remoteLink) admit(arbiterPush bool) linkFault {
	l.mu.Lock()
	l.traffic.requests++
	if arbiterPush {
		l.traffic.pushes++
	}
	before := l.before
	l.mu.Unlock()
	if before != nil {
		before(arbiterPush)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	fault := l.fault
	switch {
	case fault != linkLosesAnswer && fault != linkDiesAnswering:
	case !arbiterPush:
		return linkSound
	case fault == linkLosesAnswer:
		l.fault = linkSound
	default:
		l.fault = linkGone
	}
	return fault
}

func (l *remoteLink) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	// A request that has arrived whole is carried out, whatever becomes of its sender.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	commands, _, _ := bytes.Cut(body, []byte("0000PACK"))
	arbiterPush := strings.HasSuffix(r.URL.Path, "/git-receive-pack") && bytes.Contains(commands, []byte(" refs/taskboard/"))

	switch l.admit(arbiterPush) {
	case linkSound:
		l.backend.ServeHTTP(out, r)
	case linkSlow:
		time.Sleep(100 * time.Millisecond)
		l.backend.ServeHTTP(out, r)
	case linkRefusesRef:
		l.refusing.ServeHTTP(out, r)
	case linkLosesAnswer, linkDiesAnswering:
		l.backend.ServeHTTP(httptest.NewRecorder(), r)
		// A proxy's answer, since git's HTTP library would send the push again after a dropped connection.
		out.WriteHeader(http.StatusGatewayTimeout)
	case linkGone:
		panic(http.ErrAbortHandler)
	}
}

// linkedClone is a clone with its own way to the remote.
type linkedClone struct {
	world
	link *remoteLink
}

// hostBoard makes remote.git in top's folder: a board with these files, and this run_lease.
func hostBoard(top world, lease string, files map[string]string) {
	top.must("taskboard", "init", "seed")
	seed := top.in("seed")
	seed.write(".taskboard.yaml", "format: 1\nbranch: main\ntimezone: UTC\nlimits:\n  run_lease: "+lease+"\n")
	for name, text := range files {
		seed.write(name, text)
	}
	seed.commit("Plan")
	top.must("git", "clone", "-q", "--bare", "seed", "remote.git")
}

// joinBoard gives a new, equipped clone of top's remote.git, in NAME/tasks.
func joinBoard(top world, name string) linkedClone {
	c := linkedClone{top.in(name + "/tasks"), newRemoteLink(top)}
	top.must("git", "clone", "-q", c.link.url, c.dir)
	top.must("taskboard", "init", c.dir)
	return c
}

// linkedClones gives n clones of top's remote.git that are in step, and know each other.
func linkedClones(top world, n int) (clones []linkedClone) {
	for i := range n {
		clones = append(clones, joinBoard(top, fmt.Sprint("machine", i)))
	}
	syncAll(clones...)
	for _, c := range clones {
		c.link.count()
	}
	return clones
}

// syncAll leaves every clone with what each of them had.
func syncAll(clones ...linkedClone) {
	for _, c := range clones {
		c.must("taskboard", "sync")
	}
	for _, c := range clones[:len(clones)-1] {
		c.must("taskboard", "sync")
	}
}
