package testscript

import (
	"strings"
	"testing"
)

// TestAResultOutlastsAFullDisk keeps the disk full for longer than a scanner
// goes on trying after any other fault.
func TestAResultOutlastsAFullDisk(t *testing.T) {
	t.Parallel()
	for _, scanner := range []string{"serve", "scan"} {
		t.Run(scanner, func(t *testing.T) {
			t.Parallel()
			out, w := newWorld(t), newWorld(t)
			inside := w.smallDisk()
			await := func(script string) {
				t.Helper()
				if !eventually(func() bool { return inside(script).code == 0 }) {
					t.Fatalf("%s: never succeeded\n%s", script, out.read("said"))
				}
			}
			out.write("agent.sh", "cat /dev/zero > filler 2>/dev/null; seq 3000; echo the conclusion")
			started := inside("taskboard init tasks && taskboard agent add bot -- sh " + out.path("agent.sh") +
				" && taskboard create Work --id work --assignee @bot && { taskboard " + scanner + " > " + out.path("said") + " 2>&1 & echo $! > " + out.path("pid") + "; }")
			if started.code != 0 {
				t.Fatalf("%+v", started)
			}
			if scanner == "serve" {
				t.Cleanup(func() { out.must("sh", "-c", "kill $(cat pid)") })
			}

			await("grep -q 'held until it can be stored' " + out.path("said"))
			await("sleep 12; rm filler")
			await("git -C tasks show HEAD:work-work.md | grep -q 'the conclusion'")
			if runs := inside("taskboard runs work").stdout; !strings.Contains(runs, "succeeded") || strings.Contains(runs, "interrupted") {
				t.Errorf("the receipts are:\n%s", runs)
			}
		})
	}
}
