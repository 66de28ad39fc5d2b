package testscript

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var screenshots = flag.String("screenshots", "", "a `folder` in which TestWebEveryPage saves a picture of each page")

// browser is one tab of Chromium or Firefox.
type browser interface {
	navigate(address string) error
	resize(width, height int) error
	// evaluate runs a script whose value is a string, or the promise of one.
	evaluate(script string) (string, error)
	screenshot() ([]byte, error)
	click(x, y int) error
	// scriptErrors gives those since it was last called.
	scriptErrors() []string
}

// samplePage is a page of the sample board. It is ready once it has the text. If opens is set, that is clicked first.
type samplePage struct{ name, path, text, opens string }

func samplePages(b webBoard) []samplePage {
	return []samplePage{
		{name: "board", path: "/", text: "Run by"},
		{name: "move", path: "/", text: "Move", opens: "#card-complaint [data-moves]"},
		{name: "inbox", path: "/inbox", text: "Fetch the exchange rates"},
		{name: "decision", path: "/inbox?task=raise", text: "Approve"},
		{name: "now", path: "/now", text: "Add search"},
		{name: "live-run", path: b.runPage("search"), text: "Stop"},
		{name: "failed-run", path: b.runPage("rates"), text: "no such file"},
		{name: "review", path: "/tasks/raise/diff", text: "bread 4"},
		{name: "plans", path: "/plans", text: "Answer a complaint"},
		{name: "cost", path: "/runs?task=open", text: "Compare the rents"},
		{name: "task", path: "/tasks/flyer", text: "house style"},
		{name: "failure", path: "/tasks/rates", text: "no such file"},
		{name: "plan", path: "/tasks/open", text: "Open the second shop"},
		{name: "editor", path: "/tasks/flyer/edit", text: "Save"},
		{name: "graph", path: "/graph", text: "Draft the menu"},
		{name: "schedule", path: "/schedule", text: "Sum up the day"},
		{name: "runs", path: "/runs", text: "$1.18"},
		{name: "new", path: "/new", text: "New task"},
		{name: "error", path: "/tasks/nothing", text: "nothing"},
	}
}

// TestWebEveryPage opens each page in both browsers, at desk and phone width, light and dark.
func TestWebEveryPage(t *testing.T) {
	axe, err := os.ReadFile(os.Getenv("TASKBOARD_TEST_AXE"))
	if err != nil {
		lacking(t, "axe-core's axe.min.js at the path in TASKBOARD_TEST_AXE; .ci/run installs it")
	}
	audit, err := os.ReadFile("testdata/audit.js")
	noError(t, err)
	auditor := fmt.Sprintf("%s\n;{%s};''", axe, audit)
	b := serveSample(t)
	pages := samplePages(b)
	t.Run("no page is left out", func(t *testing.T) { checkPagesAreAll(t, b, pages) })

	for _, c := range []struct {
		name     string
		open     func(*testing.T) browser
		approval string
	}{{"chromium", openChromiumTab, "oven"}, {"firefox", openFirefox, "flour"}} {
		t.Run(c.name, func(t *testing.T) {
			tab := c.open(t)
			on := func(t *testing.T) visitor {
				v := visitor{b, tab}
				v.TB = t
				return v
			}
			on(t).visit(b.link)
			for _, p := range pages {
				t.Run(p.name, func(t *testing.T) { on(t).inspect(p, auditor, c.name) })
			}
			t.Run("a decision and a live update", func(t *testing.T) { on(t).approve(c.approval) })
		})
	}
}

// checkPagesAreAll fails for a template of a whole page that none of the pages uses.
func checkPagesAreAll(t *testing.T, b webBoard, pages []samplePage) {
	b.TB = t
	var all strings.Builder
	for _, p := range pages {
		body, _ := io.ReadAll(b.open(p.path, nil).Body)
		all.Write(body)
	}
	templates, _ := filepath.Glob("../cmd/web/templates/*.html")
	if len(templates) == 0 {
		t.Fatal("there are no templates")
	}
	for _, path := range templates {
		text, _ := os.ReadFile(path)
		name := strings.TrimSuffix(filepath.Base(path), ".html")
		if strings.Contains(string(text), `define "main"`) && !strings.Contains(all.String(), `data-page="`+name+`"`) {
			t.Errorf("samplePages lacks a page made from %s", path)
		}
	}
}

// visitor is a browser on a board.
type visitor struct {
	webBoard
	tab browser
}

// until waits for a condition in JavaScript, in which $ finds an element.
func (v visitor) until(condition string) {
	v.Helper()
	if !eventually(func() bool {
		holds, _ := v.tab.evaluate("(($) => String(!!(" + condition + ")))((s) => document.querySelector(s))")
		return holds == "true"
	}) {
		text, err := v.tab.evaluate("document.body.innerText")
		v.Fatalf("never true: %s\n%s\n%v %q", condition, text, err, v.tab.scriptErrors())
	}
}

func (v visitor) visit(address string) {
	v.Helper()
	noError(v, v.tab.navigate(address))
	v.until(`$("#link[data-state=live]")`)
}

// click uses the mouse, so it misses what is covered or out of reach.
func (v visitor) click(selector string) {
	v.Helper()
	v.until(`document.getAnimations().every((a) => a.effect.getTiming().iterations == Infinity)`)
	middle, err := v.tab.evaluate(fmt.Sprintf(`{
		const target = document.querySelector(%q);
		target.scrollIntoView({block: "center", inline: "center"});
		const box = target.getBoundingClientRect();
		Math.round(box.x + box.width / 2) + " " + Math.round(box.y + box.height / 2);
	}`, selector))
	noError(v, err)
	var x, y int
	_, err = fmt.Sscan(middle, &x, &y)
	noError(v, err)
	noError(v, v.tab.click(x, y))
}

func (v visitor) inspect(p samplePage, auditor, browserName string) {
	noError(v, v.tab.resize(1440, 860))
	v.visit(v.origin + p.path)
	if p.opens != "" {
		v.click(p.opens)
		v.until(`$("dialog[open]")`)
	}
	shown, err := v.tab.evaluate("document.body.textContent")
	noError(v, err)
	if !strings.Contains(shown, p.text) {
		v.Errorf("%s lacks %q:\n%s", p.path, p.text, strings.Join(strings.Fields(shown), " "))
	}
	_, err = v.tab.evaluate(auditor)
	noError(v, err)
	for _, size := range []struct {
		name          string
		width, height int
	}{{"desk", 1440, 860}, {"phone", 390, 844}} {
		noError(v, v.tab.resize(size.width, size.height))
		v.until(fmt.Sprint("innerWidth == ", size.width))
		for _, scheme := range []string{"light", "dark"} {
			faults, err := v.tab.evaluate(fmt.Sprintf("audit(%q)", scheme))
			noError(v, err)
			if faults != "" {
				v.Errorf("%s, %s, %s:\n%s", p.path, size.name, scheme, faults)
			}
			v.photograph(p.name, browserName, size.name, scheme)
		}
	}
	v.expectNoScriptError()
}

func (v visitor) photograph(name ...string) {
	if *screenshots == "" {
		return
	}
	picture, err := v.tab.screenshot()
	noError(v, err)
	noError(v, os.MkdirAll(*screenshots, 0o777))
	noError(v, os.WriteFile(filepath.Join(*screenshots, strings.Join(name, "-")+".png"), picture, 0o666))
}

func (v visitor) expectNoScriptError() {
	v.Helper()
	for _, text := range v.tab.scriptErrors() {
		v.Errorf("the console says: %s", text)
	}
}

// approve decides a request at phone width, and sees a new one arrive without loading the page again.
func (v visitor) approve(id string) {
	noError(v, v.tab.resize(390, 844))
	v.visit(v.origin + "/inbox")
	v.until(`window.stayed = true`)
	v.click("#entry-approval-" + id + " [value=approve]")
	v.until(`!$("#entry-approval-` + id + `")`)
	if d := v.show(id); d.Status != "done" {
		v.Errorf("after the approval: %+v", d)
	}
	v.must("taskboard", "create", "Pay the bill", "--id", "pay-"+id, "--type", "approval")
	v.until(`$("#entry-approval-pay-` + id + `") && window.stayed`)
	v.expectNoScriptError()

	// A browser that reported no error at all would pass every page.
	v.until(`setTimeout(() => { throw new Error("planted") })`)
	if !eventually(func() bool {
		v.until("true")
		return strings.Contains(strings.Join(v.tab.scriptErrors(), " "), "planted")
	}) {
		v.Error("a script's error goes unnoticed")
	}
}
