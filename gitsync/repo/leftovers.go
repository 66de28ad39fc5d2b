package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store/durable"
)

// ErrNoWork says that a task has no branch in this repository.
var ErrNoWork = errors.New("no work")

// Work gives the commit at the tip of a task's branch, or ErrNoWork.
func (r *Repo) Work(ctx context.Context, id string) (string, error) {
	branch := r.branchOf(id)
	if branch != "" {
		tip, err := r.resolve(ctx, heads+branch)
		if err != nil || tip != "" {
			return tip, err
		}
	}
	return "", fmt.Errorf("%s has %w in %s", id, ErrNoWork, r.Name)
}

// Commit puts all that was left in a task's tree on the task's branch, but for
// ignored and copied files, and gives the branch's tip. The tree is then clean and
// on that branch, with no merge or rebase under way. Work that the agent left in
// two places is merged, with markers where it conflicts. No other branch moves,
// and the commits of one that the agent switched to or rebased on are left out.
// Nothing may be running in the tree. After a run that was canceled, pass a ctx that is not.
func (r *Repo) Commit(ctx context.Context, id string, by git.Person, message string) (string, error) {
	t, lock, err := r.holdTask(ctx, id)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if t.GitDir == "" || t.Branch == "" {
		return r.Work(ctx, id)
	}
	return leftovers{r, t, by, message}.commit(ctx)
}

// leftovers is the committing of what lies in one tree.
type leftovers struct {
	repo    *Repo
	tree    Tree
	by      git.Person
	message string
}

func (l leftovers) call() call { return l.tree.call(identity(l.by)...) }

func (l leftovers) git(ctx context.Context, args ...string) (string, error) {
	return l.call().run(ctx, args...)
}

// noted gives the commits that git has written in these files of the tree's git folder.
func (l leftovers) noted(names ...string) (commits []string) {
	for _, name := range names {
		commits = append(commits, strings.Fields(readText(filepath.Join(l.tree.GitDir, name)))...)
	}
	return commits
}

func (l leftovers) commit(ctx context.Context) (string, error) {
	branch := heads + l.tree.Branch
	tip, err := l.repo.resolve(ctx, branch)
	if err != nil {
		return "", err
	}
	snapshot, err := l.snapshot(ctx)
	if err != nil {
		return "", err
	}
	work, rest, err := l.ownWork(ctx, snapshot, tip)
	if err != nil {
		return "", err
	}
	for _, other := range append(l.noted("rebase-merge/orig-head", "rebase-apply/orig-head", "rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"), rest) {
		work, err = l.join(ctx, work, other)
		if err != nil {
			return "", err
		}
	}
	work, err = l.withoutCopies(ctx, work)
	if err != nil {
		return "", err
	}
	if err := l.repo.harden(""); err != nil {
		return "", err
	}
	// While the files are the snapshot's and not the branch's, HEAD says so. After a kill they would otherwise count as edits that undo the difference.
	if work != snapshot {
		if _, err := l.git(ctx, "update-ref", "--no-deref", "HEAD", snapshot); err != nil {
			return "", err
		}
	}
	if work != tip {
		if _, err := l.git(ctx, "update-ref", "-m", "taskboard: what the agent left", branch, work, tip); err != nil {
			return "", err
		}
	}
	proc.Step("code.branch-moved")
	if work != snapshot {
		if err := l.checkOut(ctx, work); err != nil {
			return "", err
		}
	}
	if err := l.settle(ctx); err != nil {
		return "", err
	}
	return work, l.repo.harden(l.tree.Branch)
}

// snapshot gives a commit with the tree's files: HEAD, if that has them all.
func (l leftovers) snapshot(ctx context.Context) (string, error) {
	head, err := l.tree.call().resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	if head != "" && !exists(filepath.Join(l.tree.GitDir, "index")) {
		if _, err := l.git(ctx, "read-tree", head); err != nil {
			return "", err
		}
	}
	if err := l.stage(ctx); err != nil {
		return "", err
	}
	files, err := l.git(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if head == "" { // an orphan, or the branch was deleted under it
		return l.write(ctx, files)
	}
	parents := []string{head}
	for _, merged := range l.noted("MERGE_HEAD") {
		had, err := l.repo.reaches(ctx, head, merged)
		if err != nil {
			return "", err
		}
		if !had {
			parents = append(parents, merged)
		}
	}
	before, err := l.repo.treeOf(ctx, head)
	if err != nil || before == files && len(parents) == 1 {
		return head, err
	}
	return l.write(ctx, files, parents...)
}

// stage is `git add --all`, except that it never reads a copied file that git
// does not have, and takes the files of a repository that was made inside the tree.
func (l leftovers) stage(ctx context.Context) error {
	if _, err := l.git(ctx, "-c", "core.safecrlf=false", "add", "--update", "--sparse"); err != nil {
		return err
	}
	copied := setOf(l.tree.copied())
	var openers []string
	for {
		out, err := l.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		paths := slices.DeleteFunc(fields(out), func(path string) bool { return copied[path] })
		nested := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") })
		if nested < 0 {
			return l.updateIndex(ctx, append(paths, openers...), "--add", "--remove", "--replace")
		}
		// Git looks into a folder as soon as the index has a file in it. This one does not exist, and goes again above.
		opener := paths[nested] + ".taskboard-opener"
		if slices.Contains(openers, opener) {
			return fmt.Errorf("cannot commit the files of the repository at %q", filepath.Join(l.tree.Dir, paths[nested]))
		}
		openers = append(openers, opener)
		empty, err := l.git(ctx, "hash-object", "-w", "--stdin")
		if err != nil {
			return err
		}
		if _, err := l.git(ctx, "update-index", "--add", "--replace", "--cacheinfo", "100644", empty, opener); err != nil {
			return err
		}
	}
}

func (l leftovers) updateIndex(ctx context.Context, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := l.call().fedPaths(paths).run(ctx, slices.Concat([]string{"-c", "core.safecrlf=false", "update-index"}, flags, []string{"-z", "--stdin"})...)
	return err
}

func (l leftovers) write(ctx context.Context, files string, parents ...string) (string, error) {
	return l.call().commitTree(ctx, files, l.message, parents...)
}

// join gives a commit that holds both work and other, which may be empty.
func (l leftovers) join(ctx context.Context, work, other string) (string, error) {
	if other == "" {
		return work, nil
	}
	had, err := l.repo.reaches(ctx, work, other)
	if err != nil || had {
		return work, err
	}
	behind, err := l.repo.reaches(ctx, other, work)
	if err != nil || behind {
		return other, err
	}
	out, err := l.git(ctx, "merge-tree", "--write-tree", "--no-messages", "--allow-unrelated-histories", other, work)
	if err != nil && (git.ExitCode(err) != 1 || out == "") {
		return "", err
	}
	files, _, _ := strings.Cut(out, "\n")
	return l.write(ctx, files, other, work)
}

// withoutCopies gives work itself, unless one of its commits has a copied file.
// Then it gives one commit in place of them all, with the rest of their changes.
func (l leftovers) withoutCopies(ctx context.Context, work string) (string, error) {
	copied := setOf(l.tree.copied())
	if len(copied) == 0 {
		return work, nil
	}
	change, err := l.repo.changeOf(ctx, l.repo.ownerOf(l.tree.Branch).ID, work)
	if err != nil {
		return "", err
	}
	commits, err := l.git(ctx, "rev-list", work, "^"+change.From)
	if err != nil || commits == "" {
		return work, err
	}
	out, err := l.call().fed(commits+"\n").run(ctx, "diff-tree", "--stdin", "--root", "-r", "-c", "-z", "--name-only", "--no-commit-id")
	if err != nil {
		return "", err
	}
	strays := slices.DeleteFunc(fields(out), func(path string) bool { return !copied[path] })
	if len(strays) == 0 {
		return work, nil
	}
	scratch := l.tree.call("GIT_INDEX_FILE="+filepath.Join(l.tree.GitDir, "taskboard-index"), "GIT_LITERAL_PATHSPECS=1")
	if _, err := scratch.run(ctx, "read-tree", work); err != nil {
		return "", err
	}
	if _, err := scratch.fedPaths(strays).run(ctx, "reset", "--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul", change.From); err != nil {
		return "", err
	}
	files, err := scratch.run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return l.write(ctx, files, change.From)
}

// checkOut turns the snapshot's files into those of work, and leaves the copied ones.
func (l leftovers) checkOut(ctx context.Context, work string) error {
	if err := l.updateIndex(ctx, l.tree.copied(), "--force-remove"); err != nil {
		return err
	}
	_, err := l.git(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", work)
	return err
}

// settle ends whatever git had under way, and puts HEAD on the task's branch.
// Git's own `--abort` would throw away the files, and `--quit` adds to the person's stash.
func (l leftovers) settle(ctx context.Context) error {
	for _, name := range []string{"rebase-merge", "rebase-apply", "sequencer", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "AUTO_MERGE",
		"MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "MERGE_RR", "MERGE_AUTOSTASH", "SQUASH_MSG", "BISECT_LOG", "BISECT_START"} {
		if err := os.RemoveAll(filepath.Join(l.tree.GitDir, name)); err != nil {
			return err
		}
	}
	_, err := l.git(ctx, "symbolic-ref", "-m", settledNote, "HEAD", heads+l.tree.Branch)
	if err != nil {
		return err
	}
	return durable.Sync(filepath.Join(l.tree.GitDir, "HEAD"))
}
