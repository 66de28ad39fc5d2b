package gitsync

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"taskboard/store/config"
	"taskboard/store/task"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is an open clone in a repository with no hooks.
type fixture struct {
	*Clone
	t   *testing.T
	dir string
}

func newFixture(t *testing.T, policy string) fixture {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	f := fixture{t: t, dir: t.TempDir()}
	f.git("init", "-q", "-b", "main")
	f.commit(config.PolicyFile, policy)
	return f.opened()
}

// opened gives the same board as another process has it.
func (f fixture) opened() fixture {
	f.Clone = must(Open(f.t.Context(), f.dir, Options{Clock: time.Now, Log: slog.New(slog.DiscardHandler)}))
	f.t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) git(args ...string) string {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-C", f.dir, "-c", "user.name=ada", "-c", "user.email=ada@example.com"}, args...)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (f fixture) commit(path, text string) {
	f.t.Helper()
	f.check(os.WriteFile(filepath.Join(f.dir, path), []byte(text), 0o666))
	f.git("add", path)
	f.git("commit", "-qm", "Edit "+path)
}

// taskText is a file with more lines in its frontmatter.
func taskText(id, more string) string {
	return "---\nid: " + id + "\ntitle: A task\nstatus: todo\n" + more + "---\n"
}

func (f fixture) task(id task.ID) task.Task {
	return must(must(f.Import(f.t.Context())).Find(id))
}

func (f fixture) claim(id task.ID) error {
	return f.Write(f.t.Context(), func(tx *Tx) error {
		_, err := tx.Apply(must(tx.Find(id)), task.Event{Action: task.ActionClaim, Actor: task.Actor{Name: "bot"}})
		return err
	})
}

func (f fixture) wantCommitted(path, text string) {
	f.t.Helper()
	got := f.git("show", "HEAD:"+path)
	if !strings.Contains(got, text) {
		f.t.Errorf("%s lacks %q:\n%s", path, text, got)
	}
}

func TestImportFollowsCommitsAndKeepsTheLastGoodDefinition(t *testing.T) {
	f := newFixture(t, "format: 2\n")
	f.commit("a.md", taskText("a", "priority: 5\n"))
	if got := f.task("a"); got.Priority != 5 || got.Fault != "" {
		t.Fatalf("imported as %+v", got)
	}
	f.commit("a.md", taskText("a", "priority: 9\n"))
	if got := f.task("a"); got.Priority != 5 || got.Fault == "" {
		t.Fatalf("a broken file gave %+v", got)
	}
	f.git("rm", "-q", "a.md")
	f.git("commit", "-qm", "Remove")
	if !f.task("a").Archived {
		t.Error("a task with no file is still on the board")
	}
}

func TestWriteBackCommitsBeneathAnUncommittedEdit(t *testing.T) {
	f := newFixture(t, "format: 2\n")
	f.commit("a.md", taskText("a", ""))
	path := filepath.Join(f.dir, "a.md")
	f.check(os.WriteFile(path, []byte(taskText("a", "")+"Half a thought\n"), 0o666))
	f.check(f.claim("a"))
	f.check(f.WriteBack(t.Context()))

	f.wantCommitted("a.md", "status: in_progress")
	saved := string(must(os.ReadFile(path)))
	if !strings.Contains(saved, "Half a thought") || !strings.Contains(saved, "status: in_progress") {
		t.Errorf("the saved file is\n%s", saved)
	}
	if strings.Contains(f.git("show", "HEAD:a.md"), "Half a thought") {
		t.Error("the edit was swept into the commit")
	}
	if owed := must(f.Read().Outbox()); len(owed) > 0 {
		t.Errorf("the outbox still holds %+v", owed)
	}
}
