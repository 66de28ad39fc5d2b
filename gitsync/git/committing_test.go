package git

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestCommitHoldsLandingsBack(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	editor := f.shell("cat")
	stdin, err := editor.StdinPipe()
	check(t, err)
	check(t, editor.Start())
	check(t, f.BeginCommit(editor.Process.Pid))
	check(t, f.BeginCommit(os.Getpid()))
	check(t, f.EndCommit(os.Getpid()))
	if err := writeBack(t.Context(), f.Repo, editA()); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "commit is under way") {
		t.Errorf("got %v", err)
	}
	check(t, stdin.Close())
	if !await(t.Context(), time.Minute, func() bool { return f.Busy("main") == nil }) {
		t.Error("a zombie holds landings back")
	}
	check(t, editor.Wait())

	check(t, f.BeginCommit(os.Getpid()))
	check(t, os.Chtimes(f.Home(commitMark(os.Getpid())), time.Time{}, time.Now().Add(-commitLimit)))
	f.land(editA())
}

func TestIndexAheadOfHeadIsUnsettled(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	c := checkout{f.Dir, f.GitDir}
	f.land(editA())
	equal(t, "after a landing", f.unsettled(c), false)
	check(t, os.Chtimes(filepath.Join(f.GitDir, "logs/HEAD"), time.Time{}, time.Now().Add(-time.Hour)))
	equal(t, "just written", await(t.Context(), time.Minute, func() bool {
		check(t, os.Chtimes(c.index(), time.Time{}, time.Now()))
		return f.unsettled(c)
	}), true)
	check(t, os.Chtimes(c.index(), time.Time{}, time.Now().Add(-settleTime)))
	equal(t, "written a while ago", f.unsettled(c), false)
}

func (f fixture) restage() error {
	_, err := f.Restage(f.t.Context())
	return err
}

func TestRestage(t *testing.T) {
	t.Parallel()
	const stale = "cp .git/before .git/index"
	for name, c := range map[string]struct{ person, staged string }{
		"nothing":           {"", ""},
		"stale index":       {stale, ""},
		"stale, then added": {stale + "; put x S; git add x", "A\tx"},
		"old version":       {"git checkout -q HEAD~1 -- a.md b.md", "M\ta.md,A\tb.md"},
		"removed":           {"git rm -q 'n n.md'", "D\tn n.md"},
		"edited":            {"put a.md S; git add a.md", "M\ta.md"},
		"reset":             {"git reset -q HEAD~1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newRepo(t)
			f.sh("cp .git/index .git/before")
			f.land(files{"a.md": []byte(byBoard), "b.md": nil, "n n.md": {}})
			f.sh(c.person)
			check(t, f.restage())
			f.expect("git diff --cached --name-status --no-renames", c.staged)
		})
	}
}

func TestRestageLeavesADeletionThatALandingMet(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	f.land(files{"new.md": []byte("first\n")})
	f.sh("rm new.md")
	f.land(files{"new.md": []byte("second\n")})
	f.sh("git add -A")
	check(t, f.restage())
	f.expect("git diff --cached --name-status", "D\tnew.md")
}

func TestALandingOnAStaleIndex(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	f.sh("cp .git/index .git/before")
	f.land(files{"a.md": []byte(byBoard), "new.md": []byte("first\n")})
	f.sh("cp .git/before .git/index")
	f.land(files{"a.md": []byte("again\n"), "new.md": []byte("second\n")})
	check(t, f.restage())
	f.expect("git status --porcelain", "")
}

func TestStaged(t *testing.T) {
	f := emptyRepo(t)
	staged := func() string {
		changes, err := f.Staged(t.Context())
		check(t, err)
		return describe(changes)
	}
	f.sh("put a.md 1; put b.md 2; git add .")
	equal(t, "unborn", staged(), "+a.md +b.md")
	f.sh("git write-tree")
	equal(t, "unborn, by its tree", staged(), "+a.md +b.md")
	f.sh("git commit -qm first; git mv b.md c.md; put later 3; git add -N later; ln -s a.md link; git add link; put a.md U")
	equal(t, "staged", staged(), "-b.md +c.md +link@")
	f.sh("cp .git/index .git/next; GIT_INDEX_FILE=.git/next git add a.md")
	t.Setenv("GIT_INDEX_FILE", ".git/next")
	equal(t, "in a hook", staged(), "~a.md -b.md +c.md +link@")
	t.Setenv("GIT_INDEX_FILE", ".git/index")
	tree := f.sh("git rm -q --cached later; mkdir sub; put sub/d.md 4; git add sub; git write-tree")
	equal(t, "the tree", f.stagedTree().String(), strings.TrimSpace(tree))
	equal(t, "by its tree", staged(), "-b.md +c.md +link@ +sub/d.md")
	f.sh("git add a.md")
	equal(t, "after its tree", staged(), "~a.md -b.md +c.md +link@ +sub/d.md")
}

// TestRaceWithAPerson serves the person's hooks from this process, over a pipe and a FIFO.
func TestRaceWithAPerson(t *testing.T) {
	t.Parallel()
	const commits = 15
	f := newRepo(t)
	f.sh(`mkdir -p .git/hooks; mkfifo .git/go; put .git/hooks/pre-commit '#!/bin/sh' 'echo $PPID >&3; read ok <&4'; chmod +x .git/hooks/pre-commit`)
	person := f.shell(fmt.Sprintf(`exec 3>&1 4<>.git/go >/dev/null; for i in $(seq %d); do
		put p$i $i; until git add p$i; do :; done; until git commit -qm person; do :; done; done`, commits))
	hooks, err := person.StdoutPipe()
	check(t, err)
	check(t, person.Start())
	done := make(chan error, 1)
	go func() {
		var pid int
		var failed error
		for {
			if _, err := fmt.Fscan(hooks, &pid); errors.Is(err, io.EOF) {
				done <- errors.Join(failed, person.Wait())
				return
			}
			failed = errors.Join(failed, f.BeginCommit(pid), f.restage(), os.WriteFile(filepath.Join(f.GitDir, "go"), []byte("\n"), 0))
		}
	}()
	landed := 0
	for len(done) == 0 || landed == 0 {
		err := writeBack(t.Context(), f.Repo, files{"a.md": fmt.Append(nil, landed), fmt.Sprint("n", landed): {}})
		if err == nil {
			landed++
		} else if !errors.Is(err, ErrBusy) && !errors.Is(err, ErrMoved) {
			t.Error(err)
			break
		}
	}
	check(t, <-done)
	count := func(script string) int { return len(strings.Fields(f.sh(script))) }
	equal(t, "the person's commits", count("git rev-list --author=person HEAD"), commits+1)
	equal(t, "files in them", count("git log --author=person --format= --name-only"), commits+3)
	equal(t, "the board's commits", count("git rev-list --author=agent HEAD"), landed)
	f.expect("git status --porcelain; cat a.md", strconv.Itoa(landed-1))
	f.sound()
}
