package repo_test

import "testing"

func TestAnotherBranchsCommitsAreNotTheAgentsWork(t *testing.T) {
	const add = `add() { echo $1 > $1; git add $1; git commit -qm $1; }; `
	l := newLab(t)
	l.Copy = nil
	l.sh(l.Dir, add+"git rm -q a .gitignore; add start; git switch -qc private; add theirs; git switch -q main")
	for _, c := range []struct{ id, script, want string }{
		{"switch", "add a; git switch -q private; echo b > b", "a b start"},
		{"only-switch", "git switch -q private", "start"},
		{"branch-off", "git switch -q --detach private; add a; git switch -qc mine; add b", "a b start"},
		{"rebase", "add a; git rebase -q private; add b", "a b start"},
		{"own-branch", "add a; git switch -qc feature; add b; git switch -q --detach", "a b start"},
		{"own-rebase", "add a; add b; git rebase -qf HEAD~1", "a b start"},
		{"merge", "add a; git switch -q private; git switch -q -; git merge -q --no-edit private", "a start theirs"},
	} {
		tree := l.prepare(c.id)
		l.sh(tree.Dir, add+c.script)
		for range 2 {
			l.prints(l.Dir, "git ls-tree --name-only "+l.commit(c.id)+" # "+c.id, c.want)
			l.prints(tree.Dir, "ls; git status -s # "+c.id, c.want)
		}
	}
}
