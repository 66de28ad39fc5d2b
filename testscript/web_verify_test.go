package testscript

import "testing"

func TestWebVerifiesWhatItFinishes(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.plant("ask", "title: Which source?\nstatus: todo\ntype: human_input\nverify: has-source")
	answer := webForm(webHidden(b.page(200, "/inbox", nil, "Which source?")), "action", "done")
	b.page(409, "/tasks/ask", webForm(answer, "message", "Trust me"), "no tool has-source", "--force", "Trust me</textarea>")

	b.must("taskboard", "tool", "add", "has-source", "--", "grep", "-q", "https://")
	b.page(409, "/tasks/ask", webForm(answer, "message", "Trust me"), "verify has-source")
	b.page(409, "/tasks/ask", webForm(nil, "status", "done", "message", "Trust me", "version", answer.Get("version")), "verify has-source")
	b.page(200, "/tasks/ask", webForm(answer, "message", "See https://example.com"), "Answered “Which source?”.")
}
