package testscript

import (
	"strings"
	"testing"
)

// isTested is `agent test` with a login that works, and then with one that does not.
func (p realProgram) isTested(t *testing.T) {
	w, m := p.board(t)
	head := w.must("git", "rev-parse", "HEAD")
	m.play(turn{board: "task_comment", input: fields{"id": "trial", "message": "hello"}}, turn{say: "OK"})
	said := w.must("taskboard", "agent", "test", "bot")
	for _, want := range []string{"The program starts", "It is logged in", "It reaches the board's tools", "It reports usage: 2400 tokens in, 200 out"} {
		if !strings.Contains(said, "ok: "+want) {
			t.Errorf("it does not say %q:\n%s", want, said)
		}
	}
	m.play(turn{refuse: badKey})
	refused := w.run("taskboard", "agent", "test", "bot")
	if refused.code != 1 || !strings.Contains(refused.stdout, "fault: It is not logged in") {
		t.Errorf("with a bad key: %+v", refused)
	}
	if w.must("git", "rev-parse", "HEAD") != head {
		t.Error("the tests left a commit")
	}
}
