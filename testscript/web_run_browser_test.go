package testscript

import (
	"strconv"
	"testing"

	"taskboard/store/task"
)

func TestWebFollowsARunInABrowser(t *testing.T) {
	tab := webTab{webBoard: serveWeb(newBoard(t)), ctx: openChromium(t)}
	gate := t.TempDir() + "/go"
	tab.script("slow", "echo Thinking; until [ -e "+strconv.Quote(gate)+" ]; do sleep 0.1; done; seq 200; echo Halfway; sleep 600")
	run := tab.awaitRun("slow", 1, task.Running)
	tab.visit(tab.origin + run + "?token=" + tab.token)
	tab.until(`$("#events").innerText.includes("Thinking")`)
	tab.click("#steer textarea")
	tab.press("shorter")

	tab.must("touch", gate)
	tab.until(`$("#events").innerText.includes("Halfway") && $("#events").scrollTop > 1000 && $("#steer textarea").value == "shorter"`)
	tab.click("#steer [value=interrupt]")
	tab.until(`$("#cause")?.innerText.includes("interrupted with a comment") && $("#later a") && !$("#steer")`)
	if said := tab.show("slow").Comments[0].Text; said != "shorter" {
		t.Errorf("the comment is %q", said)
	}
}
