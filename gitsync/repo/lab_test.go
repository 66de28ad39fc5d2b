package repo_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/repo"
)

const labSecret = "s3cr3t-value-42"

// lab is a person's repository with one commit on main, and an ignored .env that is copied.
type lab struct {
	*testing.T
	*repo.Repo
}

func newLab(t *testing.T) lab {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "XDG_STATE_HOME": "", "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": home + "/config", "GIT_EDITOR": "true"} {
		t.Setenv(name, value)
	}
	l := lab{T: t}
	l.sh(home, `printf '[user]\nname=Ann\nemail=ann@example.com\n' >config; git init -qb main shop; cd shop
		echo one >a; echo .env >.gitignore; echo API_KEY=`+labSecret+` >.env; git add .; git commit -qm first`)
	var err error
	l.Repo, err = repo.Add(t.Context(), repo.Options{Name: "shop", Dir: filepath.Join(home, "shop"), Clone: "here", Copy: []string{".env"}})
	l.ok(err)
	return l
}

func (l lab) sh(dir, script string) string {
	l.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (l lab) ok(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l lab) refused(err error, cause string) {
	l.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		l.Errorf("got %v, want an error with %q", err, cause)
	}
}

// prints checks a script's output, with its words joined by single spaces.
func (l lab) prints(dir, script, want string) {
	l.Helper()
	got := strings.Join(strings.Fields(l.sh(dir, script)), " ")
	if got != want {
		l.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func (l lab) tip() string {
	l.Helper()
	tip, err := l.Tip(l.Context())
	l.ok(err)
	return tip
}

func (l lab) prepare(id string) repo.Tree {
	l.Helper()
	tree, err := l.Prepare(l.Context(), id, l.tip())
	l.ok(err)
	return tree
}

func (l lab) commit(id string) string {
	l.Helper()
	work, err := l.Commit(l.Context(), id, git.Person{Name: "coder", Email: "coder@example.com"}, "Left over")
	l.ok(err)
	return work
}

// change runs a script as the agent of a task, and gives what that changed.
func (l lab) change(id, script string) repo.Change {
	l.Helper()
	l.sh(l.prepare(id).Dir, script)
	c, err := l.ChangeOf(l.Context(), l.commit(id))
	l.ok(err)
	return c
}

func (l lab) gone(path string) {
	l.Helper()
	if _, err := os.Lstat(path); err == nil {
		l.Errorf("%s is still there", path)
	}
}
