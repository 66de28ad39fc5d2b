package repo

import (
	"context"
	"slices"
	"strings"
)

// strayedTo gives the commit of someone else's that the agent switched to or rebased on, if
// snapshot is built on it. What the agent merges into its branch is its work, and does not count.
func (l leftovers) strayedTo(ctx context.Context, snapshot string) (string, error) {
	entries := strings.Split(l.tree.reflog(), "\n")
	for i, entry := range slices.Backward(entries) {
		commit, note := reflogEntry(entry)
		if note == settledNote || switchesTo(note, l.tree.Branch) {
			break
		}
		if !arrival(note) {
			continue
		}
		foreign, err := l.foreign(ctx, commit, entries[:i])
		if err != nil {
			return "", err
		}
		built, err := l.repo.reaches(ctx, snapshot, commit)
		if err != nil || foreign && built {
			return commit, err
		}
	}
	return "", nil
}

// foreign reports whether neither the target nor what was done in the tree earlier holds a commit.
func (l leftovers) foreign(ctx context.Context, commit string, earlier []string) (bool, error) {
	revisions := commit + "\n^" + l.repo.targetRef() + "\n"
	for _, entry := range earlier {
		if own, note := reflogEntry(entry); own != "" && !arrival(note) {
			revisions += "^" + own + "\n"
		}
	}
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", "--stdin"}
	if l.repo.Push {
		args = append(args, "--not", "--remotes=*/"+l.repo.Target)
	}
	out, err := l.call().fed(revisions).run(ctx, args...)
	return out != "", err
}

// transplant gives one commit with only what snapshot changes since other, on the commit at
// which other left the target. Where that needs what other has, the files get conflict markers.
func (l leftovers) transplant(ctx context.Context, snapshot, other string) (string, error) {
	change, err := l.repo.ChangeOf(ctx, other)
	if err != nil {
		return "", err
	}
	undone, err := l.write(ctx, change.From+"^{tree}", other)
	if err != nil {
		return "", err
	}
	merged, err := l.join(ctx, snapshot, undone)
	if err != nil {
		return "", err
	}
	return l.write(ctx, merged+"^{tree}", change.From)
}

// ownWork gives snapshot, less the commits of a branch that the agent strayed to. It also gives
// the branch's tip as what must be joined with that, or "" if a rebase has put the tip on them too.
func (l leftovers) ownWork(ctx context.Context, snapshot, tip string) (work, rest string, err error) {
	other, err := l.strayedTo(ctx, snapshot)
	if err != nil || other == "" {
		return snapshot, tip, err
	}
	work = snapshot
	if tip != "" {
		rebased, err := l.repo.reaches(ctx, tip, other)
		if err != nil {
			return "", "", err
		}
		if rebased {
			work, err = l.join(ctx, snapshot, tip)
			if err != nil {
				return "", "", err
			}
			tip = ""
		}
	}
	work, err = l.transplant(ctx, work, other)
	return work, tip, err
}
