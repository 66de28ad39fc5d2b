package git

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

func TestOpen(t *testing.T) {
	t.Setenv("GIT_DEFAULT_HASH", "sha256")
	f := newRepo(t)
	if _, err := Open(filepath.Join(f.Dir, "sub")); !errors.Is(err, ErrNotRepo) {
		t.Errorf("a subfolder: got %v", err)
	}
	f.sh("git init -q ../wide")
	if _, err := Open(filepath.Join(f.Dir, "../wide")); err == nil || !strings.Contains(err.Error(), "SHA-256") {
		t.Errorf("SHA-256: got %v", err)
	}
}

func TestRunKeepsBothOutputs(t *testing.T) {
	t.Parallel()
	out, err := newRepo(t).Run(t.Context(), "rev-parse", "--is-bare-repository", "nothing")
	if !strings.HasPrefix(string(out), "false\n") || ExitCode(err) != 128 || !strings.Contains(err.Error(), "'nothing'") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestHeadAndTip(t *testing.T) {
	t.Parallel()
	f := emptyRepo(t)
	head := func(wantBranch string, wantTip Hash) {
		t.Helper()
		branch, tip, err := f.Head()
		check(t, err)
		equal(t, "branch", branch, wantBranch)
		equal(t, "tip", tip, wantTip)
	}
	head("main", Hash{})
	f.land(editA())
	tip := f.tip()
	f.expect("git rev-parse HEAD; git checkout -qb team/x; git pack-refs --all", tip.String())
	head("team/x", tip)
	f.sh("git checkout -q --detach")
	head("", tip)
	for _, branch := range []string{"team", "x", "mai"} {
		got, err := f.Tip(branch)
		check(t, err)
		equal(t, branch, got, Hash{})
	}
	if _, err := f.Tip("../../HEAD"); err == nil {
		t.Error("took a path for a branch")
	}
}

func TestUser(t *testing.T) {
	f := emptyRepo(t)
	if p := f.User(t.Context()); p.Name == "" || p.Email == "" {
		t.Errorf("with no identity: got %v", p)
	}
	f.sh("put .git/me '[user]' 'name = From Include' 'email = me@example.com'; git config include.path me")
	equal(t, "config", f.User(t.Context()), Person{"From Include", "me@example.com"})
	t.Setenv("GIT_AUTHOR_NAME", "From Environment")
	equal(t, "environment", f.User(t.Context()), Person{"From Environment", "me@example.com"})
}

func TestHistory(t *testing.T) {
	t.Parallel()
	f := newRepo(t)
	first := f.tip()
	f.land(editA())
	f.sh("git config log.showSignature true; git config format.pretty oneline; git config color.ui always; git config i18n.logOutputEncoding UTF-16; git notes add -m note")
	for _, most := range []int{1, 9} {
		var got []Entry
		check(t, f.Log(t.Context(), func(e Entry) bool { got = append(got, e); return len(got) < most }, "main"))
		equal(t, "entries", len(got), min(most, 2))
		equal(t, "newest", got[0], Entry{f.tip(), commitOf(nil).Author, commitOf(nil).At, "board\n"})
	}
	if f.Log(t.Context(), func(Entry) bool { return true }, "nothing") == nil {
		t.Error("listed a branch that does not exist")
	}
	for pair, want := range map[[2]Hash]bool{{f.tip(), first}: true, {first, first}: true, {first, f.tip()}: false, {first, {1}}: false} {
		got, err := f.Contains(t.Context(), pair[0], pair[1])
		check(t, err)
		equal(t, "contains", got, want)
	}
	if _, err := f.Contains(t.Context(), Hash{1}, first); err == nil || !strings.Contains(err.Error(), "git fsck") {
		t.Errorf("with a tip that is lost: got %v", err)
	}
}

func TestMergeText(t *testing.T) {
	t.Parallel()
	f := emptyRepo(t)
	for theirs, want := range map[string]string{
		"1\n2\nT\n": "B\n2\nT\n",
		"T\n2\n3\n": "<<<<<<< ours\nB\n=======\nT\n>>>>>>> theirs\n2\n3\n",
	} {
		merged, clean, err := f.MergeText(t.Context(), []byte(plain), []byte(byBoard), []byte(theirs))
		check(t, err)
		equal(t, "merged", string(merged), want)
		equal(t, "clean", clean, !strings.Contains(want, "<<<"))
	}
}
