package testscript

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"taskboard/store/task"
)

func TestARefusalQuotesAUsersTextUnchanged(t *testing.T) {
	t.Parallel()
	const reason = "commit with -m, then add --tz UTC and a later --expires to `taskboard list`"
	w := newBoard(t)
	w.must("taskboard", "create", "Stuck", "--id", "stuck")
	w.must("taskboard", "update", "stuck", "--status", "blocked", "-m", reason)

	r := w.run("taskboard", "claim", "stuck", "--as", "a bot")
	if !strings.Contains(r.stderr, reason+"; `taskboard reopen stuck --as 'a bot'` frees it") {
		t.Errorf("the command line said %+v", r)
	}
	c := connectMCP(w, "bot")
	c.refused("task_claim", mcpArgs{"id": "stuck"}, "conflict", reason+"; task_comment with `reopen` frees it")
	c.ok("task_show", mcpArgs{"id": "stuck"}).has("waiting", reason)

	b := serveWeb(w)
	form := url.Values{"status": {"say it with -m"}, "version": {b.show("stuck").Version}}
	b.page(http.StatusBadRequest, "/tasks/stuck", form, "say it with -m")
	b.page(http.StatusBadRequest, "/tasks/stuck", url.Values{"action": {"comment"}}, "a comment needs text; type it as the message")
}

func TestMCPAnswersALineThatIsTooLong(t *testing.T) {
	t.Parallel()
	call := `"method":"tools/call","params":{"name":"task_create","arguments":{"title":"Big","body":"` + strings.Repeat("x", 20<<20) + `","id":"inner"}}`
	cmd := newBoard(t).command("taskboard", "mcp")
	cmd.Stdin = strings.NewReader(mcpMessages(call, `"method":"ping"`) + "{" + call + `,"jsonrpc":"2.0","id":"last"}`)
	out, err := cmd.Output()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(lines) != 4 {
		t.Fatalf("%v, with stdout\n%.2000s", err, out)
	}
	jsonText{t, lines[1]}.is("id", "1").is("error.code", "-32600").has("error.message", "16 MiB")
	jsonText{t, lines[2]}.is("id", "2").is("error.code", "")
	jsonText{t, lines[3]}.is("id", "last").is("error.code", "-32600")
}

func TestMCPListsTellOfQuarantinedFiles(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.write("bad.md", "---\nid: bad\ntitle: Bad\npriority: 99\n---\n")
	w.must("git", "add", "-A")
	w.must("git", "commit", "-q", "--no-verify", "-m", "Break")
	connectMCP(w, "bot").ok("task_list", mcpArgs{"ready": true}).is("quarantined.*.path", "bad.md").is("quarantined_total", "1")
}

func TestARepairKeepsWhatWasReadFromStdin(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"done old -m -", "update old --body-file -", "update old --body-file /dev/stdin", "update other old -m -"} {
		w := newBoard(t)
		w.must("taskboard", "create", "Old", "--id", "old")
		w.must("taskboard", "create", "Other", "--id", "other")
		w.damageTable("records")
		r := w.run("sh", "-c", "echo RESULT | taskboard "+command)
		if r.code != 0 || !strings.Contains(r.stderr, "damaged") || strings.Count(w.read("old-old.md"), "RESULT") != 1 {
			t.Errorf("%s: %+v left\n%s", command, r, w.read("old-old.md"))
		}
	}
}

func TestTheWebBoardRepairsItsDatabase(t *testing.T) {
	t.Parallel()
	for name, form := range map[string]url.Values{"reading": nil, "writing": {"action": {"comment"}, "message": {"still here"}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newBoard(t)
			w.must("taskboard", "create", "Old", "--id", "old")
			w.must("taskboard", "agent", "add", "worker", "--", "true")
			w.must("taskboard", "create", "First", "--id", "first", "--assignee", "@worker")
			b := serveWeb(w)
			if !eventually(func() bool { return strings.Contains(w.read("first-first.md"), "status: done") }) {
				t.Fatal("the scanner did not start")
			}
			// An idle scanner reads no comments, so the page is the first to meet the damage.
			w.damageTable("comments")
			b.page(http.StatusOK, "/tasks/old", form, "Old")
			if kept, _ := filepath.Glob(w.path(".git/taskboard/board.db.damaged-*[0-9]")); len(kept) != 1 {
				t.Errorf("kept %q", kept)
			}
			comments := w.show("old").Comments
			if said := slices.ContainsFunc(comments, func(c task.Comment) bool { return c.Text == "still here" }); said != (form != nil) || len(comments) > 1 {
				t.Errorf("the comments are %+v", comments)
			}
		})
	}
}

func TestARepairAsServeStartsKeepsItsLink(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "worker", "--", "true")
	w.must("taskboard", "create", "Old", "--id", "old", "--assignee", "@worker")
	w.damageTable("comments")
	b := serveWeb(w)
	if !eventually(func() bool { return strings.Contains(w.read("old-old.md"), "status: done") }) {
		t.Fatal("the scanner did not start")
	}
	b.page(http.StatusOK, "/tasks/old", nil, "Old")
}

func TestDoctorFindsAReadOnlyRepository(t *testing.T) {
	t.Parallel()
	doctor := []string{filepath.Join(binDir, "taskboard"), "doctor"}
	w := newBoard(t)
	if os.Geteuid() == 0 {
		if w.run("unshare", "--user", "true").code != 0 {
			lacking(w, "a user other than root, or `unshare --user`")
		}
		doctor = append([]string{"unshare", "--user"}, doctor...)
	}
	w.must(doctor...)
	t.Cleanup(func() { w.must("chmod", "-R", "u+w", ".") })
	for _, path := range []string{".", ".git", ".git/objects", ".git/taskboard"} {
		w.must("chmod", "-R", "a-w", path)
		if r := w.run(doctor...); r.code != 1 || !strings.Contains(r.stdout, "fault: the board can be read but not changed: permission denied") {
			t.Errorf("with %s read-only: %+v", path, r)
		}
		w.must("chmod", "-R", "u+w", ".")
	}
}
