package git

import (
	"bufio"
	"errors"
	"testing"
	"time"
)

// landBeside lands editA while the person runs a script in the middle of its first planning.
func (f fixture) landBeside(script string) error {
	f.sh("put a.md 1 2 U")
	old, ran := f.tip(), false
	next, err := f.Build(old, []Commit{commitOf(editA())})
	check(f.t, err)
	return f.Land(f.t.Context(), "main", old, next, func(path string, base, board, person []byte) ([]byte, bool) {
		if !ran {
			ran = true
			f.sh(script)
		}
		return byLine(path, base, board, person)
	})
}

func TestGitIsFreeWhileALandingIsPrepared(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	check(t, f.landBeside("put b.md staged; git add b.md"))
	f.expect("git status --porcelain; git show :a.md :b.md; cat a.md", " M a.md,M  b.md,B,2,3,staged,B,2,U")
	f.sound()

	f = newRepo(t)
	if err := f.landBeside("put b.md mine; git commit -qm mine b.md"); !errors.Is(err, ErrMoved) {
		t.Errorf("beside a commit: got %v", err)
	}
	f.expect("git status --porcelain; git log -1 --format=%s; cat a.md", " M a.md,mine,1,2,U")
	f.sound()
}

func TestOnlyAYoungCommandIsGivenWayTo(t *testing.T) {
	t.Parallel()
	f, other := newRepo(t), newRepo(t)
	sees := func(f fixture, youth time.Duration) bool {
		l := newLookout(f.Dir)
		l.youth = youth
		return l.seesGit()
	}
	equal(t, "before the commit", sees(f, time.Hour), false)
	commit := f.shell(`GIT_EDITOR='echo editing; read -r line; echo mine >' git commit -q --allow-empty`)
	editor, errIn := commit.StdinPipe()
	out, errOut := commit.StdoutPipe()
	check(t, errors.Join(errIn, errOut, commit.Start()))
	defer func() { _, _ = editor.Close(), commit.Wait() }()
	_, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	equal(t, "while it is young", sees(f, time.Hour), true)
	equal(t, "once it is old", sees(f, 0), false)
	equal(t, "in another repository", sees(other, time.Hour), false)
	// It has left no mark, so its editor stops nothing.
	f.land(editA())
	f.expect("cat a.md", "B,2,3")
}

func TestAPowerCutAfterTheRefMovedIsCompleted(t *testing.T) {
	t.Parallel()
	const lost = "cp -p ../index .git/index; rm -r a.md old new; cp -Rp ../files/. ."
	for cut, want := range map[string]string{
		"touch -t 200101010000 .git/taskboard/intent": fullyLanded,
		// After a mere kill nothing was lost, so this is the person's doing.
		"true": "MM a.md,AM b.md,D  new/n.md,D  old/b.md,A  sub/c.md,1,S,3,a.md,b.md,sub,1,S,U",
	} {
		f := newRepo(t)
		f.sh(edits + "; git config status.renames false; cp -p .git/index ..; mkdir ../files; cp -Rp * ../files")
		f.killAt("land.ref-moved")
		f.sh(lost + "; " + cut)
		check(t, f.Recover(t.Context()))
		f.expect(everything, want)
		f.sound()
	}
}
