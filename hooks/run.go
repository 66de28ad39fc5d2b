package hooks

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
)

// inBoard runs a hook's work on the repository in dir, unless that only shares a board's hooks folder.
func inBoard(dir string, work func(*git.Repo) error) error {
	repo, err := git.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	_, noPolicy := os.Stat(filepath.Join(repo.Dir, config.PolicyFile))
	_, noSidecar := os.Stat(repo.Home())
	if noPolicy != nil && noSidecar != nil {
		return nil
	}
	return work(repo)
}

// Hold keeps write-backs waiting for as long as the hook that started this process runs.
func Hold(dir string) error {
	return inBoard(dir, func(repo *git.Repo) error { return repo.BeginCommit(os.Getppid()) })
}

// protectWriteBacks keeps the `git commit` that started this process from undoing one. It holds
// new ones back, refuses an amend of one, and returns the paths that it had to stage again.
func protectWriteBacks(ctx context.Context, repo *git.Repo, o gitsync.Options) (restaged []string, err error) {
	errBegin := errors.Join(repo.BeginCommit(os.Getppid()), repo.Recover(ctx))
	restaged, errRestage := repo.Restage(ctx)
	if err := errors.Join(errBegin, errRestage); err != nil {
		o.Log.Warn("the board may commit while you do", "cause", err)
	}
	if git.Amends(os.Getppid()) {
		return restaged, gitsync.CheckAmend(ctx, repo)
	}
	return restaged, nil
}

// PrepareCommitMsg protects write-backs from a commit that has skipped pre-commit.
// Git has read the index for the last time by now, so a stale one can only be refused.
func PrepareCommitMsg(ctx context.Context, dir string, o gitsync.Options) error {
	return inBoard(dir, func(repo *git.Repo) error {
		restaged, err := protectWriteBacks(ctx, repo, o)
		if err != nil || len(restaged) == 0 {
			return err
		}
		return task.Conflict("this commit would undo what the board has just committed in %q; run `git add` on that file, and commit again", restaged[0])
	})
}

// PreCommit checks what is staged in the work tree dir. From now until the
// `git commit` that started this process ends, write-backs hold back.
func PreCommit(ctx context.Context, dir string, c board.Caller, o gitsync.Options) (problems task.Problems, err error) {
	err = inBoard(dir, func(repo *git.Repo) error {
		problems, err = preCommit(ctx, repo, c, o)
		return err
	})
	return problems, err
}

func preCommit(ctx context.Context, repo *git.Repo, c board.Caller, o gitsync.Options) (task.Problems, error) {
	restaged, err := protectWriteBacks(ctx, repo, o)
	if err != nil {
		return nil, err
	}
	if len(restaged) > 0 {
		o.Log.Warn("staged again what the board has committed and the index has lost; `git rm` removes a task", "files", task.OneLine(strings.Join(restaged, ", "), 500))
	}
	var staged []git.Change
	var listing sync.WaitGroup
	listing.Go(func() { staged, err = repo.Staged(ctx) })
	// A sidecar that cannot be opened makes the check slower, not weaker.
	clone := gitsync.Unopened(repo, o)
	b, unopened := gitsync.Open(ctx, repo.Dir, o)
	if unopened == nil {
		defer func() { _ = b.Close() }()
		clone = b
	}
	listing.Wait()
	if err != nil {
		return nil, err
	}
	if leaks := gitsync.StagedLeaks(repo, c, staged); leaks != nil {
		return leaks, nil
	}
	found, err := clone.CheckStaged(ctx, staged, func(p config.Policy) bool {
		actor, err := clone.Actor(ctx, c, p)
		return err != nil || !actor.Person
	})
	if err != nil || unopened != nil || found.Problems.Err() != nil {
		return found.Problems, err
	}
	refused, err := b.Admit(ctx, c, found.Added)
	return append(found.Problems, refused...), err
}

// PostCommit imports after a commit or a merge. It never commits.
func PostCommit(ctx context.Context, dir string, o gitsync.Options) error {
	return inBoard(dir, func(repo *git.Repo) error {
		_ = repo.EndCommit(os.Getppid()) // the mark lapses anyway when git ends
		b, err := gitsync.Open(ctx, dir, o)
		if err != nil {
			return err
		}
		defer func() { _ = b.Close() }()
		_, err = b.Import(ctx)
		return err
	})
}

// Merge is the merge driver: it merges the files base and theirs into the file
// ours, all three being versions of path. On a conflict ours has the markers.
func Merge(ctx context.Context, dir, base, ours, theirs, path string) error {
	repo, err := git.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	var versions [3][]byte
	for i, name := range []string{base, ours, theirs} {
		versions[i], err = os.ReadFile(name)
		if err != nil {
			return err
		}
	}
	text, _ := os.ReadFile(filepath.Join(dir, config.PolicyFile))
	policy, _, err := config.ParsePolicy(text)
	if err != nil {
		policy, _, _ = config.ParsePolicy(nil)
	}
	merged, conflicts := gitsync.Merge(ctx, repo, gitsync.Head{Rules: board.Rules{Policy: policy}}, path, versions[0], versions[1], versions[2])
	if err := os.WriteFile(ours, merged, 0o666); err != nil || len(conflicts) == 0 {
		return err
	}
	return task.Conflict("%s: both sides changed %s", path, strings.Join(conflicts, " and "))
}
