package gitsync

import (
	"context"
	"fmt"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/git"
	"taskboard/store/board"
	"taskboard/store/task"
)

// branchPatience bounds a look at the remote's branch, with its fetch.
const branchPatience = 45 * time.Second

// refusedOnBranch reports whether the remote's branch has taken back an approval that a claim rests on, and has the
// next rehearsal hear it. A refusal can be there and not at the arbiter: the remote may have refused the ref, or git alone pushed it.
func (c *contest) refusedOnBranch(ctx context.Context) (refused bool, err error) {
	var conditions []board.Condition
	for _, b := range c.last.Bids {
		if !b.Decision {
			conditions = append(conditions, b.If...)
		}
	}
	if len(conditions) == 0 {
		return false, nil
	}
	keeper, err := c.clone.Arbiter(ctx, c.policy)
	remote, ok := keeper.(*remoteKeeper)
	if !ok {
		return false, err
	}
	theirs, err := remote.branchBeyond(ctx, c.base)
	if err != nil || theirs.IsZero() {
		return false, err
	}
	head := Head{board.Rules{Policy: c.policy}, Position{Tip: c.base}}
	for _, condition := range conditions {
		file, err := c.clone.versionIn(head, theirs, condition.Task)
		if err != nil {
			return false, err
		}
		marks := file.Marks
		if marks.Status != "" && file.Status != marks.Status {
			marks = marks.Decided(file.Status, file.Spec)
		}
		if marks.Status != task.Done && marks.Compare(condition.Marks) > 0 {
			c.last.Heard[condition.Task], refused = board.Known{Marks: marks}, true
		}
	}
	return refused, nil
}

// branchBeyond fetches the tip of the remote's branch. It is zero if base has it, and for a clone that goes on alone.
func (r *remoteKeeper) branchBeyond(ctx context.Context, base git.Hash) (theirs git.Hash, err error) {
	err = r.reach(ctx, urgent, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, branchPatience)
		defer cancel()
		theirs, err = r.remote.Tip(ctx)
		if err == nil && !theirs.IsZero() {
			err = r.fetchIfLacking(ctx, theirs)
		}
		if err != nil {
			return fmt.Errorf("%w (%s)", arbiter.ErrUnreachable, task.OneLine(err.Error(), 300))
		}
		return nil
	})
	if err != nil {
		return git.Hash{}, r.unlessAlone(err)
	}
	has, err := r.clone.repo.Contains(ctx, base, theirs)
	if has || err != nil {
		return git.Hash{}, err
	}
	return theirs, nil
}

func (r *remoteKeeper) fetchIfLacking(ctx context.Context, commit git.Hash) error {
	has, err := r.clone.repo.Has(commit)
	if has || err != nil {
		return err
	}
	return r.remote.Fetch(ctx)
}
