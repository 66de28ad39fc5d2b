package repo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
)

// Merged is a task's work merged with a tip of the target. No ref names it.
type Merged struct {
	Tip, Work string
	// Tree is what the tests run on, and what lands.
	Tree string
	// Conflicts are the files that git could not merge, and those to which the
	// work adds conflict markers. With any, Tree must not be tested or landed.
	Conflicts []string
	// Unchanged says that Tree is the tip's own: there is nothing to land.
	Unchanged bool
}

// clean refuses work that has conflicts.
func (m Merged) clean() error {
	if len(m.Conflicts) > 0 {
		return fmt.Errorf("the work has conflicts in %q", m.Conflicts)
	}
	return nil
}

// Merge merges a commit of task id with tip, and needs no work tree. With tip
// as the work, it gives the target alone.
func (r *Repo) Merge(ctx context.Context, id, tip, work string) (Merged, error) {
	m := Merged{Tip: tip, Work: work}
	own, err := r.treeOf(ctx, tip)
	if err != nil {
		return Merged{}, err
	}
	m.Tree = own
	if work != tip {
		m.Tree, m.Conflicts, err = r.mergeTree(ctx, id, tip, work)
		if err != nil {
			return Merged{}, err
		}
	}
	if m.Tree == own {
		m.Unchanged = len(m.Conflicts) == 0
		return m, nil
	}
	marked, err := r.marked(ctx, id, own, m.Tree)
	m.Conflicts = slices.Compact(slices.Sorted(slices.Values(append(m.Conflicts, marked...))))
	return m, err
}

func (r *Repo) mergeTree(ctx context.Context, id, tip, work string) (tree string, conflicts []string, err error) {
	theirs, err := r.sinceBase(ctx, id, tip, work)
	if err != nil {
		return "", nil, err
	}
	out, err := r.git(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--end-of-options", work, theirs)
	lines := fields(out)
	// Git also exits 1 for a commit that it cannot find, and then prints no tree.
	if len(lines) == 0 || err != nil && git.ExitCode(err) != 1 {
		return "", nil, fmt.Errorf("cannot merge %.12s with %s: %w", work, r.Target, err)
	}
	// A conflict between folders may name no file.
	if err != nil && len(lines) == 1 {
		lines = append(lines, ".")
	}
	return lines[0], lines[1:], nil
}

// sinceBase gives the commit to merge work with. That is tip, unless the target
// was amended or reset since the task got it: the work then still holds commits
// that the person took out, and a plain merge would bring them back. The result
// is then tip's files, as a child of what the task got.
func (r *Repo) sinceBase(ctx context.Context, id, tip, work string) (string, error) {
	base := r.baseOf(ctx, id)
	if base == "" {
		return tip, nil
	}
	kept, err := r.reaches(ctx, tip, base)
	if err != nil || kept {
		return tip, err
	}
	carried, err := r.reaches(ctx, work, base)
	if err != nil || !carried {
		return tip, err
	}
	return r.scratchCommit(ctx, tip+"^{tree}", "Rewrite "+r.Target, base, tip)
}

// baseOf gives the last tip of the target that a task's branch was given, or "" if its reflog does not say.
func (r *Repo) baseOf(ctx context.Context, id string) string {
	branch := r.branchOf(id)
	if branch == "" {
		return ""
	}
	out, _ := r.git(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", heads+branch, "--")
	for line := range strings.Lines(out) {
		commit, note, _ := strings.Cut(line, " ")
		if rest, found := strings.CutPrefix(note, mergedNote); found {
			return rest[:min(len(rest), len(commit))]
		}
		if strings.HasPrefix(note, cutNote) {
			return commit
		}
	}
	return ""
}

// scratchCommit makes a commit that never lands.
func (r *Repo) scratchCommit(ctx context.Context, tree, subject string, parents ...string) (string, error) {
	return call{dir: r.Dir, env: identity(theBoard())}.commitTree(ctx, tree, subject, parents...)
}

// MergeInto merges tip into a task's tree, whose work is committed and in which
// nothing is running, and gives the files that its agent has to resolve. The merge
// is committed with its markers, so the agent needs only to edit files. Called
// again, it gives the files that still have markers.
func (r *Repo) MergeInto(ctx context.Context, id, tip string) (conflicts []string, err error) {
	t, lock, err := r.holdTask(ctx, id)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if t.GitDir == "" {
		return nil, fmt.Errorf("%s has no work tree to merge %s into", id, r.Target)
	}
	work, err := t.call().resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	m, err := r.Merge(ctx, id, tip, work)
	if err != nil {
		return nil, err
	}
	held, err := r.reaches(ctx, work, tip)
	if err != nil {
		return nil, err
	}
	// After a reset of the target, the work holds its tip and yet has files to lose.
	own, err := r.treeOf(ctx, work)
	if err != nil || held && own == m.Tree {
		return m.Conflicts, err
	}
	merge, err := r.scratchCommit(ctx, m.Tree, "Merge "+r.Target, work, tip)
	if err != nil {
		return nil, err
	}
	proc.Step("code.merge-made")
	// Git is not interrupted, since half a merge would pass for the agent's edits.
	_, err = t.call("GIT_REFLOG_ACTION="+mergedNote+tip).run(context.WithoutCancel(ctx), "-c", "branch."+t.Branch+".mergeOptions=",
		"merge", "--quiet", "--ff-only", "--no-autostash", "--no-verify-signatures", merge)
	proc.Step("code.merged-in")
	return m.Conflicts, err
}
