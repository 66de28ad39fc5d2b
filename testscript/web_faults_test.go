package testscript

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"taskboard/cmd/api"
)

// webPart gives a page from the element with an id to a closing tag.
func webPart(t *testing.T, page, id, end string) string {
	t.Helper()
	_, rest, found := strings.Cut(page, `id="`+id+`"`)
	if !found {
		t.Fatalf("the page has no %s:\n%s", id, page)
	}
	part, _, _ := strings.Cut(rest, end)
	return html.UnescapeString(part)
}

func TestWebSchedulesOnlyRunsThatWillHappen(t *testing.T) {
	t.Parallel()
	w := newBoard(t).with("TASKBOARD_NOW=2027-01-04T06:00:00Z") // a Monday
	w.must("taskboard", "agent", "add", "bot", "--", "true")
	w.must("taskboard", "agent", "add", "thrifty", "--daily-runs", "1", "--", "true")
	w.must("taskboard", "agent", "add", "idle", "--", "true")
	w.must("taskboard", "pause", "idle")
	w.must("taskboard", "create", "Spend", "--id", "spend", "--assignee", "@thrifty")
	w.must("taskboard", "run", "spend")
	for id, more := range map[string][]string{
		"plain":   {"--assignee", "@bot", "--cron", "0 7 * * 1-5"},
		"ending":  {"--assignee", "@bot", "--cron", "0 7 * * *", "--expires", "2027-01-06T00:00:00Z"},
		"expired": {"--assignee", "@bot", "--cron", "0 7 * * *", "--expires", "2027-01-04T06:30:00Z"},
		"ghost":   {"--assignee", "@ghost", "--cron", "0 7 * * *"},
		"halted":  {"--assignee", "@idle", "--cron", "0 7 * * *"},
		"costly":  {"--assignee", "@thrifty", "--cron", "0 7,19 * * *", "--catch-up=false"},
	} {
		w.must(append([]string{"taskboard", "create", id, "--id", id, "--tz", "UTC"}, more...)...)
	}
	b := serveWeb(w)
	check := func(id string, marks int, says string) {
		t.Helper()
		line := webPart(t, b.page(200, "/schedule", nil), "line-"+id, "</tr>")
		if got := strings.Count(line, `class="mark"`); got != marks || !strings.Contains(line, says) || strings.Contains(line, "* *") {
			t.Errorf("%s has %d marks, want %d and %q:\n%s", id, got, marks, says, line)
		}
	}
	check("plain", 5, "Monday to Friday at 07:00 (UTC)")
	check("ending", 2, "until Wed 6 Jan, 00:00 UTC")
	check("expired", 0, "it expires at Mon 4 Jan, 06:30 UTC, before its next run")
	check("ghost", 0, "this clone has no agent ghost")
	check("halted", 0, "Resume, on the Now page, lets it go on")
	check("costly", 6, "it goes on at Tue 5 Jan, 00:00 UTC")

	for id, says := range map[string]string{"plain": "Next", "costly": "Next", "expired": "Will not run", "ghost": "Will not run", "halted": "Will not run"} {
		card, page := webPart(t, b.page(200, "/", nil), "card-"+id, "</li>"), b.page(200, "/tasks/"+id, nil)
		if !strings.Contains(card, says) || strings.Contains(page, "<dt>Next") != (says == "Next") || strings.Contains(page, "<dt>Children") {
			t.Errorf("%s should say %q, and have no children:\n%s\n%s", id, says, card, page)
		}
	}
	if page := b.page(200, "/runs/"+w.receipt("spend").at("id"), nil); strings.Contains(page, "<dd>round") {
		t.Errorf("a one-off's run was planned for no time:\n%s", page)
	}

	check("plain", 5, `value="backlog" aria-label="Pause plain"`)
	shown := webHidden(b.page(200, "/tasks/plain", nil, ">Pause</button>"))
	shown = webHidden(b.page(200, "/tasks/plain", webForm(shown, "status", "backlog"), "It is paused", ">Resume</button>"))
	check("plain", 0, ">Resume</button>")
	b.page(200, "/", nil, "↻ Paused")
	b.page(200, "/tasks/plain", webForm(shown, "status", "todo"))
	check("plain", 5, ">Pause</button>")
}

func TestWebAdviceNamesControlsAndTimesTheirZone(t *testing.T) {
	t.Parallel()
	w := newBoard(t).with("TASKBOARD_NOW=2027-01-04T06:00:00Z")
	w.write(".taskboard.yaml", "format: 2\ntimezone: Europe/Berlin\n")
	w.commit("Set the zone")
	w.must("taskboard", "agent", "add", "idle", "--", "true")
	w.must("taskboard", "pause", "idle")
	w.must("taskboard", "agent", "add", "thrifty", "--daily-runs", "1", "--", "true")
	w.must("taskboard", "create", "Spend", "--id", "spend", "--assignee", "@thrifty")
	w.must("taskboard", "run", "spend")
	b := serveWeb(w)
	b.plant("free", "title: Free\nstatus: todo\nexpires: 2027-02-01T12:00:00Z", "halted", "title: Halted\nstatus: todo\nassignee: '@idle'",
		"costly", "title: Costly\nstatus: todo\nassignee: '@thrifty'", "ghost", "title: Ghost\nstatus: todo\nassignee: '@ghost'",
		"idea", "title: Idea\nstatus: backlog", "late", "title: Late\nstatus: todo\nexpires: 2027-01-01T12:00:00Z")
	b.must("taskboard", "scan")
	raw := regexp.MustCompile(`[ >]--[a-z]| -- | -m |taskboard (resume|claim|reopen|update|done)|[ >]\d{4}-\d\d-\d\dT\d\d`)
	for path, says := range map[string]string{
		"/tasks/free": "Mon 1 Feb, 13:00 CET", "/tasks/halted": "Resume, on the Now page,", "/tasks/costly": "it goes on at Tue 5 Jan, 00:00 CET",
		"/tasks/ghost": "choose another assignee", "/tasks/idea": `value="reopen">Reopen<`, "/tasks/late": "it expired at Fri 1 Jan, 13:00 CET",
		"/inbox": "raises the budget", "/tasks/free/edit": "2027-02-01 13:00:00 &#43;01:00",
	} {
		if found := raw.FindString(b.page(200, path, nil, says)); found != "" {
			t.Errorf("%s says %q", path, found)
		}
	}
	b.page(200, "/new", webForm(nil, "title", "Other", "assignee", "@nobody"), "choose another assignee")
	b.page(200, "/tasks/free/edit", webForm(webHidden(b.page(200, "/tasks/free/edit", nil)), "expires", "2027-02-01 14:00:00 +01:00"), "Mon 1 Feb, 14:00 CET")
	if why := b.must("taskboard", "why", "costly"); !strings.Contains(why, "`taskboard agent add thrifty --daily-runs N` raises the budget") {
		t.Errorf("the command says %q", why)
	}
}

func TestWebEditorKeepsItsWarningAndSuggests(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.plant("one", "title: One\nstatus: todo", "other", "title: Another\nstatus: todo", "closed", "title: Closed\nstatus: done")
	const editor = "/tasks/one/edit"
	mine := webForm(webHidden(b.page(200, editor, nil)), "title", "Mine")
	b.must("taskboard", "update", "one", "--title", "Theirs")
	mine = webForm(webHidden(b.page(409, editor, mine, "Theirs</pre>")), "title", "Mine")
	mine = webForm(webHidden(b.page(400, editor, webForm(mine, "timeout", "soon"), "Theirs</pre>")), "title", "Mine")
	b.must("taskboard", "update", "one", "--priority", "1")
	b.page(409, editor, mine, "Theirs</pre>", `value="Mine"`)

	b.must("taskboard", "agent", "add", "novice", "--", "sleep", "600")
	b.must("taskboard", "tool", "add", "lint", "--", "true")
	page := b.page(200, editor, nil, `<option value="@novice">`, `<option value="@new:novice">`, `<option value="lint">`, `data-live></p>`)
	if tasks := webPart(t, page, "tasks", "</datalist>"); tasks != `><option value="other" label="Another"></option>` {
		t.Errorf("the blockers suggested are %s", tasks)
	}
	b.must("taskboard", "update", "one", "--assignee", "@novice")
	if !eventually(func() bool { return strings.Contains(b.page(200, editor, nil), "novice is running this task now") }) {
		t.Error("the editor does not say that the task is running")
	}
}

func TestWebEditsAPlanAndShowsItsProgress(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.write("../input.txt", "Data\n  from outside")
	b.must("taskboard", "create", "Trip", "--id", "trip", "--type", "plan", "--status", "backlog", "--input", b.path("../input.txt"),
		"--steps", "- Pack\n- id: go\n  title: Go\n  priority: 5")
	const editor = "/tasks/trip/edit"
	was, page := b.show("trip"), b.page(200, editor, nil, "from outside")
	_, steps, _ := strings.Cut(webPart(t, page, "field-steps", "</textarea>"), `">`)
	steps = strings.ReplaceAll(steps, "\n", "\r\n")
	b.page(200, editor, webForm(webHidden(page), "title", "Journey", "steps", steps), "Saved.")
	if d := b.show("trip"); d.Title != "Journey" || d.Input != was.Input || len(d.Steps) != 2 || d.Steps[1]["priority"] != 5.0 {
		t.Errorf("after a new title: %+v", d)
	}
	shown := webHidden(b.page(200, editor, nil))
	b.page(400, editor, webForm(shown, "steps", "- title: Bad\r\n  priority: 9"), "step 1", "priority: 9</textarea>")
	b.page(200, editor, webForm(shown, "steps", steps+"\r\n- Return"), "Saved.")
	b.must("taskboard", "reopen", "trip")
	if !eventually(func() bool {
		return len(b.show("trip").Steps) == 3 && strings.Contains(b.page(200, "/", nil), "0 of 3 done")
	}) {
		t.Fatalf("the plan's card has no progress: %+v", b.show("trip"))
	}
	b.must("taskboard", "done", string(ask[api.List[api.Row]](b.world, "ready").Tasks[0].ID))
	b.page(200, "/", nil, "1 of 3 done")
}

func TestWebEditsAndShowsWorkInARepository(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	code := w.path("../code")
	w.must("git", "init", "-q", "-b", "main", code)
	w.must("git", "-C", code, "commit", "-q", "--allow-empty", "-m", "Start")
	w.must("taskboard", "repo", "add", "app", code, "--", "true")
	b := serveWeb(w)
	b.plant("fix", "title: Fix\nstatus: todo")
	shown := webHidden(b.page(200, "/tasks/fix/edit", nil, `list="repos"`, `<option value="app">`))
	b.page(200, "/tasks/fix/edit", webForm(shown, "work_in", "app", "max_attempts", "3", "require_approval", "true"), "Saved.")
	if d := b.show("fix"); d.WorkIn != "app" || d.MaxAttempts != 3 {
		t.Fatalf("after the edit: %+v", d)
	}
	tree := ask[struct{ Workdir string }](w, "claim", "fix").Workdir
	w.must("cp", w.path("fix.md"), tree)
	w.must("taskboard", "done", "fix")
	w.must("taskboard", "pause")
	w.must("taskboard", "approve", "fix")
	b.page(200, "/", nil, "Waits to land in app")
	b.page(200, "/tasks/fix", nil, "Resume, on the Now page,")
}
