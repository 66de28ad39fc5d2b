package migrate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"taskboard/store/task"
)

func notes(t *testing.T, f files) (string, Plan) {
	t.Helper()
	dir := f.write(t, filepath.Join(t.TempDir(), "coordination"))
	plan, err := readNotes(dir, options{})
	must(t, err)
	sound(t, plan)
	return dir, plan
}

func TestNotesBecomeTasksForAPerson(t *testing.T) {
	const text = "# Handover\n\n# Task: Prune the pear tree\n\n## Comments\n\n---\nstatus: done"
	_, plan := notes(t, files{
		"task_a.md":          text + "\n",
		"task_b.md":          "---\n# Task: nor this\nby: ada\n---\n```sh\n# Task: not this\n```\n## Water the beds ##\n",
		"task_c.md":          "",
		"task_c1.md":         "Rake the leaves\n====\n\n# Later",
		"task_c2.md":         "---\n# Task: Mow\n---\n",
		"task_latin.md":      "# Caf\xe9",
		"task_d.md/inner.md": "x",
		"status_a.md":        "# Task: no", "task_e.json": "{}", "migrated/task_f.md": "# Task: no",
	})
	var titles []string
	for _, d := range plan.Drafts {
		titles = append(titles, d.Spec.Title)
		equal(t, "status", d.Status, task.Backlog)
		equal(t, "assignee", d.Spec.Assignee, task.Human)
	}
	equal(t, "titles", titles, []string{"Prune the pear tree", "Water the beds", "task_c", "Rake the leaves", "Mow"})
	equal(t, "body", plan.Drafts[0].Spec.Body, text)
	says(t, plan.Left, "task_d.md", "task_latin.md: it is not Unicode")
}

func TestNoFolderIsAnEmptyPlan(t *testing.T) {
	_, plan := notes(t, nil)
	equal(t, "plan", plan, Plan{})
}

func TestNoteIDsComeFromNameAndText(t *testing.T) {
	id := func(name, text string) task.ID {
		_, plan := notes(t, files{name: text})
		return plan.Drafts[0].ID
	}
	// The first hex digits of `printf 'task_a.md\0one' | sha256sum`.
	const want = task.ID("note-b3e63040")
	equal(t, "id", id("task_a.md", "one\n"), want)
	equal(t, "id on Windows", id("task_a.md", "\ufeffone\r\n"), want)
	if id("task_a.md", "two\n") == want || id("task_b.md", "one\n") == want {
		t.Error("another note has the same id")
	}
}

func TestAwkwardNotesAreStillTaken(t *testing.T) {
	_, plan := notes(t, files{
		"task_big.md":    strings.Repeat("é and more\n", 150_000),
		"task_merge.md":  "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n",
		"task_colour.md": "a\ufffd\x1b[31m",
	})
	equal(t, "drafts", len(plan.Drafts), 3)
	contains(t, titled(t, plan, "task_big").Spec.Body, "[Cut to fit.")
	contains(t, titled(t, plan, "task_merge").Spec.Body, "ours", "theirs")
	says(t, plan.Notes, "too large")
}

func TestBackupIsWholeAndOverwritesNothing(t *testing.T) {
	source := files{"task_a.md": "one\r\n", "state.json": "{}", "migrated/task_old.md": "old"}
	dir, _ := notes(t, source)
	must(t, os.Symlink("state.json", filepath.Join(dir, "link")))
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	for _, suffix := range []string{"", "-2"} {
		path, err := backUp(dir+"/", now)
		must(t, err)
		equal(t, "path", path, dir+".backup-20270105T090000Z"+suffix)
		equal(t, "copy", contents(t, path), source)
		link, err := os.Readlink(filepath.Join(path, "link"))
		must(t, err)
		equal(t, "link", link, "state.json")
	}
}

func TestRetireMovesOnceAndOverwritesNothing(t *testing.T) {
	dir, plan := notes(t, files{"task_a.md": "new", "migrated/task_a.md": "old"})
	moved := make([]string, 8)
	var group sync.WaitGroup
	for i := range moved {
		group.Go(func() {
			var err error
			moved[i], err = retire(dir, plan.Drafts[0])
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, "moves", strings.Join(moved, ""), filepath.Join(dir, "migrated", "task_a-2.md"))
	equal(t, "folder", contents(t, dir), files{"migrated/task_a.md": "old", "migrated/task_a-2.md": "new"})
}

func TestRetireLeavesAnEditedNote(t *testing.T) {
	dir, plan := notes(t, files{"task_a.md": "first"})
	edited := files{"task_a.md": "second"}
	to, err := retire(edited.write(t, dir), plan.Drafts[0])
	must(t, err)
	equal(t, "moved to", to, "")
	equal(t, "folder", contents(t, dir), edited)
}

func TestKillAtEveryStep(t *testing.T) {
	run := func(dir string) {
		plan, err := readNotes(dir, options{})
		must(t, err)
		_, err = backUp(dir, time.Now())
		must(t, err)
		for _, d := range plan.Drafts {
			_, err := retire(dir, d)
			must(t, err)
		}
	}
	if dir := os.Getenv("MIGRATE_TEST_DIR"); dir != "" {
		run(dir)
		return
	}
	for _, step := range []string{"copied", "backed-up", "retiring", "retired"} {
		source := files{"task_a.md": "a", "task_b.md": "b"}
		dir, _ := notes(t, source)
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKillAtEveryStep$")
		child.Env = append(os.Environ(), "MIGRATE_TEST_DIR="+dir, "TASKBOARD_KILL_AT=migrate."+step)
		if err := child.Run(); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatalf("at %s the child ended with %v", step, err)
		}
		run(dir)
		equal(t, step, contents(t, dir), files{"migrated/task_a.md": "a", "migrated/task_b.md": "b"})
		beside, err := filepath.Glob(filepath.Join(filepath.Dir(dir), "*.*"))
		must(t, err)
		contains(t, beside[0], "coordination.backup-")
		equal(t, step+": first backup", contents(t, beside[0]), source)
	}
}
