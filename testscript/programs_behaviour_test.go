package testscript

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// behaves is what every preset must do with its real program. The programs are heavy, so it starts few, one at a time.
func (p realProgram) behaves(t *testing.T) {
	t.Run("works", p.works)
	t.Run("lands", p.lands)
	t.Run("bad_key", p.meetsABadKey)
	t.Run("agent_test", p.isTested)
	t.Run("timeout", p.timesOut)
}

// works follows one conversation: a fresh run, a resumed one, a usage limit, the run after it, and its loss.
func (p realProgram) works(t *testing.T) {
	desk := newWorld(t) // where no search would find the board
	w, m := p.board(t, "--dir", desk.dir)
	last := make(chan struct{})
	m.play(
		turn{say: "I will write the notes.", write: desk.path("notes.txt"), content: "NVDA is up\n"},
		turn{board: "task_create", input: fields{"id": "made", "title": "Made over MCP"}},
		turn{shell: p.forbidden},
		turn{say: "The notes are written.", after: last},
	)
	w.must("taskboard", "create", "Write notes", "--id", "notes", "--assignee", "@bot")
	finish := scanning(w)
	if !eventually(func() bool { return len(m.requests()) == 4 || w.receipt("notes").at("ended_at") != "" }) {
		t.Error("the program never came to its last request")
	}
	live := func() bool { return strings.Contains(w.must("taskboard", "transcript", "notes"), "Made over MCP") }
	if !eventually(func() bool { return live() || w.receipt("notes").at("ended_at") != "" }) || w.receipt("notes").at("outcome") != "running" {
		t.Error("the transcript did not show the run while it went on")
	}
	close(last)
	finish()
	p.billed(w.receipt("notes").is("outcome", "succeeded"), 4)
	w.shown("show", "notes").is("status", "done").has("comments.*.text", "The notes are written.")
	w.shown("show", "made").is("title", "Made over MCP").is("parent", "notes")
	if author := w.must("git", "log", "--format=%an", "--grep=^create made"); author != "bot" {
		t.Errorf("the task was created by %q", author)
	}
	transcript := w.must("taskboard", "transcript", "notes")
	for _, want := range []string{"I will write the notes.", "notes.txt", "task_create", "Made over MCP", "The notes are written."} {
		if !strings.Contains(transcript, want) {
			t.Errorf("the transcript lacks %q:\n%s", want, transcript)
		}
	}
	if got := desk.read("notes.txt"); got != "NVDA is up\n" {
		t.Errorf("the edit left %q", got)
	}
	if desk.run("test", "-e", "forbidden").code == 0 {
		t.Errorf("%q was allowed", p.forbidden)
	}
	if inbox := w.must("taskboard", "inbox"); !strings.Contains(inbox, p.denial) {
		t.Errorf("the inbox does not name %q:\n%s", p.denial, inbox)
	}

	// The next task goes on in the same conversation, and pays only for itself.
	m.play(turn{say: "Still up."})
	w.must("taskboard", "create", "Look again", "--id", "again", "--assignee", "@bot")
	w.must("taskboard", "scan")
	p.billed(w.receipt("again").is("outcome", "succeeded"), 1)
	remembers(m, "The notes are written.")

	// A run that is refused costs nothing, and leaves its task for later.
	resets := time.Now().Add(2 * time.Hour).Truncate(time.Minute)
	m.play(turn{refuse: usageLimit, resets: resets})
	w.must("taskboard", "create", "Once more", "--id", "more", "--assignee", "@bot")
	w.must("taskboard", "scan")
	p.billed(w.receipt("more").is("outcome", "limited"), 0)
	w.shown("show", "more").is("status", "todo")
	if told := limitEnd(w, "more"); p.tellsReset && told.Sub(resets).Abs() > 2*time.Minute {
		t.Errorf("the limit ends at %v, want %v", told, resets)
	}
	m.play(turn{say: "Up once more."})
	w.must("taskboard", "scan")
	if len(m.requests()) > 0 {
		t.Fatal("the model was asked while the agent rested")
	}
	w.must("taskboard", "resume", "bot")
	w.must("taskboard", "scan")
	p.billed(w.receipt("more").is("outcome", "succeeded"), 1)
	remembers(m, "Still up.")

	// With a new home the program has lost the conversation, and starts another.
	moved, m := p.start(t)
	moved.dir = w.dir
	m.play(turn{say: "Starting over."})
	moved.must("taskboard", "create", "Anew", "--id", "anew", "--assignee", "@bot")
	moved.must("taskboard", "scan")
	p.billed(w.receipt("anew").is("outcome", "succeeded").has("detail", "conversation was lost"), 1)
}

func (p realProgram) meetsABadKey(t *testing.T) {
	w, m := p.board(t)
	w = w.with(p.withKey...)
	m.play(turn{refuse: badKey})
	w.must("taskboard", "create", "Write notes", "--id", "notes", "--assignee", "@bot")
	w.must("taskboard", "scan")
	p.billed(w.receipt("notes").is("outcome", "failed").has("detail", "not logged in"), 0)
	w.shown("show", "notes").is("status", "todo")
	if asked := len(m.requests()); asked > 8 {
		t.Errorf("the key was tried %d times", asked)
	}
}

// timesOut has a first run hang after one answer. The next has its conversation, and not its bill.
func (p realProgram) timesOut(t *testing.T) {
	w, m := p.board(t)
	// How long a program takes to get there depends on the machine.
	var id string
	for seconds := 10; len(m.requests()) < 2; seconds *= 2 {
		if seconds > 160 {
			t.Fatal("the program never came to its second request")
		}
		id = fmt.Sprint("hangs-", seconds)
		m.play(turn{say: "I will look at the board.", board: "task_list", input: fields{}}, turn{after: make(chan struct{})})
		w.must("taskboard", "create", "Hang", "--id", id, "--assignee", "@new:bot", "--timeout", fmt.Sprint(seconds, "s"))
		w.must("taskboard", "scan")
	}
	killed := w.receipt(id).is("outcome", "timed_out")
	for field, reported := range map[string]bool{"tokens_in": true, "cost_usd": p.answerUSD > 0} {
		if got := killed.at(field); reported && (got == "null" || got == "0") {
			t.Errorf("the killed run was charged no %s: %s", field, killed.raw)
		}
	}

	m.play(turn{say: "Done at last."})
	w.must("taskboard", "update", id, "--timeout", "10m")
	w.must("taskboard", "reopen", id)
	w.must("taskboard", "scan")
	p.billed(w.receipt(id).is("outcome", "succeeded"), 1)
	remembers(m, "I will look at the board.")
}

// billed checks that a receipt holds exactly so many of the model's answers.
func (p realProgram) billed(receipt jsonText, answers int) {
	receipt.Helper()
	for field, each := range map[string]float64{"tokens_in": answerTokensIn, "tokens_out": answerTokensOut, "cost_usd": p.answerUSD} {
		var got float64
		_, _ = fmt.Sscan(receipt.at(field), &got) // null counts as 0
		if want := each * float64(answers); math.Abs(got-want) > 1e-9 {
			receipt.Errorf("%s is %v, want %v, in %s", field, got, want, receipt.raw)
		}
	}
}

// remembers checks that the script's first request held something said in an earlier run.
func remembers(m *model, said string) {
	m.Helper()
	if asked := m.requests(); len(asked) == 0 || !strings.Contains(asked[0], said) {
		m.Errorf("the conversation has lost %q", said)
	}
}

// limitEnd is the last time that a task's transcript gives for the end of a limit.
func limitEnd(w world, id string) (until time.Time) {
	for line := range strings.Lines(w.must("taskboard", "transcript", id, "--json")) {
		told, err := time.Parse(time.RFC3339, jsonText{w.TB, line}.at("until"))
		if err == nil {
			until = told
		}
	}
	return until
}

// scanning starts a scan, and gives the function that waits for its end.
func scanning(w world) (finish func()) {
	var out bytes.Buffer
	scan := w.command("taskboard", "scan")
	scan.Stdout, scan.Stderr = &out, &out
	noError(w, scan.Start())
	return func() {
		w.Helper()
		if err := scan.Wait(); err != nil {
			w.Fatalf("scan: %v\n%s", err, &out)
		}
	}
}

// receipt is that of a task's latest run, or an empty one.
func (w world) receipt(id string) jsonText {
	w.Helper()
	latest := w.shown("runs", id).at("runs.0")
	if latest == "" {
		latest = "{}"
	}
	return jsonText{w.TB, latest}
}
