package repo_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/repo"
)

func TestAnotherBranchsCommitsAreNotTheAgentsWork(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	sh := func(dir, script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", `add() { echo $1 > $1; git add $1; git commit -qm $1; }; `+script)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return strings.Join(strings.Fields(string(out)), " ")
	}
	dir := t.TempDir()
	sh(dir, "git init -qb main; git config user.name pat; git config user.email pat@example.com; add start; git switch -qc private; add theirs; git switch -q main")
	r, err := repo.Add(t.Context(), repo.Options{Name: "shop", Dir: dir, Clone: "one"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ id, script, want string }{
		{"switch", "add a; git switch -q private; echo b > b", "a b start"},
		{"only-switch", "git switch -q private", "start"},
		{"branch-off", "git switch -q --detach private; add a; git switch -qc mine; add b", "a b start"},
		{"rebase", "add a; git rebase -q private; add b", "a b start"},
		{"own-branch", "add a; git switch -qc feature; add b; git switch -q --detach", "a b start"},
		{"own-rebase", "add a; add b; git rebase -qf HEAD~1", "a b start"},
		{"merge", "add a; git switch -q private; git switch -q -; git merge -q --no-edit private", "a start theirs"},
	} {
		tree, err := r.Prepare(t.Context(), c.id)
		if err != nil {
			t.Fatal(err)
		}
		sh(tree.Dir, c.script)
		for range 2 {
			work, err := r.Commit(t.Context(), c.id, git.Person{Name: "coder", Email: "coder@localhost"}, "Leftovers")
			if err != nil {
				t.Fatal(c.id, err)
			}
			if files, listed := sh(dir, "git ls-tree --name-only "+work), sh(tree.Dir, "ls; git status -s"); files != c.want || listed != c.want {
				t.Errorf("%s: the work has %q and its tree %q, not %q", c.id, files, listed, c.want)
			}
		}
	}
}
