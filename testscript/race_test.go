package testscript

import (
	"maps"
	"strings"
	"sync"
	"testing"

	"taskboard/cmd/api"
)

// atOnce runs the same command in n processes, and counts their exit codes.
func (w world) atOnce(n int, argv ...string) map[int]int {
	results := make([]result, n)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i] = w.run(argv...) })
	}
	all.Wait()
	codes := map[int]int{}
	for _, r := range results {
		codes[r.code]++
		if r.code != 0 && r.code != 3 {
			w.Log(r.stderr)
		}
	}
	return codes
}

func TestOneOfManyClaimersWins(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.must("taskboard", "create", "Contested", "--id", "prize")
	// They also race to create the database.
	w.must("rm", ".git/taskboard/board.db")

	codes := w.atOnce(32, "taskboard", "claim", "prize", "--as", "twin")
	if want := map[int]int{0: 1, 3: 31}; !maps.Equal(codes, want) {
		t.Errorf("exit codes %v, want %v", codes, want)
	}
	if log := w.must("git", "log", "--format=%an %s", "--grep=^claim"); log != "twin claim prize: Contested" {
		t.Errorf("commits:\n%s", log)
	}
}

func TestManyScansGiveOneRun(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	// Enough slots for all, so that the claim alone decides.
	w.must("taskboard", "agent", "add", "worker", "--parallel", "8", "--", "sh", "-c", "echo $TASKBOARD_TASK >> ran")
	w.must("taskboard", "create", "Once", "--id", "once", "--assignee", "@new:worker")

	if codes := w.atOnce(8, "taskboard", "scan"); codes[0] != 8 {
		t.Errorf("exit codes %v", codes)
	}
	if ran, runs := w.read("../ran"), ask[api.Runs](w, "runs"); ran != "once\n" || runs.Total != 1 {
		t.Errorf("%d receipts, and the agent ran for %q", runs.Total, ran)
	}
}

func TestAConversationHasOneRunAtATime(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "solo", "--", "sh", "-c", "mkdir busy && echo $TASKBOARD_CONTEXT >> ran && taskboard list >/dev/null && rmdir busy")
	for range 8 {
		w.must("taskboard", "create", "Turn", "--assignee", "@solo")
	}

	w.atOnce(4, "taskboard", "scan")
	if ran, want := w.read("../ran"), "fresh\n"+strings.Repeat("resume\n", 7); ran != want {
		t.Errorf("runs:\n%s", ran)
	}
	if open := ask[api.List[api.Row]](w, "list"); open.Total != 0 {
		t.Errorf("not done: %v", open.Tasks)
	}
}
