package testscript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// decide presses a button of a task's entry, and expects the texts on the page that follows.
func (b webBoard) decide(status int, id, action, message string, texts ...string) {
	b.Helper()
	shown := webHidden(b.page(200, "/inbox?task="+id, nil, `value="`+action+`"`))
	b.page(status, "/tasks/"+id, webForm(shown, "action", action, "message", message), texts...)
}

func TestWebInboxShowsWhatADecisionRestsOn(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.must("taskboard", "create", "Study", "--id", "study")
	b.must("taskboard", "create", "Buy", "--id", "buy", "--type", "approval", "--then", "@trader", "--blocked-by", "study", "--as", "analyst")
	b.must("taskboard", "done", "study", "-m", "Margins are thin")
	b.must("taskboard", "comment", "buy", "--as", "risk", "-m", "Over the limit")
	b.must("taskboard", "create", "Essay", "--id", "essay", "--require-approval")
	b.must("taskboard", "done", "essay", "--as", "writer", "-m", "First draft")
	b.decide(200, "essay", "reject", "Too long", "Sent back “Essay”.")
	b.page(200, "/inbox?task=essay", nil, "Sent back by pat", "Too long")
	b.must("taskboard", "done", "essay", "--as", "writer", "-m", "Second draft")
	b.plant("ask", "title: Which one?\nstatus: todo\nassignee: '@human'")

	b.page(200, "/inbox", nil, "Asked by <b>analyst</b>", "Margins are thin", "Over the limit", "this clone has no agent trader",
		"Handed in by <b>writer</b>", "Too long", "Second draft", "Asked by <b>pat</b>")
	if alone := b.page(200, "/inbox?task=buy", nil, "Over the limit"); strings.Contains(alone, "Essay") || strings.Contains(alone, "data-sends") {
		t.Errorf("the request is not alone, or a key decides it:\n%s", alone)
	}
	b.decide(200, "buy", "approve", "Just once", "Approved “Buy”.", "buy was approved, but this clone has no agent trader")
	b.page(200, "/inbox?task=buy", nil, "Approved by pat", "Just once")
	b.page(200, "/inbox", nil, `data-need="no_agent"`, "Assign it")
	b.decide(400, "ask", "answer", " \r\n ", "the answer is blank")
	b.decide(200, "ask", "answer", "Red", "Answered “Which one?”.")
	b.page(404, "/inbox?task=nothing", nil)
}

func TestWebInboxOffersWhatAnEntryCallsFor(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "bot", "--", "false")
	w.must("taskboard", "create", "Break", "--id", "break", "--assignee", "@bot", "--max-attempts", "1")
	w.with("TASKBOARD_NOW=2020-01-01T00:00:00Z").must("taskboard", "create", "Late", "--id", "late", "--type", "approval", "--expires", "1h")
	b := serveWeb(w)
	b.plant("gone", "title: Gone\nstatus: canceled", "next", "title: Next\nstatus: todo\nblocked_by: [gone]", "ask", "title: Ask\nstatus: todo\ntype: human_input")
	if !eventually(func() bool { return b.show("break").Status == "blocked" }) {
		t.Fatal("the run has not failed")
	}
	b.must("taskboard", "pause", "bot")

	count := fmt.Sprintf("<title>(%d) ", ask[api.List[api.Entry]](w, "inbox").Total)
	page := b.page(200, "/inbox", nil, count, "<title>(5) ", "See the run", "Resume bot", "Give it more time", "Go on without it")
	for _, key := range regexp.MustCompile(`value="(\w+)"[^>]* data-sends`).FindAllStringSubmatch(page, -1) {
		if key[1] != "comment" && key[1] != "dismiss" && key[1] != "answer" {
			t.Errorf("Ctrl+Enter would %s", key[1])
		}
	}
	if asks := strings.Count(page, `<details class="confirm">`); asks != 2 || strings.Count(page, `value="cancel"`) != asks {
		t.Errorf("%d entries ask before they cancel:\n%s", asks, page)
	}

	b.decide(200, "late", "dismiss", "", "Dismissed “Late”.")
	b.page(200, "/inbox?task=late", nil, "<b>Expired</b>")
	b.page(200, "/tasks/next", webForm(nil, "action", "unblock", "blockers", "gone", "version", b.show("next").Version), "no longer waits")
	b.decide(200, "break", "cancel", "", "Canceled “Break”.")
	b.page(200, "/inbox/resume", webForm(nil, "agent", "bot"), "Resumed bot.", "<title>(1) ")
}

func TestWebInboxHasNoEmptyPageWhileEntriesWait(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	var tasks []string
	for i := range 25 {
		tasks = append(tasks, fmt.Sprint("q", i), "title: Question\nstatus: todo\ntype: human_input")
	}
	b.plant(tasks...)
	if n := strings.Count(b.page(200, "/inbox?page=2", nil), `class="panel entry"`); n != 25 {
		t.Errorf("the page past the last shows %d of 25 entries", n)
	}
}

func TestWebInboxPagesInTheOrderOfTheCommand(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	tasks := []string{"gone", "title: Gone\nstatus: canceled"}
	for i := range 60 {
		kind := []string{"status: todo\ntype: human_input", "status: blocked", "status: todo\nblocked_by: [gone]"}[i%3]
		tasks = append(tasks, fmt.Sprint("q", i), fmt.Sprintf("title: Q\npriority: %d\ncreated: 2020-01-%02dT00:00:00Z\n%s", 1+i%5, 28-i%7, kind))
	}
	b.plant(tasks...)
	var got, want []string
	for _, e := range ask[api.List[api.Entry]](b.world, "inbox", "--limit", "100").Tasks {
		want = append(want, fmt.Sprint(e.Kind, "-", e.ID))
	}
	for _, page := range []string{"1", "2", "3"} {
		for _, m := range regexp.MustCompile(`id="entry-([^"]+)"`).FindAllStringSubmatch(b.page(200, "/inbox?page="+page, nil), -1) {
			got = append(got, m[1])
		}
	}
	if len(want) != 60 || !slices.Equal(got, want) {
		t.Errorf("the pages have\n%v, and the command\n%v", got, want)
	}
}

func TestWebInboxDismissesWhatWasDenied(t *testing.T) {
	t.Parallel()
	w, programs := newBoard(t), newWorld(t)
	programs.write("claude", `#!/bin/sh
echo '{"type":"result","subtype":"success","session_id":"s","result":"Guessed.","permission_denials":[{"tool_name":"WebFetch","tool_input":{}}]}'
`)
	programs.must("chmod", "+x", "claude")
	w = w.with("PATH=" + programs.dir + ":" + w.must("sh", "-c", "echo $PATH"))
	w.must("taskboard", "agent", "add", "bot", "--preset", "claude")
	w.must("taskboard", "create", "Look", "--id", "look", "--assignee", "@bot")
	b := serveWeb(w)
	run := b.awaitRun("look", 1, task.Succeeded)
	page := b.page(200, "/inbox", nil, `data-need="denied"`, "bot was denied WebFetch", `value="reopen"`)
	if to := linkTo(page, "See the run"); to != run {
		t.Errorf("the entry leads to %q, want %s", to, run)
	}
	b.decide(200, "look", "dismiss", "", "Dismissed “Look”.")
	if page := b.page(200, "/inbox", nil); strings.Contains(page, "data-need=") || b.show("look").Status != task.Done {
		t.Errorf("the entry stays, or the task is no longer done:\n%s", page)
	}
}

// A live update shows the entry gone while the answer to the form that settled it is still on its way.
func TestWebInboxDoesNotWarnOfOnesOwnDecision(t *testing.T) {
	ctx := openChromium(t)
	tab := webTab{serveWeb(newBoard(t)), ctx}
	tab.plant("mine", "title: Mine\nstatus: todo\ntype: human_input", "theirs", "title: Theirs\nstatus: todo\ntype: human_input")
	tab.visit(tab.link)
	tab.visit(tab.origin + "/inbox")
	tab.until(`window.plain ??= window.fetch.bind(window), window.fetch = async (to, how) => {
		const response = await plain(to, how);
		while (how?.method == "POST" && $("#entry-question-mine")) await new Promise((on) => setTimeout(on, 20));
		return response;
	}`)
	tab.click("#entry-question-mine textarea")
	tab.press("Red")
	tab.press(kb.Enter, chromedp.ModifierCtrl)
	tab.until(`$(".notice.success")?.textContent.includes("Answered") && !$(".notice.draft")`)

	tab.click("#entry-question-theirs textarea")
	tab.press("Blue")
	tab.must("taskboard", "done", "theirs", "-m", "Green")
	tab.until(`$(".notice.draft")?.textContent.includes("Blue")`)
}

// BenchmarkWebInbox times pages on a board of 10,000 tasks, of which 1,000 are in the inbox.
func BenchmarkWebInbox(tb *testing.B) {
	b := serveWeb(newBoard(tb))
	var tasks []string
	for i := range 10000 {
		more := map[int]string{0: "\ntype: approval", 1: "\ntype: human_input"}[i%20]
		tasks = append(tasks, fmt.Sprint("t", i), fmt.Sprintf("title: Task %d\nstatus: todo%s\n\n%s", i, more, strings.Repeat("Some words. ", 25)))
	}
	b.plant(tasks...)
	for _, path := range []string{"/new", "/inbox", "/inbox?task=t20"} {
		tb.Run(path, func(tb *testing.B) {
			b.TB = tb
			for tb.Loop() {
				b.page(200, path, nil, "(1000) ")
			}
		})
	}
}
