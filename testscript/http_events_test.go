package testscript

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"taskboard/cmd/api"
)

// eventStream is a reader of /api/v1/events.
type eventStream struct {
	testing.TB
	lines *bufio.Scanner
	// last is what the reader would resume with.
	last string
}

func (b webBoard) follow(after string) *eventStream {
	b.Helper()
	response := b.open("/api/v1/events", nil, "Last-Event-ID", after)
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "text/event-stream" {
		b.Fatalf("the stream begins with %s, %v", response.Status, response.Header)
	}
	return &eventStream{b.TB, bufio.NewScanner(response.Body), after}
}

// expect reads the next event, which must be the named notice, or an action and its task.
func (s *eventStream) expect(want string) {
	s.Helper()
	fields := map[string]string{}
	for s.lines.Scan() && s.lines.Text() != "" {
		name, value, _ := strings.Cut(s.lines.Text(), ": ")
		fields[name] = value
	}
	var e api.Event
	err := json.Unmarshal([]byte(fields["data"]), &e)
	got := strings.TrimSpace(fields["event"] + string(e.Action) + " " + string(e.Task))
	if err != nil || got != want || string(e.Cursor) != fields["id"] {
		s.Fatalf("the next event is %v (%v), want %s", fields, err, want)
	}
	s.last = fields["id"]
}

func TestEventsResumeAcrossARestart(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	stream := b.follow("")
	stream.expect("start")
	b.replies("POST /tasks", `{"id":"a","set":{"title":"A"}}`, 200, "")
	stream.expect("create a")
	b.must("taskboard", "claim", "a")
	stream.expect("claim a")

	_ = b.process.Process.Signal(syscall.SIGTERM)
	noError(t, b.process.Wait())
	b.must("taskboard", "done", "a")
	b = serveWeb(b.world)
	stream = b.follow(stream.last)
	stream.expect("done a")

	stream = b.follow("another-1")
	stream.expect("gap")
	b.must("taskboard", "reopen", "a")
	stream.expect("reopen a")
}

func TestAReaderThatStallsHoldsUpNothingAndMissesNothing(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	stalled := b.follow("")
	stalled.expect("start")
	start := stalled.last
	paths, _ := filepath.Glob(b.path(".git/taskboard/*.db"))
	if len(paths) != 1 {
		t.Fatalf("the databases are %v", paths)
	}
	db, err := sql.Open("sqlite3", paths[0]+"?_busy_timeout=60000")
	noError(t, err)
	defer func() { _ = db.Close() }()
	// 12 MB are more than the sockets' buffers hold.
	const backlog = 3000
	_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO feed SELECT NULL, 0, 'old', 'comment', hex(zeroblob(2000)), '', '', '' FROM n`, backlog)
	noError(t, err)
	b.replies("POST /tasks", `{"id":"a","set":{"title":"A"}}`, 200, `"pending":false`)
	lively := b.follow("")
	lively.expect("start")
	b.replies("POST /tasks/a/cancel", "", 200, "")
	for range backlog {
		stalled.expect("comment old")
	}
	stalled.expect("create a")
	stalled.expect("cancel a")
	lively.expect("cancel a")

	if _, err := db.Exec("DELETE FROM feed WHERE id <= ?", backlog); err != nil {
		t.Fatal(err)
	}
	b.follow(start).expect("gap")
}

func TestANewTokenEndsOpenStreams(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	program, page := b.follow(""), bufio.NewScanner(b.open("/events", nil).Body)
	program.expect("start")
	renewed := serveWeb(b.world, "--new-token")
	current := renewed.follow("")
	current.expect("start")
	b.must("taskboard", "create", "A", "--id", "a")
	current.expect("create a")
	for program.lines.Scan() {
		if line := program.lines.Text(); line != ":" {
			t.Fatalf("the old token is still sent %q", line)
		}
	}
	// The page may have been sent a revision or two before the token changed.
	for lines := 0; page.Scan(); lines++ {
		if lines > 9 {
			t.Fatal("a page with the old token is still sent revisions")
		}
	}
}
