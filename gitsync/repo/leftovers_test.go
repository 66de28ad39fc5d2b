package repo_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"taskboard/gitsync/repo"
	"taskboard/store/secret"
)

func TestCommitTakesWhatTheAgentLeft(t *testing.T) {
	const own = "echo two >b; git add b; git commit -qm b; "
	const clash = "echo mine >a; git commit -qam mine; "
	for name, c := range map[string]struct{ agent, files, text string }{
		"nothing":        {"true", "a", "one"},
		"edits":          {"rm a; mkdir a; echo two >a/b; echo three >'*'", "* a/b", "three two"},
		"locks":          {`echo two >b; touch $(git rev-parse --git-path index.lock) $(git rev-parse --git-path refs/heads/taskboard/t.lock)`, "a b", "one two"},
		"switched":       {"git switch -qc mine; " + own + "echo three >c", "a b c", "one two three"},
		"branch deleted": {"git switch -qc mine; git branch -qD taskboard/t; echo two >b", "a b", "one two"},
		"detached":       {own + "git checkout -q HEAD^; echo three >c", "a b c", "one two three"},
		"orphan":         {"git checkout -q --orphan new; echo two >b", "a b", "one two"},
		"rebased":        {own + "git -C ~/shop merge -q theirs; git rebase -q main", "a b", "theirs two"},
		"mid-rebase":     {own + "echo three >c; git add c; git commit -qm c; echo edit >a; ! git rebase --autostash -x false main", "a b c", "edit two three"},
		"mid-merge":      {clash + "! git merge theirs; echo both >a", "a", "both"},
		"nested":         {"git init -q lib; echo two >lib/b; git init -q lib/in; echo three >lib/in/c", "a lib/b lib/in/c", "one two three"},
		"un-ignored":     {": >.gitignore", "a", "one"},
		"force-added":    {"git add -f .env; echo two >b", "a b", "one two"},
		"copy committed": {"git add -f .env; " + own + "echo three >c", "a b c", "one two three"},
		"copy in past":   {"git add -f .env; " + own + "git rm -q --cached .env; git commit -qm undo", "a b", "one two"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.sh(l.Dir, "git switch -qc theirs; echo theirs >a; git commit -qam theirs; git switch -q main")
			work := l.change("t", c.agent).To
			dir := l.TreeDir("t")
			l.prints(dir, "git ls-tree -r --name-only taskboard/t | grep -vx .gitignore", c.files)
			l.prints(dir, "git grep -h . taskboard/t -- ':!.gitignore'", c.text)
			l.prints(dir, "git branch --show-current; git status -suno; git status | grep -ci 'rebas\\|merg'  || true", "taskboard/t 0")
			l.prints(dir, "git log --oneline --full-history -- .env; git stash list; cat .env; git log --format=%s theirs", "API_KEY="+labSecret+" theirs first")
			if l.commit("t") != work {
				t.Error("a second call made another commit")
			}
			switch name {
			case "nothing":
				l.prints(dir, "git rev-parse main", work)
			case "mid-merge":
				l.prints(dir, "git log -1 --format='%an %cn %s'; git log -1 --format=%s HEAD^2", "coder coder Left over theirs")
			}
		})
	}
}

func TestInspectFindsWhatMustNotLand(t *testing.T) {
	l := newLab(t)
	l.sh(l.Dir, `echo KEY=example-value >sample; printf '<<<<<<< x\n1\n2\n3\n' >fixture; git add .; git commit -qm more
		git switch -qc theirs; echo theirs >a; git commit -qam theirs; git switch -q main`)
	secrets := secret.New([]string{"KEY=" + labSecret, "KEY=example-value"})
	for id, c := range map[string]struct {
		agent, place string
		want         error
	}{
		"fine":     {`printf 'Title\n=======\npostgres://u:password@db\nexample-value\n' >b; git mv fixture moved`, "", nil},
		"secret":   {`printf '++ x\n' >>a; cat .env >>a`, "a:3", repo.ErrSecret},
		"binary":   {`printf '\0' >b; cat .env >>b`, "b:1", repo.ErrSecret},
		"name":     {"touch " + labSecret, "name of a file", repo.ErrSecret},
		"no-tree":  {`git add -f .env; git commit -qm env; rm -r "$PWD"`, `adds ".env"`, repo.ErrSecret},
		"uses-lfs": {"echo '*.psd filter=lfs' >.gitattributes", "Git LFS", repo.ErrUnsupported},
	} {
		err := l.Inspect(t.Context(), l.change(id, c.agent), secrets)
		if !errors.Is(err, c.want) || err != nil && (!strings.Contains(err.Error(), c.place) || strings.Contains(err.Error(), labSecret)) {
			t.Errorf("%s: got %v, want %v in %s", id, err, c.want, c.place)
		}
	}
}

func TestMarkersFromAMergeAreConflictsAndThoseOfAFixtureAreNot(t *testing.T) {
	l := newLab(t)
	l.sh(l.Dir, `printf '<<<<<<< x\n1\n2\n3\n' >fixture; git add .; git commit -qm more
		git switch -qc theirs; echo theirs >a; echo theirs >new; git add .; git commit -qm theirs; git switch -q main`)
	const mine = "echo mine >new; git add new; git commit -qm mine; "
	for id, c := range map[string]struct{ agent, want string }{
		"fixture":  {`printf '<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> feature\n' >b; git mv fixture moved; echo '>>>>>>>>>>>> banner' >>a`, ""},
		"merge":    {"echo mine >a; git commit -qam mine; ! git merge theirs", "a"},
		"rebase":   {"echo mine >a; git commit -qam mine; ! git rebase theirs", "a"},
		"new-file": {mine + "! git merge theirs", "new"},
		"picked":   {mine + "! git cherry-pick theirs", "new"},
		"longer":   {"echo 'new conflict-marker-size=20' >.gitattributes; " + mine + "! git merge theirs", "new"},
		"gone":     {"git switch -qc side; echo side >new; git add new; git commit -qm side; git switch -q -; " + mine + "git merge side || git branch -D side", "new"},
	} {
		work := l.change(id, c.agent).To
		tip, err := l.Tip(t.Context())
		l.ok(err)
		m, err := l.Merge(t.Context(), id, tip, work)
		if got := strings.Join(m.Conflicts, " "); err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", id, got, err, c.want)
		}
	}
}

func TestATargetThatWasMovedFromATasksTreeIsNoticed(t *testing.T) {
	const own = "echo two >b; git add b; git commit -qm b; "
	const person = "git -C ~/shop commit -q --allow-empty -m later; git -C ~/shop branch -f main; "
	l := newLab(t)
	l.sh(l.Dir, "git commit -q --allow-empty -m second; git switch -qc start; git switch -qc away")
	for id, c := range map[string]struct {
		agent string
		want  error
	}{
		"looks":    {"git switch -q main; echo two >b", nil},
		"rebases":  {own + person + "git rebase -q main", nil},
		"follows":  {person + "git merge -q main", nil},
		"merges":   {own + person + "git merge -q --no-edit main", nil},
		"resets":   {"git reset -q --hard HEAD^", nil},
		"commits":  {"git switch -q main; " + own, repo.ErrBypassed},
		"moves":    {own + "git branch -f main", repo.ErrBypassed},
		"joins":    {own + "git switch -q main; git merge -q --squash -; git commit -qm all", repo.ErrBypassed},
		"takes-it": {"git switch -q main; git reset -q --hard HEAD^", repo.ErrBypassed},
	} {
		l.change(id, c.agent)
		if err := l.Bypassed(t.Context(), id); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", id, err, c.want)
		}
		l.sh(l.Dir, "git branch -f main start")
		l.ok(l.Bypassed(t.Context(), id))
	}
}

func TestDiffShowsOnlyTheTasksChange(t *testing.T) {
	l := newLab(t)
	c := l.change("t", `seq 50000 >big; mv a 'é b'; printf '\0' >'*'`)
	l.sh(l.Dir, `echo later >later; git add later; git commit -qm later; echo '* diff=x' >.git/info/attributes
		for key in diff.external diff.x.command diff.x.textconv; do git config $key 'touch "$HOME/ran"'; done`)
	c, err := l.ChangeOf(t.Context(), c.To)
	l.ok(err)
	stats, err := l.Files(t.Context(), c)
	l.ok(err)
	var whole, one strings.Builder
	l.ok(l.ReadPatches(t.Context(), repo.ChangeIn(c.To), slices.Clone(stats[:1]), func(_ int, line string) { one.WriteString(line) }))
	l.ok(l.ReadPatches(t.Context(), c, stats, func(_ int, line string) { whole.WriteString(line) }))
	if !slices.Equal(stats, []repo.FileStat{{Path: "*", Binary: true}, {Path: "big", Added: 50000}, {Path: "é b", OldPath: "a"}}) {
		t.Errorf("got %+v", stats)
	}
	if !strings.Contains(whole.String(), "\n+50000\n") || strings.Count(one.String(), "diff --git") != 1 {
		t.Errorf("the whole has %d bytes, and one file %d", whole.Len(), one.Len())
	}
	l.gone(filepath.Join(l.Dir, "../ran"))
}

func TestEachFileHasItsOwnPatchAlone(t *testing.T) {
	for script, want := range map[string][]repo.FileStat{
		`rm a; mkdir a; printf '++ x\n-- y\n' >a/b; seq 3 >c`: {{Path: "a", Deleted: 1}, {Path: "a/b", Added: 2}, {Path: "c", Added: 3}},
		`rm a; ln -s c a; seq 3 >c`:                           {{Path: "a", Added: 1, Deleted: 1}, {Path: "c", Added: 3}},
	} {
		l := newLab(t)
		c := l.change("t", script)
		files, err := l.Files(t.Context(), c)
		l.ok(err)
		for i := range files {
			l.ok(l.ReadPatches(t.Context(), c, files[i:i+1], func(_ int, line string) {
				if strings.HasPrefix(line, "diff --git ") && !strings.HasSuffix(line, " b/"+files[i].Path+"\n") {
					t.Errorf("the patch of %s has %s", files[i].Path, line)
				}
			}))
		}
		if !slices.Equal(files, want) {
			t.Errorf("%s gives %+v", script, files)
		}
	}
}

func TestTheTargetsCommitsAreNeverTheTasksChange(t *testing.T) {
	for name, person := range map[string]string{
		"amended": "git commit -q --amend -m other",
		"reset":   "git reset -q --hard HEAD^",
		"renamed": "git branch -m trunk",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.sh(l.Dir, "echo theirs >a; git commit -qam theirs")
			l.sh(l.prepare("t").Dir, "echo two >b; git add -f .env")
			l.prepare("idle")
			l.sh(l.Dir, person)
			c, err := l.ChangeOf(t.Context(), l.commit("t"))
			l.ok(err)
			l.prints(l.Dir, "git diff --name-only "+c.From+" "+c.To, "b")
			_, err = l.Remove(t.Context(), "idle", "")
			l.ok(err)
			l.prints(l.Dir, "git branch --list taskboard/idle", "")
		})
	}
}
