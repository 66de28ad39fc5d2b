package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrBypassed says that the target was moved from a task's work tree.
var ErrBypassed = errors.New("past the tests and the landing")

// Bypassed gives ErrBypassed for as long as the target holds a commit that was made in a task's tree, which
// a landing never puts there, or lacks one that was taken off it there. The tree's reflog tells. What is
// done in the person's checkout cannot be told from their own work. The target is never moved back, since
// they may have built on it.
func (r *Repo) Bypassed(ctx context.Context, id string) error {
	made, replaced := readMoves(r.Existing(id).reflog(), r.Target)
	for _, commit := range made {
		ref, err := r.git(ctx, slices.Concat([]string{"for-each-ref", "--count=1", "--format=%(refname)", "--contains", commit}, r.targetRefs())...)
		if err != nil {
			return err
		}
		if ref != "" {
			return fmt.Errorf("commit %.12s of its work tree was put on %s of %s, %w", commit, r.Target, r.Name, ErrBypassed)
		}
	}
	for _, commit := range replaced {
		held, err := r.reaches(ctx, r.targetRef(), commit)
		if err != nil {
			return err
		}
		if !held {
			return fmt.Errorf("commit %.12s was taken off %s of %s from its work tree, %w", commit, r.Target, r.Name, ErrBypassed)
		}
	}
	return nil
}

// targetRefs are the patterns of the refs that stand for the target.
func (r *Repo) targetRefs() []string {
	if r.Push {
		return []string{r.targetRef(), r.seenRef(), "refs/remotes/*/" + r.Target}
	}
	return []string{r.targetRef()}
}

// readMoves gives the commits that were made in a tree, and those at which the target stood before it was moved as that tree's branch.
func readMoves(log, target string) (made, replaced []string) {
	seen, arrived := map[string]bool{}, ""
	for entry := range strings.SplitSeq(log, "\n") {
		before, _, _ := strings.Cut(entry, " ")
		commit, note := reflogEntry(entry)
		seen[before] = true
		if !seen[commit] && makes(note) {
			made = append(made, commit)
		}
		seen[commit] = true
		switch {
		case switchesTo(note, target):
			arrived = commit
		case strings.HasPrefix(note, "checkout: "), strings.HasPrefix(note, "taskboard: "), note == "":
			arrived = ""
		case arrived != "":
			replaced, arrived = append(replaced, arrived), ""
		}
	}
	return made, replaced
}
