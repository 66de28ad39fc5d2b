package scan_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/schedule"
)

func TestTheFeedHasRunsAndHandEditsOnceAndNoWriteBack(t *testing.T) {
	start := utc("2027-01-04 12:00:00")
	r := newRig(t, start, map[string]config.Tool{"bot": sh("echo fine")}, nil)
	cursor := must(must(r.Look(t.Context())).FeedEnd())
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for _, e := range must(must(r.Look(t.Context())).Feed(cursor, 100)) {
			got, cursor = append(got, fmt.Sprintf("%s %s %s run=%v", e.Action, e.Task, e.Status, e.Run != "")), e.Cursor
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
	commit := func(name, text string) {
		r.check(os.WriteFile(filepath.Join(r.Dir(), name), []byte(text), 0o666))
		must(r.Git(t.Context(), "add", name))
		must(r.Git(t.Context(), "-c", "core.hooksPath="+os.DevNull, "-c", "user.name=ada", "-c", "user.email=ada@example.com", "commit", "-m", "Edit"))
	}

	r.create("ada", "job", schedule.When{}, keys{"assignee": "@bot", "body": "Do it.\n\n"})
	r.scanAt(start)
	expect("create job todo run=false", "start job in_progress run=true", "done job done run=true")

	const file = "---\nid: hand\ntitle: By hand\nstatus: todo\n---\n"
	commit("hand.md", file)
	expect("create hand todo run=false")
	commit("hand.md", strings.Replace(file, "todo", "done", 1))
	expect("edit hand todo run=false", "reconcile hand done run=false")
	r.scanAt(start)
	expect()
	commit("broken.md", "---\n[\n---\n")
	expect("edit   run=false")

	r.loseDatabase()
	v := must(r.Look(t.Context()))
	if _, err := v.Feed(cursor, 1); !errors.Is(err, store.ErrFeedGap) {
		t.Errorf("after a rebuild the old position gave %v", err)
	}
	name, _, _ := strings.Cut(string(must(v.FeedEnd())), "-")
	cursor = store.Cursor(name + "-0")
	expect("index   run=false")
}
