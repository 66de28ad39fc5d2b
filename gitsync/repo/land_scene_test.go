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

// scene is a person's checkout of main, and a board's view of it.
type scene struct {
	*repo.Repo
	t    *testing.T
	root string
}

// edits gives files their text. An empty one deletes.
type edits map[string]string

func newScene(t *testing.T) scene {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := scene{t: t, root: root}
	t.Setenv("XDG_STATE_HOME", filepath.Join(root, "state"))
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(root, "gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	s.write(root, edits{"gitconfig": "[user]\nname = Pat\nemail = pat@example.com\n[init]\ndefaultBranch = main\n"})
	s.git(root, "init", "-q", "shop")
	s.commit(filepath.Join(root, "shop"), edits{"a": "1\n2\n3\n4\n5\n", "b": "b\n", "d/c": "c\n", ".gitignore": ".env\nbuilt\n"})
	return s.opened(repo.Options{Dir: filepath.Join(root, "shop")})
}

func (s scene) opened(o repo.Options) scene {
	o.Name, o.Target, o.Clone = "shop", "main", "clone"
	r, err := repo.Open(s.t.Context(), o)
	s.ok(err)
	s.Repo = r
	return s
}

func (s scene) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s scene) want(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s is %q, want %q", what, got, want)
	}
}

func (s scene) git(dir string, args ...string) string {
	s.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimRight(string(out), "\n")
}

func (s scene) write(dir string, files edits) {
	for name, text := range files {
		if text == "" {
			s.ok(os.RemoveAll(filepath.Join(dir, name)))
			_ = os.Remove(filepath.Dir(filepath.Join(dir, name)))
		}
	}
	for name, text := range files {
		if text != "" {
			s.ok(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
			s.ok(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o777))
		}
	}
}

func (s scene) read(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func (s scene) commit(dir string, files edits) string {
	s.write(dir, files)
	s.git(dir, "add", "-A", "--force")
	s.git(dir, "commit", "-qm", "Edit")
	return s.git(dir, "rev-parse", "HEAD")
}

func (s scene) tip() string {
	s.t.Helper()
	tip, err := s.Latest(s.t.Context())
	s.ok(err)
	return tip
}

// work commits in a task's tree.
func (s scene) work(id string, files edits) string {
	tree, err := s.Prepare(s.t.Context(), id, s.tip())
	s.ok(err)
	return s.commit(tree.Dir, files)
}

func (s scene) merge(id, work string) repo.Merged {
	s.t.Helper()
	m, err := s.Merge(s.t.Context(), id, s.tip(), work)
	s.ok(err)
	return m
}

func messageOf(id string) repo.Message {
	return repo.Message{Author: git.Person{Name: "coder", Email: "coder@agents"}, Title: "Do it", Result: "Done.", Task: id, Run: "r1"}
}

// ready gives the commit that would land a new task's work.
func (s scene) ready(id string, files edits) (m repo.Merged, commit string) {
	s.t.Helper()
	m = s.merge(id, s.work(id, files))
	commit, err := s.Squash(s.t.Context(), m, messageOf(id))
	s.ok(err)
	return m, commit
}

// state is all that the person can see of their checkout.
func (s scene) state() string {
	return s.git(s.Dir, "status", "--porcelain=v2", "--branch", "--ignored", "-uall") + s.git(s.Dir, "diff")
}
