package testscript

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestWebCardsEditorAndPhoneInABrowser(t *testing.T) {
	ctx := openChromium(t)
	b := serveWeb(newBoard(t))
	tasks := []string{
		"low", "title: Low\nstatus: backlog\npriority: 1", "next", "title: Next\nstatus: backlog\npriority: 1",
		"needle", "title: Needle\nstatus: done\n\n- [ ] outer\n  - [ ] inner\n  - plain\n\nText\n\n- [ ] loose\n\n- [x] too",
	}
	for i := range 31 {
		tasks = append(tasks, fmt.Sprint("f", i), "title: Filler\nstatus: todo")
	}
	b.plant(tasks...)
	for _, story := range []struct {
		name string
		tell func(webTab)
	}{{"full column", webFullColumn}, {"move dialog", webMoveDialog}, {"suggestions", webSuggestions}, {"phone", webNarrow}} {
		t.Run(story.name, func(t *testing.T) {
			tab := webTab{b, ctx}
			tab.TB = t
			story.tell(tab)
		})
	}
}

func webFullColumn(tab webTab) {
	tab.visit(tab.link)
	tab.press(kb.ArrowRight+kb.ArrowRight, chromedp.ModifierShift)
	tab.until(`document.activeElement == document.body`)
	tab.run(`document.getElementById("open-low").focus()`)
	for _, column := range []string{"todo", "in_progress"} {
		tab.press(kb.ArrowRight, chromedp.ModifierShift)
		tab.sees("#column-" + column + " #card-low:not([aria-busy]) #open-low:focus")
	}
	tab.press(kb.ArrowRight, chromedp.ModifierShift)
	tab.sees("#mover[open] [value=blocked]:checked")
	tab.press(kb.Escape)
}

func webMoveDialog(tab webTab) {
	tab.visit(tab.origin + "/?status=backlog")
	tab.run(`document.getElementById("open-next").focus()`)
	tab.press("5")
	tab.sees("#mover[open] textarea:focus")
	tab.press("No key" + kb.Escape)
	tab.sees("#open-next:focus")
	tab.press("5")
	tab.until(`$("#mover[open] textarea:focus")?.value == "No key"`)
	tab.must("taskboard", "update", "next", "--title", "Renamed", "--status", "todo")
	tab.save()
	tab.until(`$("#move .outdated").innerText.includes("“Renamed”, Todo") && $("#move .outdated").checkVisibility()`)
	tab.click("#move [data-accepts]")
	tab.save()
	tab.sees("#mover:not([open])")
	if d := tab.show("next"); d.BlockedReason != "No key" {
		tab.Errorf("the reason is %q", d.BlockedReason)
	}
}

func webSuggestions(tab webTab) {
	tab.visit(tab.origin + "/tasks/f0/edit")
	tab.append("field-blocked_by", "f1, lo")
	tab.until(`[...$("#tasks").options].map((option) => option.value).join("|") == "f1, low"`)
	tab.must("taskboard", "agent", "add", "novice", "--", "true")
	tab.must("taskboard", "claim", "f0", "--as", "kim")
	tab.until(`$("#assignees [value='@novice']") && $("#underway").textContent.includes("kim is working") && $("#field-blocked_by").value == "f1, lo"`)
	tab.press("w")
	tab.save()
	tab.says("Nothing was saved")
	tab.sees("#field-blocked_by:focus")
	tab.save()
	tab.until(`$("#story")`)
}

func webNarrow(tab webTab) {
	tab.must("taskboard", "agent", "add", "an-agent-with-a-long-name", "--", "true")
	tab.must("taskboard", "create", "A task with a title that is long enough to wrap", "--id", "long", "--assignee", "@an-agent-with-a-long-name")
	if !eventually(func() bool { return tab.show("long").Status == "done" }) {
		tab.Fatal("the task did not run")
	}
	tab.do(chromedp.EmulateViewport(390, 800))
	tab.visit(tab.origin + "/?q=needle")
	tab.until(`innerWidth == 390 && $("#card-needle").getBoundingClientRect().right <= 390`)
	for _, path := range []string{"/runs", "/tasks/long"} {
		tab.visit(tab.origin + path)
		tab.until(`$("td [data-outcome]") && [...document.querySelectorAll("td")].every((cell) => cell.getBoundingClientRect().right <= 390)`)
	}
	tab.visit(tab.origin + "/tasks/needle")
	tab.until(`$("#body li li input").getBoundingClientRect().left > $("#body input").getBoundingClientRect().left + 12`)
	tab.until(`[...document.querySelectorAll("#body li")].map((item) => getComputedStyle(item).listStyleType).join() == "none,none,circle,none,none"`)
}
