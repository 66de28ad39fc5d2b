package repo

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"taskboard/store/durable"
	"taskboard/store/task"
)

const branchPrefix = "taskboard/"

// plain keeps of text what fits in any file's or ref's name.
func plain(text string) string {
	fit := strings.Map(func(c rune) rune {
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' {
			return c
		}
		return '-'
	}, text)
	return fit[:min(len(fit), 100)]
}

// fileName differs for different texts, also where the file system ignores case.
func fileName(text string) string {
	name := strings.ToLower(plain(text))
	if name == text && name != "" {
		return name
	}
	return name + "." + task.Digest(text)
}

// owner is the task that a branch belongs to. It is recorded in the code
// repository, where every board sees it, before the branch is made.
type owner struct {
	Clone string `json:"clone"`
	Repo  string `json:"repo"`
	ID    string `json:"id"`
}

func (r *Repo) owner(id string) owner { return owner{task.Digest(r.Clone), r.Name, id} }

// shared joins a path under the folder that all boards have in the code repository.
func (r *Repo) shared(elem ...string) string {
	return filepath.Join(append([]string{r.CommonDir, "taskboard-work"}, elem...)...)
}

func (r *Repo) ownerFile(branch string) string {
	return r.shared("branches", strings.ToLower(strings.TrimPrefix(branch, branchPrefix)))
}

// ownerOf is zero for a branch that no task has.
func (r *Repo) ownerOf(branch string) (o owner) {
	_ = json.Unmarshal([]byte(readText(r.ownerFile(branch))), &o)
	return o
}

// branchNames gives the name that a task's branch has, and the one for when that is taken.
func (r *Repo) branchNames(id string) []string {
	unique := branchPrefix + plain(id) + "." + task.Digest(r.Clone, r.Name, id)
	if !fitsBranch(id) {
		return []string{unique}
	}
	return []string{branchPrefix + id, unique}
}

// fitsBranch reports whether an id can end a branch's name as it is, and name the file of its owner.
func fitsBranch(id string) bool {
	for part := range strings.SplitSeq(id, ".") {
		if part == "" || plain(part) != part {
			return false
		}
	}
	lower := strings.ToLower(id)
	return len(id) <= 128 && !strings.HasSuffix(lower, ".lock") && !strings.HasSuffix(lower, ".new") && !strings.Contains(lower, asideMark)
}

// branchOf is empty for a task that has no branch.
func (r *Repo) branchOf(id string) string {
	for _, branch := range r.branchNames(id) {
		if r.ownerOf(branch) == r.owner(id) {
			return branch
		}
	}
	return ""
}

// reserve gives a task a branch name that no other task and no person has.
func (r *Repo) reserve(ctx context.Context, id string) (string, error) {
	lock, err := r.lockTrees(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname)", heads+branchPrefix)
	if err != nil {
		return "", err
	}
	taken := strings.ToLower(strings.ReplaceAll(out+"\n", "\n", "/\n"))
	for _, branch := range r.branchNames(id) {
		if exists(r.ownerFile(branch)) || strings.Contains(taken, strings.ToLower(heads+branch+"/")) {
			continue
		}
		return branch, r.own(branch, id)
	}
	return "", fmt.Errorf("%s has branches of its own named %s; rename them", r.Dir, strings.Join(r.branchNames(id), " and "))
}

func (r *Repo) own(branch, id string) error {
	text, err := json.Marshal(r.owner(id))
	if err != nil {
		return err
	}
	if err := durable.MkdirAll(r.shared("branches"), 0o777); err != nil {
		return err
	}
	return writeText(r.ownerFile(branch), string(text))
}

func (r *Repo) roomForBranches(ctx context.Context) error {
	tip, err := r.resolve(ctx, heads+strings.TrimSuffix(branchPrefix, "/"))
	if tip != "" {
		return fmt.Errorf("%s has a branch named taskboard, beside which git allows no %sID; rename it", r.Dir, branchPrefix)
	}
	return err
}
