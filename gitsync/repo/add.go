package repo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"taskboard/gitsync/git"
)

// Add opens a repository for the first time, and refuses one in which tasks
// could not work. The target defaults to the branch that is checked out, and is
// created from what is checked out if it is missing. The result has Dir and Target to store.
func Add(ctx context.Context, o Options) (*Repo, error) {
	r, err := Open(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := r.apart(ctx); err != nil {
		return nil, err
	}
	if err := r.chooseTarget(ctx); err != nil {
		return nil, err
	}
	if err := r.canLand(ctx); err != nil {
		return nil, err
	}
	if err := r.checkCopy(ctx); err != nil {
		return nil, err
	}
	tip, err := r.resolve(ctx, r.targetRef())
	if err != nil {
		return nil, err
	}
	head, err := r.resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	start := cmp.Or(tip, head)
	if start == "" {
		return nil, fmt.Errorf("%s has no commit to start from; make a first commit there", r.Dir)
	}
	if err := r.Supported(ctx, start); err != nil {
		return nil, err
	}
	if tip == "" {
		if _, err := r.git(ctx, "update-ref", "-m", "taskboard: created as the target", r.targetRef(), start, ""); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// apart refuses the board's own repository, and work trees inside the checkout.
func (r *Repo) apart(ctx context.Context) error {
	if r.Board != "" {
		board, err := call{dir: r.Board}.run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
		if err != nil {
			return err
		}
		if sameFile(board, r.CommonDir) {
			return fmt.Errorf("%s is the board's own repository, where an agent's change could rewrite tasks and the policy; keep the code in a repository of its own", r.Dir)
		}
	}
	if strings.HasPrefix(r.Home, r.Dir+string(filepath.Separator)) {
		return fmt.Errorf("work trees would lie inside the checkout %s; set XDG_STATE_HOME to a folder outside it", r.Dir)
	}
	return nil
}

func (r *Repo) chooseTarget(ctx context.Context) error {
	if r.Target == "" {
		ref, err := r.git(ctx, "symbolic-ref", "--quiet", "HEAD")
		if git.ExitCode(err) == 1 {
			return fmt.Errorf("%s has no branch checked out; name the branch that work lands on", r.Dir)
		}
		if err != nil {
			return err
		}
		r.Target = strings.TrimPrefix(ref, heads)
	}
	_, err := r.git(ctx, "check-ref-format", r.targetRef())
	if err != nil || r.Target == "HEAD" || r.Target == "@" || strings.HasPrefix(r.Target, "-") || strings.HasPrefix(r.Target, "refs/") {
		return fmt.Errorf("%q cannot be the name of a branch", r.Target)
	}
	if strings.HasPrefix(strings.ToLower(r.Target)+"/", branchPrefix) {
		return fmt.Errorf("work cannot land on %s: tasks' own branches are named %sID", r.Target, branchPrefix)
	}
	return r.roomForBranches(ctx)
}

// canLand refuses a repository in which every landing would fail. It asks no remote.
func (r *Repo) canLand(ctx context.Context) error {
	if r.Push {
		return r.onRemote(ctx, func(git.Remote) error { return nil })
	}
	return r.opened(func(*git.Repo) error { return nil })
}
