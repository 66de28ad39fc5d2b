package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// live finds the branch that holds the board, and its tip. Before the first
// import, and after the branch was renamed, the checked-out policy names it.
func (cl *Clone) live(last Head) (branch string, tip git.Hash, err error) {
	if last.Branch != "" {
		tip, err = cl.repo.Tip(last.Branch)
		if err != nil || !tip.IsZero() {
			return last.Branch, tip, err
		}
	}
	text, _ := os.ReadFile(filepath.Join(cl.repo.Dir, config.PolicyFile))
	policy, _, err := config.ParsePolicy(text)
	if err != nil {
		return "", tip, err
	}
	tip, err = cl.repo.Tip(policy.Branch)
	if err != nil || !tip.IsZero() {
		return policy.Branch, tip, err
	}
	current, _, err := cl.repo.Head()
	if err == nil && (current != policy.Branch || !last.Tip.IsZero()) {
		err = fmt.Errorf("the board's branch, %[1]s, does not exist here; check it out, rename yours back with `git branch -m %[1]s`, or correct `branch` in %[2]s",
			policy.Branch, config.PolicyFile)
	}
	return policy.Branch, tip, err
}

// importTip takes in what has happened to the branch: commits that it has lost, write-backs that have arrived, and changed files.
func (cl *Clone) importTip(ctx context.Context, tx *Tx, reread bool) (err error) {
	branch, tip, err := cl.live(tx.Head())
	if err != nil {
		return err
	}
	if tx.outdated {
		reread, tx.outdated = true, false
		if err := tx.SetMeta(store.Reread, ""); err != nil {
			return err
		}
	}
	dropped, rewound, err := cl.requeue(ctx, tx, branch, tip)
	if err != nil {
		return err
	}
	landings, err := tx.Landings()
	if err != nil {
		return err
	}
	// The database must not get ahead of git: after a power cut the outbox would be empty and the commit gone.
	// Nothing is stored before this returns, so the files are read while the disk is waited for.
	var hardening errgroup.Group
	defer func() { err = cmp.Or(err, hardening.Wait()) }()
	moving := branch
	if slices.Contains(landings, tip.String()) {
		hardening.Go(func() error { return cl.repo.HardenLanded(moving) })
	} else if tip != tx.Tip {
		hardening.Go(func() error { return cl.repo.Harden(moving) })
	}
	landed, err := cl.acknowledge(ctx, tx, tip, landings)
	landed = append(landed, dropped...)
	if err != nil || branch == tx.Branch && tip == tx.Tip && len(landed) == 0 && !reread {
		return err
	}
	// A commit may move the board to another branch; the policy there is not followed further.
	s := cl.commitSource(tx.Tip, tip)
	changes, err := s.changes()
	if err != nil || slices.ContainsFunc(changes, isPolicy) {
		named, moved := cl.namedBranch(tip)
		if named != branch && named != tx.Policy.Branch && !moved.IsZero() {
			branch, tip, s = named, moved, cl.commitSource(tx.Tip, moved)
		}
	}

	im := newImporter(ctx, cl, tx, s)
	im.tip, im.rewound, im.reread, im.written = tip, rewound, reread, slices.Contains(landings, tip.String())
	if err := im.run(landed); err != nil {
		return err
	}
	proc.Step("import.read")
	tx.Branch, tx.Tip = branch, tip
	return cmp.Or(tx.SetMeta(store.Branch, branch), tx.SetMeta(store.Tip, tip.String()))
}

// namedBranch gives the branch that a commit's policy names, and its tip if it exists.
func (cl *Clone) namedBranch(commit git.Hash) (branch string, tip git.Hash) {
	policy, valid := cl.policyIn(commit)
	if !valid {
		return "", tip
	}
	tip, _ = cl.repo.Tip(policy.Branch)
	return policy.Branch, tip
}

// acknowledge empties the outbox of what has reached the branch, and returns those entries' tasks.
func (cl *Clone) acknowledge(ctx context.Context, tx *Tx, tip git.Hash, landings []string) (tasks []task.ID, err error) {
	for _, landing := range landings {
		arrived := landing == tip.String()
		if !arrived && tip != tx.Tip {
			arrived, err = cl.repo.Contains(ctx, tip, plumbing.NewHash(landing))
			if err != nil {
				return nil, err
			}
		}
		if arrived {
			ids, err := tx.Landed(landing)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, ids...)
		}
	}
	return tasks, nil
}
