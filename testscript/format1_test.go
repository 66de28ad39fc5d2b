package testscript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// format1Board unpacks the board that testdata/format1/make.sh made with the format 1 release,
// half a minute after that release last ran on it.
func format1Board(t *testing.T) world {
	archive, err := filepath.Abs("testdata/format1/board.tar.gz")
	noError(t, err)
	w := newWorld(t)
	w.must("tar", "--no-same-owner", "-xzf", archive)
	return w.in("tasks").with("TASKBOARD_NOW=2026-11-02T08:01:00Z")
}

// missing names the first part of an old answer that a new one lacks or gives differently. Fields may be added.
func missing(old, now any, path string) string {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range old {
			if part := missing(value, fields[name], path+"."+name); part != "" {
				return part
			}
		}
		return ""
	case []any:
		items, _ := now.([]any)
		if len(items) != len(old) {
			return fmt.Sprintf("%s has %d items, not %d", path, len(items), len(old))
		}
		for i, value := range old {
			if part := missing(value, items[i], fmt.Sprint(path, ".", i)); part != "" {
				return part
			}
		}
		return ""
	}
	if old != now {
		return fmt.Sprintf("%s is %v, not %v", path, now, old)
	}
	return ""
}

// answersAsBefore asks for every task and the receipts, and compares that with the format 1 release's answers.
func answersAsBefore(w world) {
	w.Helper()
	shown, _ := filepath.Glob(w.path("../answers/show-*.json"))
	if len(shown) == 0 {
		w.Fatal("the fixture has no answers")
	}
	for _, file := range append(shown, w.path("../answers/runs.json")) {
		name := filepath.Base(file)
		var old any
		noError(w, json.Unmarshal([]byte(w.read("../answers/"+name)), &old))
		args := strings.SplitN(strings.TrimSuffix(name, ".json"), "-", 2)
		if part := missing(old, ask[any](w, args...), name); part != "" {
			w.Error(part)
		}
	}
}

func TestAFormat1BoardOpensWhole(t *testing.T) {
	t.Parallel()
	w := format1Board(t)
	answersAsBefore(w)
	w.must("taskboard", "check")

	// The claim's token and the outbox were in the sidecar alone.
	token := jsonText{t, w.read("../answers/claim.json")}.at("claim.token")
	w.must("taskboard", "done", "pulled", "--as", "puller", "--token", token, "-m", "Pulled through")
	if file := w.must("git", "show", "HEAD:find-the-news-news.md"); !strings.Contains(file, "Still in the outbox") {
		t.Errorf("the pending comment was not committed:\n%s", file)
	}

	// So were the conversation and the tool's cursor. The agent's key was in the local settings.
	conversation := strings.Fields(jsonText{t, w.read("../answers/show-brief.json")}.at("comments.-1.text"))[1]
	w.with("TASKBOARD_NOW=2026-11-03T08:00:30Z").must("taskboard", "scan", "--drain")
	jsonText{t, w.must("taskboard", "show", "brief", "--json")}.is("comments.-1.text", "resume "+conversation+" key of 22")
	jsonText{t, w.must("taskboard", "show", "mail", "--json")}.has("comments.*.text", "mail after 41")

	if file := w.read("own-keys.md"); !strings.Contains(file, "repo: shop\nretry: 3\nsteps: [wash, dry]\n") {
		t.Errorf("a person's own keys changed:\n%s", file)
	}
	if agents := w.must("taskboard", "agent", "list", "--json"); !strings.Contains(agents, "sonnet") {
		t.Errorf("an addition to a preset is gone:\n%s", agents)
	}
}

func TestGitAloneRebuildsAFormat1Board(t *testing.T) {
	t.Parallel()
	w := format1Board(t)
	w.must("taskboard", "reconcile")
	noError(t, os.Remove(w.path(".git/taskboard/board.db")))
	jsonText{t, w.must("taskboard", "list", "--all", "--json")}.is("total", "11")
	jsonText{t, w.must("taskboard", "runs", "--json")}.is("total", jsonText{t, w.read("../answers/runs.json")}.at("total"))
	jsonText{t, w.must("taskboard", "show", "review", "--json")}.is("status", "in_review")
}
