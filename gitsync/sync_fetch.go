package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store/durable"
	"taskboard/store/task"
)

// estranged is a conflict between two whole histories.
type estranged struct{ error }

func (e estranged) Unwrap() error { return e.error }

// fetch brings the remote's branch and gives its tip, zero if there is none.
// It refuses a branch that has lost commits which a push would bring back.
func (s *syncer) fetch(ctx context.Context) (theirs git.Hash, err error) {
	// Both are read before the remote is asked, so neither can be newer than its answer.
	seen := s.remembered()
	tracked, err := s.remote.Tracked()
	if err != nil {
		return theirs, err
	}
	// The fetch moves the remote-tracking branch, and what that knew must outlive a kill.
	if later, _ := s.repo.Contains(ctx, tracked, seen); later || seen.IsZero() {
		if err := s.remember(tracked); err != nil {
			return theirs, err
		}
	}
	theirs, err = s.remote.Tip(ctx)
	if err == nil && !theirs.IsZero() && theirs != tracked {
		err = s.remote.Fetch(ctx)
	}
	if err != nil {
		return theirs, fmt.Errorf("cannot fetch %s: %w\nCheck that `git fetch %s` works without asking anything", s.remote, err, proc.Word(s.remote.Name))
	}
	if theirs.IsZero() {
		return theirs, nil
	}
	proc.Step("sync.fetched")
	lost, err := s.lost(ctx, theirs, seen, tracked)
	if err == nil {
		err = s.remember(cmp.Or(lost, theirs))
	}
	if err != nil || lost.IsZero() {
		return theirs, err
	}
	return theirs, estranged{task.Conflict("%[1]s was rewritten: it no longer has the commit %.12[2]s, which a push would bring back. Nothing was changed.\n"+
		"To follow the rewrite and keep your later commits: `git rebase --onto %[1]s %.12[2]s %[3]s`.\n"+
		"To undo it: `git switch %[3]s && git merge %[1]s && git push %[4]s %[3]s`. Then sync again",
		proc.Word(s.remote.String()), lost, proc.Word(s.remote.Branch), proc.Word(s.remote.Name))}
}

// lost finds a commit of the board's branch that an earlier tip of the remote had, and theirs has not.
func (s *syncer) lost(ctx context.Context, theirs git.Hash, earlier ...git.Hash) (lost git.Hash, err error) {
	ours, err := s.repo.Tip(s.remote.Branch)
	if err != nil || ours.IsZero() {
		return lost, err
	}
	for _, tip := range slices.Compact(earlier) {
		if tip.IsZero() || tip == theirs {
			continue
		}
		// An earlier tip that git has pruned was never merged here.
		if has, err := s.repo.Has(tip); err != nil {
			return lost, err
		} else if !has {
			continue
		}
		shared, err := s.repo.MergeBases(ctx, ours, tip)
		if err != nil {
			return lost, err
		}
		for _, commit := range shared {
			kept, err := s.repo.Contains(ctx, theirs, commit)
			if err != nil {
				return lost, err
			}
			// The newest is wanted, since the fix replays all that comes after it.
			if older, _ := s.repo.Contains(ctx, lost, commit); !kept && !older {
				lost = commit
			}
		}
	}
	return lost, nil
}

const memoPrefix = "synced-"

// memo is the file with the remote's last accepted tip. The remote-tracking
// branch cannot serve alone: any `git fetch` moves it past a rewrite.
func (s *syncer) memo() string {
	return s.repo.Home(memoPrefix + task.Digest(s.remote.String()))
}

func (s *syncer) remembered() git.Hash {
	text, _ := os.ReadFile(s.memo())
	return plumbing.NewHash(string(text))
}

func (s *syncer) remember(tip git.Hash) error {
	if s.remembered() == tip {
		return nil
	}
	return durable.Replace(s.memo(), []byte(tip.String()))
}
