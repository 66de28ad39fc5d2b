package gitsync

import (
	"slices"
	"strings"
	"testing"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// oldBoard has format 1, and two tasks with a `verify` of their own. For the test, format 2 has brought that key.
func oldBoard(t *testing.T) fixture {
	fields := taskfile.Fields()
	verify := &fields[slices.IndexFunc(fields, func(f taskfile.Field) bool { return f.Key == "verify" })]
	verify.Format2 = true
	t.Cleanup(func() { verify.Format2 = false })
	f := newFixture(t, "format: 1\n")
	f.commit("a.md", taskText("a", "verify: by eye # mine\n"))
	f.commit("b.md", taskText("b", "Verify: twice\n"))
	return f
}

func TestTheFirstUseOfANewKeyRaisesTheFormatAndWakesNoOwnKey(t *testing.T) {
	f := oldBoard(t)
	f.check(f.claim("a"))
	f.check(f.WriteBack(t.Context()))
	f.wantCommitted(config.PolicyFile, "format: 1")
	if a := f.task("a"); a.Verify != "" || a.Fault != "" {
		t.Fatalf("an own key gave %+v", a)
	}

	f.check(f.Write(t.Context(), func(tx *Tx) error {
		a := must(tx.Find("a"))
		spec := a.Spec
		spec.Verify = "lint"
		_, err := tx.Update(a, spec, task.System())
		return err
	}))
	f.check(f.WriteBack(t.Context()))
	if got := f.git("show", "--name-only", "--format="); got != ".taskboard.yaml\na.md\nb.md\n" {
		t.Errorf("the commit holds\n%s", got)
	}
	f.wantCommitted(config.PolicyFile, "format: 2")
	f.wantCommitted("a.md", "\nown_verify: by eye # mine\n")
	f.wantCommitted("b.md", "\nown_Verify: twice\n")
	if a, b := f.task("a").Verify, f.task("b").Verify; a != "lint" || b != "" {
		t.Errorf("a is verified by %q, and b by %q", a, b)
	}
}

func TestARewindRaisesTheFormat(t *testing.T) {
	f := oldBoard(t)
	f.check(f.Write(t.Context(), func(tx *Tx) error {
		return tx.Enqueue(store.Entry{Task: "a", Actor: task.System(), Patch: taskfile.Patch{Marks: task.Marks{Status: task.Todo, Rewinds: 1}}})
	}))
	f.check(f.WriteBack(t.Context()))
	f.wantCommitted(config.PolicyFile, "format: 2")
	f.wantCommitted("a.md", "\nown_verify: by eye")
}

func TestANewUseTypedUnderFormat1IsRefused(t *testing.T) {
	f := oldBoard(t)
	for _, c := range []struct{ path, text, want string }{
		{"a.md", taskText("a", "verify: by ear\npriority: 4\n"), ""},
		{"c.md", taskText("c", "verify: lint\n"), "c.md:5: the key `verify` needs a newer format"},
		{"c.md", taskText("c", "priority: high\n"), "c.md:5: `priority: high` needs a newer format"},
		{"c.md", taskText("c", "board: {status: todo, floor_rewinds: 1}\n"), "write `format: 2` in .taskboard.yaml"},
		{config.PolicyFile, "limits:\n  restarts: 2\n", ".taskboard.yaml:2: the limit `restarts` needs a newer format"},
		{config.PolicyFile, "format: 2\n", "b.md:5: the key `verify` had no effect"},
	} {
		var got string
		for _, p := range must(f.CheckFiles(t.Context(), map[string][]byte{c.path: []byte(c.text)})).Problems.Faults() {
			got += p.String() + "\n"
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q gave %q, want %q", c.text, got, c.want)
		}
	}
}
