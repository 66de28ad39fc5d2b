package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain shuts out the user's git settings. With landIn set, this binary is a
// process for the crash tests to kill.
func TestMain(m *testing.M) {
	if dir := os.Getenv(landIn); dir != "" {
		if err := landAndDie(dir); err != nil {
			fmt.Println(err)
		}
		return
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

// The committed text of every file, and the same with one line changed by the
// board (B), staged (S) or unstaged (U).
const (
	plain   = "1\n2\n3\n"
	byBoard = "B\n2\n3\n"
)

// byLine is a Beneath for texts with equally many lines.
func byLine(_ string, base, board, person []byte) ([]byte, bool) {
	split := func(text []byte) [][]byte { return bytes.Split(text, []byte("\n")) }
	was, ours, theirs := split(base), split(board), split(person)
	if len(was) != len(ours) || len(was) != len(theirs) {
		return nil, false
	}
	for i := range was {
		if bytes.Equal(theirs[i], was[i]) {
			theirs[i] = ours[i]
		} else if !bytes.Equal(ours[i], was[i]) {
			return nil, false
		}
	}
	return bytes.Join(theirs, []byte("\n")), true
}

type files = map[string][]byte

func editA() files { return files{"a.md": []byte(byBoard)} }

type fixture struct {
	*Repo
	t testing.TB
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func open(t testing.TB, dir string) fixture {
	t.Helper()
	r, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	return fixture{r, t}
}

func emptyRepo(t testing.TB) fixture {
	t.Helper()
	r, err := Init(t.Context(), filepath.Join(t.TempDir(), "repo"), "main")
	check(t, err)
	return open(t, r.Dir)
}

// newRepo has one commit, with a.md, b.md and sub/c.md.
func newRepo(t testing.TB) fixture {
	t.Helper()
	f := emptyRepo(t)
	f.sh(`mkdir sub; put a.md 1 2 3; put b.md b; put sub/c.md c; git add .; git commit -qm first`)
	return f
}

// shell runs as the person. `put FILE LINE...` writes a file.
func (f fixture) shell(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", `put() { f=$1; shift; printf '%s\n' "$@" >"$f"; }; `+script)
	cmd.Dir = f.Dir
	cmd.Env = append(cmd.Environ(), "GIT_AUTHOR_NAME=person", "GIT_AUTHOR_EMAIL=person@example.com",
		"GIT_COMMITTER_NAME=person", "GIT_COMMITTER_EMAIL=person@example.com", "GIT_EDITOR=true")
	return cmd
}

func (f fixture) sh(script string) string {
	f.t.Helper()
	cmd := f.shell(script)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

// expect compares a script's output, with its lines joined by commas.
func (f fixture) expect(script, want string) {
	f.t.Helper()
	equal(f.t, script, strings.ReplaceAll(strings.TrimSuffix(f.sh(script), "\n"), "\n", ","), want)
}

func (f fixture) tip() Hash {
	f.t.Helper()
	tip, err := f.Tip("main")
	check(f.t, err)
	return tip
}

func commitOf(change files) Commit {
	return Commit{Author: Person{"agent", "agent@example.com"}, At: time.Unix(1_800_000_000, 0).UTC(), Message: "board", Files: change}
}

func writeBack(ctx context.Context, r *Repo, change files) error {
	unlock, err := r.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	old, err := r.Tip("main")
	if err != nil {
		return err
	}
	next, err := r.Build(old, []Commit{commitOf(change)})
	if err != nil {
		return err
	}
	return r.Land(ctx, "main", old, next, byLine)
}

func (f fixture) land(change files) {
	f.t.Helper()
	check(f.t, writeBack(f.t.Context(), f.Repo, change))
}

// awaitUnlocked waits for the processes that hold an flock on one of the board's files.
func (f fixture) awaitUnlocked(name string) {
	f.t.Helper()
	file, err := os.Open(f.Home(name))
	check(f.t, err)
	check(f.t, errors.Join(flock(file, syscall.LOCK_EX), flock(file, syscall.LOCK_UN), file.Close()))
}

// sound fails if the repository is damaged or a landing has left anything behind.
func (f fixture) sound() {
	f.t.Helper()
	f.sh("git fsck --strict --no-dangling")
	for _, top := range []string{f.Dir, f.CommonDir} {
		check(f.t, filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			name := filepath.Base(path)
			if strings.HasSuffix(name, ".lock") && name != lockFile || name == intentFile || strings.HasPrefix(name, tempName) || name == "taskboard-index" {
				f.t.Errorf("%s was left behind", path)
			}
			return err
		}))
	}
}
