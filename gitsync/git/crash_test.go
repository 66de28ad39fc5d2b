package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const landIn = "GIT_TEST_LAND_IN"

const (
	edits       = "put a.md 1 S 3; git add a.md; put a.md 1 S U; put b.md U"
	everything  = "git status --porcelain; git show :a.md; ls; cat a.md"
	notLanded   = "MM a.md, M b.md,1,S,3,a.md,b.md,sub,1,S,U"
	fullyLanded = "MM a.md, M old/b.md,B,S,3,a.md,new,old,B,S,U"
)

func mixedChange() files {
	return files{"a.md": []byte(byBoard), "b.md": nil, "old/b.md": []byte("b\n"), "sub/c.md": nil, "new/n.md": []byte("n\n")}
}

func landAndDie(dir string) error {
	r, err := Open(dir)
	if err != nil {
		return err
	}
	return writeBack(context.Background(), r, mixedChange())
}

func (f fixture) killAt(step string) {
	f.t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), landIn+"="+f.Dir, "TASKBOARD_KILL_AT="+step)
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
		f.t.Fatalf("not killed at %s: %v\n%s", step, err, out)
	}
	// The gits that it started hold their locks a moment longer.
	if exists(f.Home(intentFile)) {
		f.awaitUnlocked(intentFile)
	}
}

func steps(t *testing.T) (names []string) {
	sources, err := filepath.Glob("*.go")
	check(t, err)
	for _, source := range sources {
		code, err := os.ReadFile(source)
		check(t, err)
		for _, match := range regexp.MustCompile(`proc\.Step\("(.+)"\)`).FindAllSubmatch(code, -1) {
			names = append(names, string(match[1]))
		}
	}
	if len(names) == 0 {
		t.Fatal("found no steps")
	}
	return names
}

func TestKillAtEveryStep(t *testing.T) {
	t.Parallel()
	for _, step := range steps(t) {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			f := newRepo(t)
			f.sh(edits)
			before := f.tip()
			f.killAt(step)
			f.sh("mv ../repo ../moved")
			f = open(t, filepath.Join(f.Dir, "../moved"))
			check(t, f.Recover(t.Context()))
			f.sound()
			if f.tip() == before {
				f.expect(everything, notLanded)
				f.land(mixedChange())
			}
			f.expect(everything, fullyLanded)
			f.expect("cat old/b.md; git rev-list --count HEAD", "U,2")
		})
	}
}

func TestKillDuringRecovery(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	f.sh(edits)
	for _, step := range []string{"land.index-replaced", "land.file-written", "land.files-written"} {
		f.killAt(step)
	}
	check(t, f.Recover(t.Context()))
	f.expect(everything, notLanded)
	f.sound()
}

func TestRecoveryAfterAPersonCarriedOn(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	f.sh(edits)
	f.killAt("land.index-replaced")
	f.sh("rm .git/index.lock; git commit -qm mine new; put a.md later; touch .git/index.lock")
	if err := writeBack(t.Context(), f.Repo, editA()); !errors.Is(err, ErrBusy) {
		t.Fatalf("with someone else's lock: got %v", err)
	}
	f.sh("rm .git/index.lock")
	check(t, f.Recover(t.Context()))
	f.expect(everything, "MM a.md, M b.md,1,S,3,a.md,b.md,new,sub,later")
	f.sound()
}

// A landing that is killed while it prepares leaves no lock, so the person's git goes on at once.
func TestRecoveryTakesBackNothingThatWasNeverBegun(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	f.killAt("land.plan-written")
	f.sh("git rm -q sub/c.md")
	check(t, f.Recover(t.Context()))
	f.expect("git status --porcelain; ls", "D  sub/c.md,a.md,b.md")
	f.sound()
}

func TestRecoveryRemovesOnlyItsOwnRefLocks(t *testing.T) {
	t.Parallel()
	for _, ours := range []bool{true, false} {
		f := newRepo(t)
		holds := f.tip()
		next, err := f.Build(holds, []Commit{commitOf(editA())})
		check(t, err)
		in, err := f.newIntent(landing{"main", holds, next})
		check(t, err)
		check(t, in.file.Close())
		if ours {
			holds = next
		}
		f.sh(fmt.Sprintf("put .git/refs/heads/main.lock %s; touch -r .git/refs/heads/main.lock .git/HEAD.lock", holds))
		check(t, f.Recover(t.Context()))
		equal(t, "main.lock stays", exists(f.refLock("main")), !ours)
		equal(t, "HEAD.lock stays", exists(filepath.Join(f.GitDir, "HEAD.lock")), !ours)
	}
}

func TestLockExcludes(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	unlock, err := f.Lock(t.Context())
	check(t, err)
	in, err := f.newIntent(landing{})
	check(t, err)
	check(t, f.Recover(t.Context()))
	equal(t, "a live landing keeps its intent", exists(in.file.Name()), true)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Lock(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("second lock: got %v", err)
	}
	check(t, in.file.Close())
	unlock()
	f.land(editA())
	f.sound()
}
