package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
)

const heads = "refs/heads/"

func (r *Repo) targetRef() string { return heads + r.Target }

// seenRef holds the remote's tip as last seen. The remote-tracking branch would not
// do: a clone of one branch has none for another, and the local branch may lag.
func (r *Repo) seenRef() string { return "refs/taskboard/seen/" + fileName(r.Target) }

// see notes the remote's tip, or with "" that it has no such branch.
func (r *Repo) see(ctx context.Context, tip string) error {
	lock, err := proc.AwaitLock(ctx, r.shared("seen.lock"))
	if err != nil {
		return err
	}
	defer lock.Release()
	// Only a git that was killed can have left this, and it would keep the ref as it is for good.
	_ = os.Remove(filepath.Join(r.CommonDir, r.seenRef()+".lock"))
	args := []string{"update-ref", r.seenRef(), tip}
	if tip == "" {
		args = []string{"update-ref", "-d", r.seenRef()}
	}
	_, err = r.git(ctx, args...)
	return err
}

// Tip gives the commit at the tip of the target, as this repository last saw it. It asks no remote.
func (r *Repo) Tip(ctx context.Context) (string, error) {
	if r.Push {
		seen, err := r.resolve(ctx, r.seenRef())
		if err != nil || seen != "" {
			return seen, err
		}
	}
	tip, err := r.resolve(ctx, r.targetRef())
	if err == nil && tip == "" {
		return "", fmt.Errorf("%s has no branch %s any more; create it, or add the repository again", r.Dir, r.Target)
	}
	return tip, err
}

// Latest gives the tip that work starts from and lands on. With Push it asks the
// remote, and fetches; until the remote has the branch, that is this repository's own.
// It first undoes what a killed landing did to the person's checkout, and frees its index.
func (r *Repo) Latest(ctx context.Context) (string, error) {
	if err := r.opened(func(g *git.Repo) error { return g.Recover(ctx) }); err != nil {
		return "", err
	}
	if !r.Push {
		return r.Tip(ctx)
	}
	tip, err := r.fetch(ctx)
	if err != nil {
		return "", err
	}
	if err := r.see(ctx, tip); err != nil {
		return "", err
	}
	if tip == "" {
		return r.Tip(ctx)
	}
	r.follow(ctx, tip)
	return tip, nil
}

// knownTips gives the commits whose history is the target's and not a task's: the target's tip here,
// its tip on the remote as last fetched, and the one that the task got, which the person may since have amended.
func (r *Repo) knownTips(ctx context.Context, id string) ([]string, error) {
	tip, err := r.resolve(ctx, r.targetRef())
	if err != nil {
		return nil, err
	}
	tips := []string{tip, r.baseOf(ctx, id)}
	if r.Push {
		// A remote that is gone is for the landing to report. It must not keep work from being committed.
		_ = r.onRemote(ctx, func(remote git.Remote) error {
			tracked, err := remote.Tracked()
			if err == nil && !tracked.IsZero() {
				tips = append(tips, tracked.String())
			}
			return err
		})
	}
	return slices.DeleteFunc(tips, func(tip string) bool { return tip == "" }), nil
}

// Holds reports whether commit is tip or one of its ancestors. One that this repository lacks is neither.
func (r *Repo) Holds(ctx context.Context, tip, commit string) (bool, error) {
	if !plumbing.IsHash(commit) {
		return false, fmt.Errorf("%q is not the hash of a commit", commit)
	}
	found, err := r.resolve(ctx, commit)
	if err != nil || found == "" {
		return false, err
	}
	return r.reaches(ctx, tip, found)
}

// Has reports whether the repository has a commit.
func (r *Repo) Has(ctx context.Context, commit string) (bool, error) {
	found, err := r.resolve(ctx, commit)
	return found != "", err
}
