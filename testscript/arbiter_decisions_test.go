package testscript

import (
	"strings"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// TestDecisionsInPostgreSQL tells in short what the scenarios decisions*.txtar tell of a git remote.
func TestDecisionsInPostgreSQL(t *testing.T) {
	t.Parallel()
	pg := startPostgres(t)
	files := map[string]string{}
	for _, id := range []string{"early", "between", "after", "unheard"} {
		files[id+".md"] = todoFile(id, "type: approval\nthen: '@trader'\n")
	}
	_, clones := arbitratedClones(t, pg, 2, "1m", files)
	ann, bob := clones[0], clones[1]
	act := func(id task.ID) string { return string(task.FollowUp(id)) }

	ann.must("taskboard", "reject", "early")
	bob.exits(3, "it is canceled (reject by ", "taskboard", "approve", "early")

	bob.must("taskboard", "approve", "between")
	ann.exits(3, "it is done (approve by ", "taskboard", "approve", "between")
	ann.must("taskboard", "reject", "between")
	bob.exits(3, "its approval, between, is canceled", "taskboard", "claim", act("between"), "--as", "trader")

	bob.must("taskboard", "approve", "after")
	bob.must("taskboard", "claim", act("after"), "--as", "trader")
	ann.exits(3, "too late", "taskboard", "reject", "after")

	ann.with("TASKBOARD_ARBITER=").exits(0, "handed in later", "taskboard", "reject", "unheard")
	bob.must("taskboard", "approve", "unheard")
	bob.must("taskboard", "claim", act("unheard"), "--as", "trader")
	bob.must("taskboard", "done", act("unheard"), "--as", "trader")

	for _, c := range []world{ann, bob, ann, bob} {
		c.must("taskboard", "sync")
	}
	for _, c := range clones {
		var got []string
		for _, id := range []string{"early", "between", act("between"), "after", act("after"), "unheard", act("unheard")} {
			got = append(got, string(ask[api.Task](c, "show", id).Status))
		}
		if want := "canceled canceled canceled done in_progress canceled done"; strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
		inbox := ask[api.List[api.Entry]](c, "inbox").Tasks
		if len(inbox) != 1 || inbox[0].ID != "unheard" || inbox[0].Kind != task.NeedsHindsight {
			t.Errorf("inbox: %+v", inbox)
		}
	}
}
