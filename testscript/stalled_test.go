package testscript

import (
	"fmt"
	"testing"

	"taskboard/cmd/api"
)

// TestAStalledStashTakesNothingBack writes to the board after each time that
// git has written an index, in turn. The person then commits all that git shows.
func TestAStalledStashTakesNothingBack(t *testing.T) {
	t.Parallel()
	const hook = `#!/bin/sh
echo >> .git/writes
test $(wc -l < .git/writes) -ge %d -a ! -e .git/index.lock || exit 0
rm "$0"
unset GIT_INDEX_FILE
taskboard --as helper create Newborn --id new
taskboard --as helper update old --require-approval
`
	for n := 1; n <= 7; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			w := newBoard(t)
			w.must("taskboard", "create", "Old", "--id", "old")
			w.write("note.txt", "mine")
			w.commit("Note")
			w.write("note.txt", "more")
			w.write(".git/hooks/post-index-change", fmt.Sprintf(hook, n))
			w.must("sh", "-ec", "chmod +x .git/hooks/*; git stash -q; git stash pop -q; git add -A; git commit -q --no-verify -m More")
			w.must("taskboard", "scan")
			if rows := ask[api.List[api.Row]](w, "list"); rows.Total != 2 || !ask[api.Task](w, "show", "old").RequireApproval {
				t.Errorf("a change is lost:\n%s", w.must("git", "log", "--stat"))
			}
			if note, left := w.read("note.txt"), w.uncommitted(); note != "more" || left != "" {
				t.Errorf("note: %q; uncommitted:\n%s", note, left)
			}
		})
	}
}
