package testscript

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (tab webTab) run(script string) {
	tab.Helper()
	if _, err := chromedp.Run(tab.ctx, chromedp.Evaluate[bool](script+"; true")); err != nil {
		tab.Fatal(err)
	}
}

// append types at the end of a field.
func (tab webTab) append(id, text string) {
	tab.Helper()
	tab.run(fmt.Sprintf("{ const field = document.getElementById(%q); field.focus(); field.selectionStart = field.value.length }", id))
	tab.press(text)
}

func (tab webTab) save() { tab.Helper(); tab.press(kb.Enter, chromedp.ModifierCtrl) }

func (tab webTab) says(text string) {
	tab.Helper()
	tab.until(fmt.Sprintf(`$("#notices")?.textContent.includes(%q)`, text))
}

func webBack(tab webTab) {
	tab.must("taskboard", "create", "Plan", "--id", "plan")
	tab.visit(tab.origin + "/tasks/plan/edit")
	tab.append("field-title", " A")
	tab.click("[type=checkbox][name=require_approval]")
	tab.click("[type=checkbox][name=require_approval]")
	tab.save()
	tab.says("Saved.")
	tab.must("taskboard", "update", "plan", "--require-approval", "--priority", "5", "--title", "Their plan")

	tab.run("history.back()")
	tab.until(`$("#editor:not([inert])") && $("#link[data-state=live]")`)
	tab.append("field-body", "More")
	tab.save()
	tab.until(`$("#body")?.textContent.includes("More")`)
	if d := tab.show("plan"); !d.RequireApproval || d.Priority != 5 || d.Title != "Their plan" {
		tab.Errorf("their change is gone: %+v", d)
	}
}

func webRefusedEdit(tab webTab) {
	tab.visit(tab.origin + "/tasks/plan/edit")
	tab.append("field-body", " still")
	tab.must("taskboard", "update", "plan", "--priority", "1")
	tab.save()
	tab.says("Nothing was saved")
	tab.until(`$("#field-priority").value == "1" && $("#field-body:focus").value == "More still"`)
	tab.save()
	tab.says("Saved.")
	if d := tab.show("plan"); d.Priority != 1 || d.Body != "More still" {
		tab.Errorf("after the edit: %+v", d)
	}
}

func webDoubleClick(tab webTab) {
	for _, id := range []string{"a1", "a2"} {
		tab.must("taskboard", "create", id, "--id", id)
	}
	tab.must("taskboard", "create", "Last", "--id", "a3", "--blocked-by", "a1,a2")
	tab.visit(tab.origin + "/graph?task=a3")
	tab.run(`window.sent = 0; addEventListener("submit", () => sent++)`)
	// The first half finishes a1. The second comes when all is at rest, with a2's button under the pointer.
	for half, id := range []string{"a1", "a2"} {
		tab.until("document.getAnimations().length == 0")
		at, err := chromedp.Run(tab.ctx, chromedp.Evaluate[[]float64](
			`((box) => [box.x + 5, box.y + 5])(document.querySelector("#node-`+id+` button").getBoundingClientRect())`))
		noError(tab, err)
		tab.do(chromedp.MouseClickXY(at[0], at[1], func(p *input.DispatchMouseEventParams) { p.ClickCount = int64(half + 1) }))
		tab.sees("#node-a1[data-status=done]")
	}
	if sent, err := chromedp.Run(tab.ctx, chromedp.Evaluate[int]("sent")); sent != 1 {
		tab.Errorf("a double click sent %d forms (%v)", sent, err)
	}

	// A button that has just appeared takes no click at all.
	tab.run(`new MutationObserver(() => {
		const form = document.querySelector("#node-a3 form");
		if (form) window.takes ??= getComputedStyle(form.lastChild).pointerEvents;
	}).observe(document.body, { subtree: true, childList: true })`)
	tab.click("#node-a2 button")
	tab.until(`window.takes == "none"`)
}

func webOtherPorts(tab webTab) {
	received := make(chan http.Header, 16)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			received <- r.Header
		}
		_, _ = fmt.Fprint(w, "<p id=other>")
	}))
	defer other.Close()
	for _, host := range []string{"127.0.0.1", "localhost"} {
		tab.visit(strings.Replace(tab.link, "127.0.0.1", host, 1))
		tab.run(fmt.Sprintf("location = %q", strings.Replace(other.URL, "127.0.0.1", host, 1)))
		if header := <-received; header.Get("Cookie") != "" || strings.Contains(fmt.Sprint(header), ".localhost") {
			tab.Errorf("another server on %s is sent %v", host, header)
		}
		tab.until(`document.body.innerHTML.includes("other")`)
	}
	tab.visit(tab.origin)
}

func TestWebKeepsTypedTextAcrossARestart(t *testing.T) {
	tab := webTab{ctx: openChromium(t), webBoard: serveWeb(newBoard(t))}
	tab.visit(tab.link)
	tab.visit(tab.origin + "/new")
	tab.append("field-title", "Long thought")
	_ = tab.process.Process.Signal(syscall.SIGTERM)
	_ = tab.process.Wait()
	tab.save()
	tab.says("did not answer")

	restarted := serveWeb(tab.world, "--new-token", "--web", strings.TrimPrefix(tab.origin, "http://"))
	tab.save()
	tab.says("in another tab")
	ctx, stop := chromedp.NewContext(tab.ctx, chromedp.WithNewWindow(true))
	defer stop()
	webTab{restarted, ctx}.visit(restarted.link)
	tab.save()
	tab.until(`$("h1").textContent == "Long thought"`)

	// Without script, the refusal holds the text.
	restarted.token = tab.token
	restarted.page(http.StatusUnauthorized, "/new", webForm(nil, "body", "<my> text"), "&lt;my&gt; text")
}

func TestWebBehindAProxy(t *testing.T) {
	ctx := openChromium(t)
	for name, keepsHost := range map[string]bool{"that keeps Host": true, "that rewrites Host": false} {
		t.Run(name, func(t *testing.T) {
			proxy := httptest.NewUnstartedServer(nil)
			public := fmt.Sprint("https://board.test:", proxy.Listener.Addr().(*net.TCPAddr).Port)
			free := httptest.NewServer(nil)
			free.Close()
			behind := &url.URL{Scheme: "http", Host: free.Listener.Addr().String()}
			proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(behind)
				if keepsHost {
					r.Out.Host = r.In.Host
				}
			}}
			proxy.StartTLS()
			t.Cleanup(proxy.Close)

			tab := webTab{serveWeb(newBoard(t), "--web", behind.Host, "--web-url", public), ctx}
			tab.visit(tab.link)
			tab.visit(public + "/new")
			tab.append("field-title", "From afar")
			tab.save()
			tab.until(fmt.Sprintf(`$("h1").textContent == "From afar" && location.origin == %q`, public))
		})
	}
}
