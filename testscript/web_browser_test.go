package testscript

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// webTab is a tab of headless Chromium.
type webTab struct {
	webBoard
	ctx context.Context
}

func openChromium(t *testing.T) context.Context {
	path := installed(t, "chromium", "chromium-browser", "google-chrome")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1500, 900), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(4*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP board.test 127.0.0.1"), chromedp.Flag("ignore-certificate-errors", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	// The limit only turns a hang into a failure.
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return ctx
}

func (tab webTab) do(steps ...chromedp.Action[chromedp.Void]) {
	tab.Helper()
	noError(tab, chromedp.Do(tab.ctx, steps...))
}

// until waits for a condition in JavaScript, in which $ finds an element.
func (tab webTab) until(condition string) {
	tab.Helper()
	if !eventually(func() bool {
		holds, _ := chromedp.Run(tab.ctx, chromedp.Evaluate[bool]("(($) => !!("+condition+"))((s) => document.querySelector(s))"))
		return holds
	}) {
		text, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		tab.Fatalf("never true: %s\n%s%v", condition, text, err)
	}
}

func (tab webTab) sees(selector string) { tab.Helper(); tab.until(fmt.Sprintf("$(%q)", selector)) }

func (tab webTab) visit(address string) {
	tab.Helper()
	tab.do(chromedp.Navigate(address))
	tab.sees("#link[data-state=live]")
}

func (tab webTab) click(selector string) {
	tab.Helper()
	tab.until("document.getAnimations().length == 0")
	tab.do(chromedp.Click(chromedp.CSS(selector)))
}

func (tab webTab) press(keys string, modifiers ...chromedp.Modifier) {
	tab.Helper()
	for _, key := range keys {
		// chromedp.KeyEvent sends the text apart from its key, so that a page could not suppress it.
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		if len(modifiers) == 0 {
			down.Text = events[1].Text
		}
		chromedp.KeyModifiers(modifiers...)(down)
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(tab.ctx, input.DispatchKeyEvent, *event); err != nil {
				tab.Fatal(err)
			}
		}
	}
}

func TestWebInABrowser(t *testing.T) {
	ctx := openChromium(t)
	b := serveWeb(newBoard(t))
	var loaded atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { loaded.Add(1) }))
	defer elsewhere.Close()
	b.plant("idea", "title: An idea\nstatus: backlog\npriority: 5\n\n![pixel]("+elsewhere.URL+")\n\n<script>window.ran = 1</script>",
		"first", "title: First\nstatus: todo", "second", "title: Second\nstatus: todo\nblocked_by: [first]",
		"buy", "title: Buy 10\nstatus: todo\ntype: approval")

	console := chromedp.Console(ctx)
	var faults atomic.Pointer[string]
	go func() {
		for m, err := range console {
			if err == nil && (m.IsException() || m.Source == "security") {
				faults.Store(&m.Text)
			}
		}
	}()
	for _, story := range []struct {
		name string
		tell func(webTab)
	}{
		{"drag and keys", webDragAndKeys}, {"search", webSearch}, {"typing outlives updates", webTyping},
		{"approve", webApprove}, {"graph", webGraph}, {"create", webCreate},
		{"back to the editor", webBack}, {"refused edit", webRefusedEdit}, {"double click", webDoubleClick},
		{"other ports", webOtherPorts}, {"tabs share a stream", webTabs},
	} {
		if !t.Run(story.name, func(t *testing.T) {
			tab := webTab{b, ctx}
			tab.TB = t
			story.tell(tab)
		}) {
			break
		}
	}
	if fault := faults.Load(); fault != nil {
		t.Errorf("the console says: %s", *fault)
	}
	if loaded.Load() > 0 {
		t.Error("a page loaded an image from another server")
	}
}

func webDragAndKeys(tab webTab) {
	tab.visit(tab.link)
	tab.until(`location.search == "" && document.cookie == ""`)
	tab.do(chromedp.DragAndDrop(chromedp.ID("card-idea"), chromedp.ID("column-in_progress")))
	tab.until(`$(".notice.error")?.textContent.includes("rests in backlog")`)
	tab.do(chromedp.DragAndDrop(chromedp.ID("card-idea"), chromedp.ID("column-todo")))
	tab.sees("#column-todo #card-idea")

	tab.do(chromedp.Focus(chromedp.ID("open-first")))
	tab.press("k")
	tab.press(kb.ArrowRight, chromedp.ModifierShift)
	tab.sees("#column-in_progress #open-idea:focus")
	tab.press("5")
	tab.sees("#mover[open] textarea:required:focus")
	tab.press("No key")
	tab.press(kb.Enter, chromedp.ModifierCtrl)
	tab.sees("#column-blocked #open-idea:focus")
	if d := tab.show("idea"); d.BlockedReason != "No key" {
		tab.Errorf("the reason is %q", d.BlockedReason)
	}
	tab.do(chromedp.Focus(chromedp.ID("open-buy")))
	tab.press("6")
	tab.until(`$("#mover[open] [data-sends]")?.textContent == "Approve"`)
	tab.press(kb.Escape)
	tab.sees("#column-in_review #open-buy:focus")
	tab.press("7")
	tab.until(`$("#mover[open] [data-sends]")?.textContent == "Cancel the request"`)
	tab.press(kb.Escape)
	tab.sees("#column-in_review #open-buy:focus")

	tab.must("taskboard", "create", "Which?", "--id", "which", "--type", "human_input")
	tab.must("taskboard", "create", "Draft", "--id", "draft", "--require-approval", "--status", "in_review")
	for _, c := range [][3]string{{"which", "6", "done"}, {"draft", "2", "todo"}} {
		id, key, column := c[0], c[1], c[2]
		tab.sees("#open-" + id)
		tab.do(chromedp.Focus(chromedp.ID("open-" + id)))
		tab.press(key)
		tab.sees("#mover[open] textarea:required:focus")
		tab.press("Blue")
		tab.press(kb.Enter, chromedp.ModifierCtrl)
		tab.sees("#column-" + column + " #open-" + id + ":focus")
		if comments := tab.show(id).Comments; len(comments) != 1 || comments[0].Text != "Blue" {
			tab.Errorf("the comments of %s are %v", id, comments)
		}
	}
	tab.press("4")
	tab.sees("#column-in_review #open-draft")
	tab.must("taskboard", "approve", "draft")
	tab.do(chromedp.Focus(chromedp.ID("open-first")))
	tab.press("4")
	tab.until(`$(".notice.error")?.textContent.includes("requires approval; turn that on in its editor")`)
	tab.press("?")
	tab.sees("#help[open]")
	tab.press(kb.Escape)
	tab.sees("#help:not([open])")
}

func webSearch(tab webTab) {
	tab.press("/sec")
	tab.until(`$("#card-second") && !$("#card-first") && location.search == "?q=sec"`)
	tab.must("taskboard", "create", "Second thoughts", "--id", "thoughts")
	tab.until(`$("#card-thoughts") && $("#search:focus").value == "sec"`)
}

func webTyping(tab webTab) {
	tab.visit(tab.origin + "/tasks/idea")
	tab.until(`!window.ran && $("#body").textContent.includes("<script>")`)
	tab.press("cHalf thought" + strings.Repeat(kb.ArrowLeft, len("thought")))
	tab.must("taskboard", "reopen", "idea", "-m", "Meanwhile")
	tab.sees(".comment[data-kind=reopen]")
	tab.press("a ")
	tab.press(kb.Enter, chromedp.ModifierCtrl)
	tab.until(`$(".comment[data-kind=comment]")?.textContent.includes("Half a thought") && $("#message").value == ""`)
}

func webApprove(tab webTab) {
	tab.visit(tab.origin + "/inbox")
	tab.must("taskboard", "update", "buy", "--title", "Buy 1000")
	tab.until(`$(".entry h2").textContent == "Buy 1000"`)
	tab.click("[value=approve]")
	tab.until(`$(".notice.error")?.textContent.includes("changed since it was shown")`)
	tab.click("[data-accepts]")
	tab.click("[value=approve]")
	tab.until(`$(".empty") && !$(".badge")`)
	if status := tab.show("buy").Status; status != "done" {
		tab.Errorf("the request is %s", status)
	}
}

func webGraph(tab webTab) {
	tab.visit(tab.origin + "/graph")
	tab.until(`$("#node-second[data-status=blocked]") && $(".edge:not(.met)")`)
	tab.click("#node-first button")
	tab.until(`$("#node-first[data-status=done]") && $("#node-second.ready") && $(".edge.met")`)
}

func webCreate(tab webTab) {
	tab.press("n")
	tab.until(`$("#field-title:focus") && $("#link[data-state=live]")`)
	tab.press("Typed in")
	tab.click("[type=checkbox][name=require_approval]")
	tab.press(kb.Enter, chromedp.ModifierCtrl)
	tab.until(`$("h1").textContent == "Typed in" && $("#facts").textContent.includes("reviewed by a person")`)
}

func webTabs(first webTab) {
	ctx, stop := chromedp.NewContext(first.ctx, chromedp.WithNewWindow(true))
	defer stop()
	second := webTab{first.webBoard, ctx}
	second.visit(first.origin)
	waiting, err := chromedp.Run(ctx, chromedp.Evaluate[int]("navigator.locks.query().then((q) => q.pending.length)", chromedp.EvalAwaitPromise))
	if waiting != 1 {
		first.Errorf("%d tabs wait for the stream (%v), want the second", waiting, err)
	}
	first.must("taskboard", "done", "second")
	second.sees("#column-done #card-second")

	first.do(chromedp.Navigate("about:blank"))
	first.must("taskboard", "done", "thoughts")
	second.sees("#column-done #card-thoughts")
}
