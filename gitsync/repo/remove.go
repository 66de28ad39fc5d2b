package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"taskboard/gitsync/proc"
)

// Remove takes away a task's work tree, after committing what lies in it. The
// branch goes too if it has nothing but the work that landed, which is a commit
// from Commit or empty. Otherwise it stays for a later Prepare, and Remove gives its name.
func (r *Repo) Remove(ctx context.Context, id, landedWork string) (kept string, err error) {
	if r.branchOf(id) == "" {
		return "", nil
	}
	t, lock, err := r.holdTask(ctx, id)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	return r.removeTask(ctx, id, t, landedWork)
}

// StartOver is Remove for a task whose next Prepare must begin at the target's
// tip. A branch with work that has not landed is renamed, and StartOver gives its new name.
func (r *Repo) StartOver(ctx context.Context, id string) (kept string, err error) {
	if r.branchOf(id) == "" {
		return "", nil
	}
	t, lock, err := r.holdTask(ctx, id)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	branch, err := r.removeTask(ctx, id, t, "")
	if err != nil || branch == "" {
		return "", err
	}
	tip, user, err := r.branchState(ctx, branch)
	if err != nil {
		return "", err
	}
	if user != "" {
		return "", fmt.Errorf("%s is checked out in %s; switch to another branch there", branch, user)
	}
	kept, err = r.keep(ctx, id, branch, tip)
	if err != nil {
		return "", err
	}
	proc.Step("code.branch-kept")
	return kept, r.dropBranch(ctx, branch, tip)
}

func (r *Repo) removeTask(ctx context.Context, id string, t Tree, landedWork string) (kept string, err error) {
	if t.Branch == "" {
		return "", nil
	}
	// What was put on the target from the tree has not landed, and the person may take it off again.
	bypassed := landedWork == "" && r.Bypassed(ctx, id) != nil
	if t.GitDir != "" {
		if _, err := (leftovers{r, t, theBoard(), "Keep what was left in the work tree"}).commit(ctx); err != nil {
			return "", err
		}
		if err := r.dropTree(ctx, t); err != nil {
			return "", err
		}
	}
	proc.Step("code.tree-removed")
	tip, user, err := r.branchState(ctx, t.Branch)
	if err != nil {
		return "", err
	}
	if user != "" || bypassed && tip != "" {
		return t.Branch, nil
	}
	if tip != "" && tip != landedWork {
		unlanded, err := r.unlanded(ctx, id, tip)
		if err != nil || unlanded {
			return t.Branch, err
		}
	}
	return "", r.dropBranch(ctx, t.Branch, tip)
}

// unlanded reports whether a task's branch has a commit that did not come from the target.
func (r *Repo) unlanded(ctx context.Context, id, tip string) (bool, error) {
	tips, err := r.knownTips(ctx, id)
	if err != nil {
		return true, err
	}
	own, err := r.git(ctx, append([]string{"rev-list", "--max-count=1", tip, "--not"}, tips...)...)
	return own != "", err
}

// branchState gives a branch's tip and the work tree that has it checked out. Either may be empty.
func (r *Repo) branchState(ctx context.Context, branch string) (tip, user string, err error) {
	lock, err := r.lockTrees(ctx)
	if err != nil {
		return "", "", err
	}
	defer lock.Release()
	out, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(worktreepath)", heads+branch)
	tip, user, _ = strings.Cut(out, " ")
	return tip, user, err
}

// dropBranch deletes a branch if it is still at tip, and frees its name.
func (r *Repo) dropBranch(ctx context.Context, branch, tip string) error {
	if tip != "" {
		// Every deletion locks packed-refs, for which git by itself waits only a second.
		if _, err := r.git(ctx, "-c", "core.packedRefsTimeout=10000", "update-ref", "-d", heads+branch, tip); err != nil {
			return err
		}
	}
	proc.Step("code.branch-removed")
	return os.RemoveAll(r.ownerFile(branch))
}

// Kept is a branch or a folder that this clone has for a task.
type Kept struct {
	ID     string `json:"id,omitempty"`     // empty for a folder that git had forgotten
	Branch string `json:"branch,omitempty"` // empty likewise
	Commit string `json:"commit,omitempty"`
	Dir    string `json:"workdir,omitempty"` // empty if only the branch is left
	// Aside says that no task will go on with it. It stays until a person deletes it.
	Aside bool `json:"aside,omitempty"`
}

// Kept lists all that this clone has in the repository, for open tasks too.
func (r *Repo) Kept(ctx context.Context) ([]Kept, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", heads+branchPrefix)
	if err != nil {
		return nil, err
	}
	var all []Kept
	for line := range strings.Lines(out) {
		commit, branch, _ := strings.Cut(strings.TrimSpace(line), " "+heads)
		o := r.ownerOf(branch)
		if o != r.owner(o.ID) {
			continue
		}
		kept := Kept{ID: o.ID, Branch: branch, Commit: commit, Aside: strings.Contains(branch, asideMark)}
		if !kept.Aside && exists(r.TreeDir(o.ID)) {
			kept.Dir = r.TreeDir(o.ID)
		}
		all = append(all, kept)
	}
	folders, _ := os.ReadDir(filepath.Join(r.Home, "tasks"))
	for _, folder := range folders {
		if strings.Contains(folder.Name(), asideMark) {
			all = append(all, Kept{Dir: filepath.Join(r.Home, "tasks", folder.Name()), Aside: true})
		}
	}
	return all, nil
}
