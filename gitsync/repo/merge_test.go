package repo_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"taskboard/gitsync/repo"
)

func TestAConflictIsNamedAndResolvedInTheTasksTree(t *testing.T) {
	s := newScene(t)
	work := s.work("t1", edits{"a": "agent\n2\n3\n4\n5\n", "new": "new\n"})
	tip := s.commit(s.Dir, edits{"a": "person\n2\n3\n4\n5\n", "b": "later\n"})
	m := s.merge("t1", work)
	s.want("the conflicts", strings.Join(m.Conflicts, " "), "a")
	if _, err := s.Squash(t.Context(), m, messageOf("t1")); err == nil {
		t.Error("a conflict became a commit")
	}
	dir := s.TreeDir("t1")
	for range 2 {
		conflicts, err := s.MergeInto(t.Context(), "t1", tip)
		s.ok(err)
		s.want("what is to resolve", strings.Join(conflicts, " "), "a")
	}
	s.want("the target's file in the tree", s.read(dir, "b"), "later\n")
	s.want("the number of merges", s.git(dir, "rev-list", "--count", "--merges", "HEAD"), "1")

	s.git(dir, "mv", "a", "moved")
	s.want("the files with markers", strings.Join(s.merge("t1", s.commit(dir, nil)).Conflicts, " "), "moved")
	m = s.merge("t1", s.commit(dir, edits{"moved": "Heading\n=======\n> quoted\n>>> prompt\n"}))
	if len(m.Conflicts) > 0 || m.Unchanged {
		t.Errorf("resolved work gives %+v", m)
	}
}

func TestWorkThatTheTargetHasIsUnchanged(t *testing.T) {
	s := newScene(t)
	work := s.work("t1", edits{"b": "same\n"})
	s.commit(s.Dir, edits{"b": "same\n", "other": "x\n"})
	if !s.merge("t1", work).Unchanged || !s.merge("t1", s.tip()).Unchanged {
		t.Error("a change was seen")
	}
	if _, err := s.Merge(t.Context(), "t1", s.tip(), strings.Repeat("1", 40)); err == nil {
		t.Error("a missing commit was merged")
	}
}

func TestWhatAPersonTookOffTheTargetDoesNotComeBack(t *testing.T) {
	for _, rewrite := range [][]string{{"reset", "-q", "--hard", "HEAD^"}, {"commit", "-qa", "--amend", "--no-edit"}} {
		s := newScene(t)
		s.commit(s.Dir, edits{"mistake": "oops\n", "b": "meant\n"})
		work := s.work("t1", edits{"new": "new\n"})
		s.write(s.Dir, edits{"mistake": ""})
		s.git(s.Dir, rewrite...)
		s.want("the change", s.git(s.Dir, "diff", "--name-only", "main", s.merge("t1", work).Tree), "new")

		_, err := s.MergeInto(t.Context(), "t1", s.tip())
		s.ok(err)
		work = s.git(s.TreeDir("t1"), "rev-parse", "HEAD")
		s.want("the change after a merge", s.git(s.Dir, "diff", "--name-only", "main", s.merge("t1", work).Tree), "new")
	}
}

func TestTheTreeForTestsHasNothingStray(t *testing.T) {
	s := newScene(t)
	s.write(s.Dir, edits{".env": "PORT=1\n"})
	s = s.opened(repo.Options{Dir: s.Dir, Copy: []string{".env"}})
	tree, err := s.Prepare(t.Context(), "t1", s.tip())
	s.ok(err)
	s.write(tree.Dir, edits{".env": ""})
	m := s.merge("t1", s.commit(tree.Dir, edits{"new": "new\n"}))
	for _, damage := range []func(repo.Tree){
		func(c repo.Tree) {
			s.write(c.Dir, edits{"built/x": "x\n", "stray": "x\n", "b": "edited\n", "a": "", ".env": "PORT=2\n"})
		},
		func(c repo.Tree) { s.git(c.Dir, "init", "-q", "nested"); s.git(c.Dir, "switch", "-qc", "by-a-test") },
		func(c repo.Tree) { s.write(c.GitDir, edits{"index.lock": "x"}) },
		func(c repo.Tree) { s.ok(os.Remove(filepath.Join(c.Dir, ".git"))) },
		func(c repo.Tree) { s.ok(os.RemoveAll(c.Dir)) },
		func(repo.Tree) {},
	} {
		c, release, err := s.Checkout(t.Context(), m)
		s.ok(err)
		s.want("the status", s.git(c.Dir, "status", "--porcelain", "--ignored"), "!! .env")
		s.want("the tree", s.git(c.Dir, "rev-parse", "HEAD^{tree}"), m.Tree)
		s.want("the copy", s.read(c.Dir, ".env"), "PORT=1\n")
		if strings.Contains(s.git(c.Dir, "reflog"), "by-a-test") {
			t.Error("the reflog grows from one test run to the next")
		}
		if !c.NeedsSetup() {
			t.Error("setup would be skipped")
		}
		s.ok(c.MarkSetUp())
		damage(c)
		release()
	}
}
