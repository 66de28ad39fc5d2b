package repo_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/repo"
)

func TestTheCheckoutFollowsAroundThePersonsWork(t *testing.T) {
	s := newScene(t)
	s.git(s.Dir, "config", "merge.autoStash", "true")
	s.write(s.Dir, edits{".gitignore": ".env\nbuilt\nstaged\n"})
	s.git(s.Dir, "add", ".gitignore")
	s.write(s.Dir, edits{".env": "mine\n", "notes": "mine\n", ".gitignore": ".env\n"})
	before := s.git(s.Dir, "status", "--porcelain", "--ignored")
	m, commit := s.ready("t1", edits{"a": "changed\n", "b": "", "b/now": "a folder\n", "d/c": "", "d": "a file\n"})
	s.ok(s.Land(t.Context(), m.Tip, commit))
	s.want("the tip", s.tip(), commit)
	s.want("the status", s.git(s.Dir, "status", "--porcelain", "--ignored"), before)
	s.want("the files", s.read(s.Dir, "a")+s.read(s.Dir, "b/now")+s.read(s.Dir, "d"), "changed\na folder\na file\n")
}

func TestALandingWaitsForWhatIsInItsWay(t *testing.T) {
	for name, c := range map[string]struct {
		agent, person edits
		then          []string
	}{
		"an edit elsewhere in the file": {edits{"a": "x\n2\n3\n4\n5\n"}, edits{"a": "1\n2\n3\n4\nmine\n"}, nil},
		"a staged edit":                 {edits{"b": "x\n"}, edits{"b": "mine\n"}, []string{"add", "b"}},
		"a staged move":                 {edits{"b": "x\n"}, nil, []string{"mv", "b", "moved"}},
		"a deletion":                    {edits{"b": "x\n"}, edits{"b": ""}, nil},
		"an edit of a deleted file":     {edits{"b": ""}, edits{"b": "mine\n"}, nil},
		"a hidden edit":                 {edits{"b": "x\n"}, edits{"b": "mine\n"}, []string{"update-index", "--skip-worktree", "b"}},
		"an untracked file":             {edits{"new": "x\n"}, edits{"new": "mine\n"}, nil},
		"an ignored file":               {edits{".env": "x\n"}, edits{".env": "mine\n"}, nil},
		"an ignored folder":             {edits{"built": "x\n"}, edits{"built/out": "mine\n"}, nil},
		"a file for a folder":           {edits{"built/out": "x\n"}, edits{"built": "mine\n"}, nil},
		"a file in a replaced folder":   {edits{"d/c": "", "d": "x\n"}, edits{"d/.env": "mine\n"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			c.agent["also"] = "x\n"
			m, commit := s.ready("t1", c.agent)
			s.write(s.Dir, c.person)
			if c.then != nil {
				s.git(s.Dir, c.then...)
			}
			before := s.state()
			err := s.Land(t.Context(), m.Tip, commit)
			if way, found := errors.AsType[git.InTheWay](err); !found || len(way.Paths) != 1 {
				t.Fatalf("got %v", err)
			}
			s.want("the checkout", s.state(), before)
			for name, text := range c.person {
				s.want(name, s.read(s.Dir, name), text)
			}
			s.git(s.Dir, "read-tree", "--empty")
			s.git(s.Dir, "reset", "-q", "--hard")
			s.git(s.Dir, "clean", "-qfdx")
			s.ok(s.Land(t.Context(), m.Tip, commit))
			s.want("the status", s.git(s.Dir, "status", "--porcelain"), "")
		})
	}
}

func TestALandingWaitsForAMergeARebaseAndACommit(t *testing.T) {
	s := newScene(t)
	s.work("side", edits{"side": "x\n"})
	m, commit := s.ready("t1", edits{"b": "x\n"})
	waits := func(why string) {
		t.Helper()
		if err := s.Land(t.Context(), m.Tip, commit); !errors.Is(err, git.ErrBusy) || !strings.Contains(err.Error(), why) {
			t.Fatalf("during a %s: %v", why, err)
		}
	}
	s.git(s.Dir, "merge", "-q", "--no-ff", "--no-commit", "taskboard/side")
	waits("merge")
	s.git(s.Dir, "merge", "--abort")
	s.git(s.Dir, "-c", "sequence.editor=echo break >", "rebase", "-qi", "HEAD")
	waits("rebase")
	s.git(s.Dir, "rebase", "--abort")

	person := exec.Command("git", "-C", s.Dir, "commit", "-q", "--allow-empty")
	person.Env = append(os.Environ(), "GIT_EDITOR=echo open; read line; echo Mine >")
	keys, err := person.StdinPipe()
	s.ok(err)
	screen, err := person.StdoutPipe()
	s.ok(err)
	s.ok(person.Start())
	_, err = screen.Read(make([]byte, 1))
	s.ok(err)
	waits("commit")
	s.ok(errors.Join(keys.Close(), person.Wait()))
}

// TestLandingInAProcessOfItsOwn is what TestAKilledLanding kills.
func TestLandingInAProcessOfItsOwn(t *testing.T) {
	args := strings.Split(os.Getenv("TASKBOARD_TEST_LANDING"), "\n")
	if len(args) != 3 {
		t.Skip("only another test starts this")
	}
	s := scene{t: t}.opened(repo.Options{Dir: args[0]})
	s.ok(s.Land(t.Context(), args[1], args[2]))
}

func TestAKilledLanding(t *testing.T) {
	for step := range strings.FieldsSeq("intent-written index-locked ref-locked plan-written file-prepared file-written files-written index-replaced ref-moved index-unlocked") {
		t.Run(step, func(t *testing.T) {
			s := newScene(t)
			m, commit := s.ready("t1", edits{"a": "x\n", "b": "", "new": "x\n"})
			s.write(s.Dir, edits{"d/c": "mine\n"})
			child := exec.Command(os.Args[0], "-test.run=^TestLandingInAProcessOfItsOwn$")
			child.Env = append(os.Environ(), "TASKBOARD_KILL_AT=land."+step, "TASKBOARD_TEST_LANDING="+s.Dir+"\n"+m.Tip+"\n"+commit)
			if err := child.Run(); err == nil || child.ProcessState.Exited() {
				t.Fatalf("it was not killed: %v", err)
			}
			found, err := s.Landed(t.Context(), s.tip(), m.Work, "t1", "r1")
			s.ok(err)
			s.want("the status", s.git(s.Dir, "status", "--porcelain"), " M d/c")
			if found == "" {
				s.ok(s.Land(t.Context(), m.Tip, commit))
			}
			s.git(s.Dir, "commit", "-qam", "Mine")
			s.want("the person's next commit", s.git(s.Dir, "diff", "--name-only", commit, "main"), "d/c")
		})
	}
}

func TestRacingCommitsNeverRevertALanding(t *testing.T) {
	s := newScene(t)
	// A slow monitor widens the gap in which `git commit` has read the index and not yet locked it.
	s.write(s.root, edits{"monitor": "#!/bin/sh\nsleep 0.03; exit 1\n"})
	stop, commits := make(chan struct{}), make(chan int)
	go func() {
		made := 0
		for n := 0; ; n++ {
			select {
			case <-stop:
				commits <- made
				return
			default:
			}
			script := fmt.Sprintf("echo %d >b; git add b; sleep 0.%02d; git -c core.fsmonitor=%s commit -qm Mine", n, 5+n%9*3, filepath.Join(s.root, "monitor"))
			person := exec.Command("sh", "-c", script)
			person.Dir = s.Dir
			if person.Run() == nil {
				made++
			}
		}
	}()
	made := -1
	finish := func() {
		if made < 0 {
			close(stop)
			made = <-commits
		}
	}
	defer finish()
	const landings = 6
	for n := range landings {
		id := fmt.Sprint("t", n)
		work := s.work(id, edits{id: "x\n"})
		for try := 0; ; try++ {
			if try == 20 { // on a busy machine the person never leaves a gap
				finish()
			}
			m := s.merge(id, work)
			commit, err := s.Squash(t.Context(), m, messageOf(id))
			s.ok(err)
			err = s.Land(t.Context(), m.Tip, commit)
			if !errors.Is(err, repo.ErrMoved) && !errors.Is(err, git.ErrBusy) {
				s.ok(err)
				break
			}
		}
	}
	finish()
	s.want("the number of commits", s.git(s.Dir, "rev-list", "--count", "main"), fmt.Sprint(1+landings+made))
	s.want("what was deleted", s.git(s.Dir, "log", "--diff-filter=D", "--name-only", "--format=", "main"), "")
	s.want("the status", s.git(s.Dir, "status", "--porcelain", "--", ":!b"), "")
}
