package repo_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"taskboard/gitsync/repo"
)

func TestAddChoosesTheTargetOrRefuses(t *testing.T) {
	l := newLab(t)
	home := filepath.Dir(l.Dir)
	l.sh(home, `git init -q empty; mkdir plain shop/sub; git clone -q --bare shop bare; git -C shop worktree add -q --detach ../detached
		for name in modules lfs clash; do git clone -q shop $name; done; git -C clash branch taskboard
		cd modules; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm lib
		cd ../lfs; mkdir art; echo '*.psd filter=lfs -text' >art/.gitattributes; git add .; git commit -qm lfs`)
	for cause, o := range map[string]repo.Options{
		"no commit to start from":  {Dir: "empty"},
		"not a git repository":     {Dir: "plain"},
		"no such file":             {Dir: "missing"},
		"name its top, " + l.Dir:   {Dir: "shop/sub"},
		"git's own folder":         {Dir: "shop/.git"},
		"no branch checked out":    {Dir: "detached"},
		"board's own repository":   {Dir: "detached", Board: l.Dir},
		`"lib" in x is a submodul`: {Dir: "modules"},
		"Git LFS":                  {Dir: "lfs"},
		"a branch named taskboard": {Dir: "clash"},
		"name of a branch":         {Dir: "shop", Target: "a..b"},
		"tasks' own branches":      {Dir: "shop", Target: "taskboard/x"},
		"stays inside it":          {Dir: "shop", Copy: []string{"../config"}},
		`does not ignore "a"`:      {Dir: "shop", Copy: []string{".env", "a"}},
		"no files to copy":         {Dir: "bare", Copy: []string{".env"}},
	} {
		o.Name, o.Dir = "x", filepath.Join(home, o.Dir)
		_, err := repo.Add(t.Context(), o)
		l.refused(err, cause)
	}
	for _, o := range []repo.Options{{Dir: "bare"}, {Dir: "shop", Target: "night"}, {Dir: "detached", Target: "day"}} {
		o.Name, o.Dir = o.Dir, filepath.Join(home, o.Dir)
		r, err := repo.Add(t.Context(), o)
		l.ok(err)
		l.prints(lab{t, r}.prepare("t").Dir, "cat a; git status -s", "one")
	}
	l.prints(l.Dir, "git branch --show-current; git branch --list day night", "main day night")

	l.sh(l.Dir, "git pull -q ../modules")
	_, err := l.Prepare(t.Context(), "later", l.tip())
	l.refused(err, "submodules are not supported")
}

func TestNoTwoTasksShareABranchOrFolder(t *testing.T) {
	l := newLab(t)
	l.sh(l.Dir, "git branch taskboard/mine; git branch taskboard/deep/er")
	other, err := repo.Open(t.Context(), repo.Options{Name: "shop", Dir: l.Dir, Target: "main", Clone: "there"})
	l.ok(err)
	ids := []string{"fix", "Fix", "a.lock", "../a b", "mine", "deep"}
	trees := make([]repo.Tree, 2*len(ids))
	tip := l.tip()
	var all sync.WaitGroup
	for i := range trees {
		all.Go(func() {
			var err error
			trees[i], err = []*repo.Repo{l.Repo, other}[i%2].Prepare(t.Context(), ids[i/2], tip)
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	seen := map[string]bool{"taskboard/mine": true}
	for _, tree := range trees {
		for _, name := range []string{strings.ToLower(tree.Dir), strings.ToLower(tree.Branch)} {
			if seen[name] {
				t.Errorf("%s is shared", name)
			}
			seen[name] = true
		}
	}
	kept, err := l.Kept(t.Context())
	if err != nil || len(kept) != len(ids) {
		t.Errorf("kept: %v, %v", kept, err)
	}
	l.prints(l.prepare("v1.2").Dir, "git branch --show-current", "taskboard/v1.2")
}

func TestPrepareMendsATree(t *testing.T) {
	l := newLab(t)
	l.sh(l.Dir, `git worktree add -q ../unmounted; rm -r ../unmounted; echo edit >a
		printf '#!/bin/sh\ntouch "$HOME/hooked"\n' >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`)
	tree := l.prepare("t")
	l.gone(filepath.Join(l.Dir, "../hooked"))
	l.ok(tree.MarkSetUp())
	l.sh(tree.Dir, "echo two >b; rm .git")
	again := l.prepare("t")
	if again.Dir != tree.Dir || again.Branch != "taskboard/t" || again.NeedsSetup() {
		t.Errorf("got %+v", again)
	}
	l.prints(tree.Dir, "git status -s; cat a", "?? b one")

	l.commit("t")
	l.sh(tree.Dir, `git checkout -q --detach; echo three >c; git add c; git commit -qm detached; rm -r "$PWD"`)
	if !l.prepare("t").NeedsSetup() {
		t.Error("a new folder counts as set up")
	}
	l.prints(tree.Dir, "cat b; git show $(git branch --list '*.kept-*'):c", "two three")

	l.sh(tree.Dir, "echo four >d; rm -r "+tree.GitDir)
	l.prints(l.prepare("t").Dir, "ls; cat ../t.kept-1/d", "a b four")

	l.sh(tree.Dir, "echo five >e; mv "+l.Dir+" "+l.Dir+"2")
	o := l.Options
	o.Dir += "2"
	moved, err := repo.Open(t.Context(), o)
	l.ok(err)
	l.prints(lab{t, moved}.prepare("t").Dir, "git status -s", "?? e")
	l.prints(o.Dir, "git worktree list | grep -c /unmounted; git status -s", "1 M a")
}

func TestCopyBringsIgnoredFilesAndTheirSecrets(t *testing.T) {
	l := newLab(t)
	l.sh(l.Dir, `printf 'conf/\n*.log\n' >>.git/info/exclude; mkdir conf; touch x.log untracked
		printf 'export DB_PASSWORD="with a space" # why\r\nPORT=12345678\nURL=postgres://u:url-password@db/x\nTOKEN=bare-value # why\n' >conf/env
		echo '{"a": {"apiKey":"json-value"}, "b": 1}' >conf/c.json; printf 'db:\n  password: yaml-value\n' >conf/c.yml
		echo '//example.com/:_authToken=npm-value' >conf/npmrc; echo lone-value >conf/api_key; ln -s ../.env conf/link`)
	l.Copy = []string{"conf", "unt*"}
	tree := l.prepare("t")
	l.prints(tree.Dir, "LC_ALL=C ls -A; test ! -L conf/link", ".git .gitignore a conf")
	want := []string{"API_KEY=" + labSecret, "DB_PASSWORD=with a space", "TOKEN=bare-value", "URL=postgres://u:url-password@db/x",
		"_authToken=npm-value", "apiKey=json-value", "conf-api_key=lone-value", "password=yaml-value"}
	got := slices.Compact(slices.Sorted(slices.Values(tree.Secrets)))
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}

	l.sh(tree.Dir, `rm -r conf; mkdir "$HOME/outside"; ln -s "$HOME/outside" conf`)
	_, err := l.Prepare(t.Context(), "t", l.tip())
	l.refused(err, "copying")
	l.prints(l.Dir, "ls ../outside", "")
}

func TestRemoveKeepsWhatHasNotLanded(t *testing.T) {
	l := newLab(t)
	remove := func(id, landed, want string) {
		t.Helper()
		for range 2 {
			kept, err := l.Remove(t.Context(), id, landed)
			if err != nil || kept != want {
				t.Errorf("%s: kept %q, %v", id, kept, err)
			}
		}
		l.gone(l.TreeDir(id))
	}
	remove("unknown", "", "")
	l.prepare("idle")
	remove("idle", "", "")
	remove("landed", l.change("landed", "mkdir d; echo x >d/b; chmod 555 d").To, "")
	landed := l.change("more", "echo x >b").To
	l.sh(l.TreeDir("more"), "echo late >c")
	remove("more", landed, "taskboard/more")
	l.prints(l.Dir, "git branch; git show taskboard/more:c", "* main taskboard/more late")

	l.sh(l.Dir, "git checkout -q taskboard/more")
	_, err := l.StartOver(t.Context(), "more")
	l.refused(err, "is checked out in")
	l.sh(l.Dir, "git checkout -q main")
	old, err := l.StartOver(t.Context(), "more")
	l.ok(err)
	l.prints(l.prepare("more").Dir, "ls; git show "+old+":c", "a late")
	kept, err := l.Kept(t.Context())
	if err != nil || len(kept) != 2 || kept[0].Dir != l.TreeDir("more") || kept[1].Branch != old || !kept[1].Aside {
		t.Errorf("kept: %+v, %v", kept, err)
	}
}

func TestTreesSurviveAKill(t *testing.T) {
	// The agent works on an older commit than its branch has, so Commit must merge and check out.
	const agent = "test -e b || { echo two >b; git add b; git commit -qm b; git checkout -q HEAD^; echo three >c; }"
	dir := os.Getenv("TREES_TO_KILL")
	if dir != "" {
		r, err := repo.Open(t.Context(), repo.Options{Name: "shop", Dir: dir, Target: "main", Clone: "here"})
		l := lab{t, r}
		l.ok(err)
		l.change("t", agent)
		_, err = l.StartOver(t.Context(), "t")
		l.ok(err)
		return
	}
	for i, step := range []string{"reserved", "tree-added", "checked-out", "branch-moved", "tree-given-up", "tree-removed", "branch-kept", "branch-removed"} {
		t.Run(step, func(t *testing.T) {
			l := newLab(t)
			child := exec.Command(os.Args[0], "-test.run=^TestTreesSurviveAKill$")
			child.Env = append(os.Environ(), "TREES_TO_KILL="+l.Dir, "TASKBOARD_KILL_AT=code."+step)
			l.refused(child.Run(), "killed")
			if i < 3 { // it died before the agent ran
				l.change("t", agent)
			}
			_, err := l.StartOver(t.Context(), "t")
			l.ok(err)
			l.prints(l.Dir, "git ls-tree --name-only $(git branch --list 'taskboard/*'); git worktree list | wc -l", ".gitignore a b c 1")
		})
	}
}
