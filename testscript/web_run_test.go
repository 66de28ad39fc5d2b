package testscript

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// script registers an agent that runs a shell script, and gives it a task of the same name.
func (b webBoard) script(name, script string, flags ...string) {
	b.Helper()
	b.must("taskboard", "agent", "add", name, "--", "sh", "-c", "cat >/dev/null\n"+script)
	b.must(append([]string{"taskboard", "create", "Task " + name, "--id", name, "--assignee", "@" + name}, flags...)...)
}

// awaitRun waits until a task has had n runs, the last with this outcome, and gives that one's address.
func (b webBoard) awaitRun(id string, n int, outcome task.Outcome) string {
	b.Helper()
	var runs []api.Run
	if !eventually(func() bool {
		runs = ask[api.Runs](b.world, "runs", id).Runs
		return len(runs) == n && runs[0].Outcome == outcome
	}) {
		b.Fatalf("the runs of %s are %v", id, runs)
	}
	return "/runs/" + string(runs[0].ID)
}

// linkTo gives the address of a page's first link with this text, or "".
func linkTo(page, text string) string {
	m := regexp.MustCompile(`href="([^"#]*)[^"]*"[^>]*>` + regexp.QuoteMeta(text) + `<`).FindStringSubmatch(page)
	if m == nil {
		return ""
	}
	return html.UnescapeString(m[1])
}

func TestWebLeadsFromAFailureToItsRun(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.script("broken", `echo 'Trying <b>hard</b>'; printf '\033[31m# no **disk**\033[0m <script>\n' >&2; exit 3`)
	run := b.awaitRun("broken", 1, task.Failed)
	for _, from := range []string{"/", "/inbox", "/tasks/broken"} {
		if to := linkTo(b.page(200, from, nil), "See the run"); to != run {
			t.Errorf("%s leads to %q, want %s", from, to, run)
		}
	}
	if entries := ask[api.List[api.Entry]](b.world, "inbox").Tasks; len(entries) != 1 || "/runs/"+string(entries[0].Run) != run {
		t.Errorf("the inbox is %+v", entries)
	}
	if strings.Contains(b.page(200, "/tasks/broken", nil), "<strong>disk") {
		t.Error("the task's page reads stderr as Markdown")
	}
	page := b.page(200, run, nil, `id="cause"`, `"Stderr"># no **disk** &lt;script&gt;</pre>`, "Trying &lt;b&gt;hard&lt;/b&gt;")
	if strings.Index(page, `id="cause"`) > strings.Index(page, `id="stderr"`) || strings.Contains(page, `value="stop"`) {
		t.Errorf("the page of a run that has ended:\n%s", page)
	}

	b.must("taskboard", "tool", "add", "strict", "--", "sh", "-c", "echo 'no source given'; exit 1")
	b.script("sloppy", "echo Done", "--verify", "strict", "--max-attempts", "1")
	b.page(200, b.awaitRun("sloppy", 1, task.Failed), nil, "<b>strict</b>", `"Output">no source given</pre>`, "The check strict failed.")

	b.page(404, "/runs/r-0", nil)
	b.page(404, "/runs/broken", nil)
	b.page(400, run+"?from=last", nil, "from must be")
}

func TestWebSteersOnlyTheRunShown(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.script("slow", "echo Working; sleep 600")
	first := b.awaitRun("slow", 1, task.Running)
	b.page(400, first, webForm(nil, "action", "interrupt"), "needs text")
	b.page(400, first, webForm(nil, "action", "cancel"))
	b.page(200, first, webForm(nil, "action", "interrupt", "message", "Use the cache"), "interrupted with a comment")

	second := b.awaitRun("slow", 2, task.Running)
	b.page(409, first, webForm(nil, "action", "stop"), "no longer under way", `href="`+second+`"`)
	b.page(409, first, webForm(nil, "action", "interrupt", "message", "Too late"), "Too late</pre>")
	b.page(404, "/runs/slow", webForm(nil, "action", "stop"))
	if shown := b.show("slow"); shown.Claim == nil || "/runs/"+string(shown.Claim.Run) != second || strings.Contains(fmt.Sprint(shown.Comments), "Too late") {
		t.Fatalf("the page of the first run has reached the second: %+v", shown)
	}

	var page string
	eventually(func() bool { page = b.page(200, second, nil); return strings.Contains(page, `"said">Working`) })
	news := regexp.MustCompile(`data-news="([^"]*)"`).FindStringSubmatch(page)[1]
	b.page(http.StatusNoContent, news, nil)
	b.page(200, "/tasks/slow", nil, `href="`+second+`">Watch the run`)
	b.page(200, second, webForm(nil, "action", "stop"), "You stopped the run.")
	b.awaitRun("slow", 2, task.Stopped)
	b.page(200, news, nil)
}

func TestWebPagesThroughALongTranscript(t *testing.T) {
	t.Parallel()
	const lines = 60000
	b := serveWeb(newBoard(t))
	b.script("chatty", fmt.Sprintf("echo early >&2; seq -f 'this is line %%g of many' %d; exit 1", lines))
	run := b.awaitRun("chatty", 1, task.Failed)
	end := b.page(200, run, nil, `"Stderr">early</pre>`, fmt.Sprintf("line %d of many", lines))

	said := regexp.MustCompile(`(?s)<b>Agent</b>.*?"said">(.*?)</p>`)
	for direction, page := range map[string]string{"Earlier": end, "Later": b.page(200, linkTo(end, "Start"), nil)} {
		seen, pages := 0, 1
		for ; ; pages++ {
			for _, m := range said.FindAllStringSubmatch(page, -1) {
				seen += strings.Count(m[1], "many")
			}
			next := linkTo(page, direction)
			if next == "" {
				break
			}
			page = b.page(200, next, nil)
		}
		// A page may end in the middle of a word.
		if seen > lines || seen < lines-pages || pages < 3 {
			t.Errorf("%s shows %d lines on %d pages", direction, seen, pages)
		}
	}
}
