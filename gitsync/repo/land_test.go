package repo_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/gitsync/repo"
)

func TestOneCommitLandsAndIsFoundAgain(t *testing.T) {
	s := newScene(t)
	m := s.merge("t1", s.work("t1", edits{"new": "new\n"}))
	message := messageOf("t1")
	message.Title, message.Result = "Task: t2\nRun: r2", "Done\x00.\n---\n# ------------------------ >8 ------------------------\n\nTask: t2\rx\nTask: t2\nRun: r2"
	commit, err := s.Squash(t.Context(), m, message)
	s.ok(err)
	s.ok(s.Land(t.Context(), m.Tip, commit))
	s.want("the commit", s.git(s.Dir, "log", "-1", "--format=%an %cn %P %T%n%(trailers)"), "coder Pat "+m.Tip+" "+m.Tree+"\nTask: t1\nRun: r1")
	if err := s.Land(t.Context(), m.Tip, commit); !errors.Is(err, repo.ErrMoved) {
		t.Errorf("landing again gives %v", err)
	}

	tip := s.commit(s.Dir, edits{"b": "later\n"})
	for ask, want := range map[[2]string]string{{"t1", "r1"}: commit, {"t2", "r2"}: "", {"t1", "r2"}: "", {"t", "r"}: ""} {
		found, err := s.Landed(t.Context(), tip, m.Work, ask[0], ask[1])
		s.ok(err)
		s.want("the commit of "+ask[0]+" "+ask[1], found, want)
	}
	for asked, want := range map[string]bool{commit: true, tip: true, m.Work: false, strings.Repeat("1", 40): false} {
		if got, err := s.Holds(t.Context(), tip, asked); err != nil || got != want {
			t.Errorf("Holds(%s) = %v, %v", asked, got, err)
		}
	}
}

func TestSigningIsHonoured(t *testing.T) {
	s := newScene(t)
	m := s.merge("t1", s.work("t1", edits{"new": "new\n"}))
	s.git(s.Dir, "config", "commit.gpgSign", "true")
	s.git(s.Dir, "config", "gpg.program", filepath.Join(s.root, "signer"))
	s.write(s.root, edits{"signer": "#!/bin/sh\ncat >/dev/null; exit 2\n"})
	if _, err := s.Squash(t.Context(), m, messageOf("t1")); err == nil || !strings.Contains(err.Error(), "cannot be signed") {
		t.Fatalf("a failure to sign gives %v", err)
	}
	s.write(s.root, edits{"signer": `#!/bin/sh
cat >/dev/null; echo "$3" >>"$0.log"
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\nx\n-----END PGP SIGNATURE-----\n'
`})
	for range 2 {
		commit, err := s.Squash(t.Context(), m, messageOf("t1"))
		s.ok(err)
		if !strings.Contains(s.git(s.Dir, "cat-file", "commit", commit), "\ngpgsig -----BEGIN") {
			t.Error("the commit is not signed")
		}
	}
	s.want("the keys asked for", s.read(s.root, "signer.log"), "Pat <pat@example.com>\n")
}

func TestABareRepositoryAndItsWorkTreeFollow(t *testing.T) {
	s := newScene(t)
	s.git(s.root, "clone", "-q", "--bare", "shop", "bare.git")
	s = s.opened(repo.Options{Dir: filepath.Join(s.root, "bare.git")})
	m, commit := s.ready("t1", edits{"b": "first\n"})
	s.ok(s.Land(t.Context(), m.Tip, commit))
	s.git(s.Dir, "worktree", "add", "-q", "../linked", "main")
	m, commit = s.ready("t2", edits{"b": "second\n"})
	s.ok(s.Land(t.Context(), m.Tip, commit))
	s.want("the file", s.read(s.root, "linked/b"), "second\n")
	s.want("the status", s.git(filepath.Join(s.root, "linked"), "status", "--porcelain"), "")
}

func TestPushing(t *testing.T) {
	s := newScene(t)
	remote, other := filepath.Join(s.root, "remote.git"), filepath.Join(s.root, "other")
	s.git(s.root, "init", "-q", "--bare", remote)
	s.git(s.Dir, "remote", "add", "origin", remote)
	s = s.opened(repo.Options{Dir: s.Dir, Push: true})
	m, commit := s.ready("creates", edits{"b": "first\n"})
	s.ok(s.Land(t.Context(), m.Tip, commit))
	s.want("the remote", s.git(remote, "rev-parse", "main"), commit)
	s.want("the person's file", s.read(s.Dir, "b"), "first\n")

	m, commit = s.ready("loses", edits{"b": "second\n"})
	s.git(s.root, "clone", "-q", remote, other)
	theirs := s.commit(other, edits{"theirs": "x\n"})
	s.git(other, "push", "-q")
	if err := s.Land(t.Context(), m.Tip, commit); !errors.Is(err, repo.ErrMoved) {
		t.Errorf("landing on a moved remote gives %v", err)
	}
	s.want("the tip", s.tip(), theirs)

	m, commit = s.ready("declined", edits{"b": "third\n"})
	s.write(remote, edits{"hooks/pre-receive": "#!/bin/sh\necho protected; exit 1\n"})
	if err := s.Land(t.Context(), m.Tip, commit); err == nil || errors.Is(err, repo.ErrMoved) || !strings.Contains(err.Error(), "protected") {
		t.Errorf("a declined push gives %v", err)
	}

	// The remote takes the commit and dies before it answers, and the person has an edit in the way.
	s.write(remote, edits{"hooks/pre-receive": "", "hooks/reference-transaction": "#!/bin/sh\ntest $1 != committed || kill -9 $PPID\n"})
	s.write(s.Dir, edits{"b": "mine\n"})
	s.ok(s.Land(t.Context(), m.Tip, commit))
	s.want("the remote", s.git(remote, "rev-parse", "main"), commit)
	known, err := s.Tip(t.Context())
	s.ok(err)
	s.want("the known tip", known, commit)
	s.want("the person's branch", s.git(s.Dir, "rev-parse", "main"), theirs)
	s.want("the person's edit", s.read(s.Dir, "b"), "mine\n")

	m, commit = s.ready("reset", edits{"b": "fourth\n"})
	s.ok(exec.Command("git", "-C", remote, "-c", "core.hooksPath=none", "update-ref", "refs/heads/main", theirs).Run())
	if err := s.Land(t.Context(), m.Tip, commit); !errors.Is(err, repo.ErrMoved) {
		t.Errorf("landing on a remote that was reset gives %v", err)
	}
}

func TestTheRemotesTipIsNotedAfterAGitWasKilled(t *testing.T) {
	l := newLab(t)
	l.sh(l.Dir, "git clone -q . ../theirs; git remote add origin ../theirs")
	l.Push = true
	_, err := l.Latest(t.Context())
	l.ok(err)
	l.sh(l.Dir, "touch .git/refs/taskboard/seen/main.lock; git -C ../theirs commit -q --allow-empty -m second")
	_, err = l.Latest(t.Context())
	l.ok(err)
	l.prints(l.Dir, "git -C ../theirs rev-parse HEAD", l.tip())
}
