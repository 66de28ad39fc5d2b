package gitsync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
)

const (
	// unmergedSubject is the title of the inbox entry that lists what waits for a merge.
	unmergedSubject = "held until the merge"
	// unmergedShown is how many tasks that entry names.
	unmergedShown = 20
)

// holdUnmerged follows a pull that ended with fault. If that has fetched theirs and cannot
// merge it, the tasks that it changes are held: it may well cancel or finish them.
func (s *syncer) holdUnmerged(ctx context.Context, theirs git.Hash, fault error) error {
	if fault == nil {
		return s.releaseUnmerged(ctx)
	}
	if !errors.Is(fault, task.ErrConflict) && !errors.Is(fault, git.ErrBusy) || theirs.IsZero() {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	v, err := s.Import(ctx)
	if err != nil {
		return err
	}
	ids, err := s.changedBy(ctx, v.Head, theirs)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(tx *Tx) error {
		merged, err := s.repo.Contains(ctx, tx.Tip, theirs)
		if merged || err != nil {
			return err
		}
		return tx.hold(ids, s.remote.String(), theirs.String())
	})
}

// changedBy lists the tasks that theirs changes, and the follow-ups that rest on those.
func (cl *Clone) changedBy(ctx context.Context, head Head, theirs git.Hash) (map[task.ID]bool, error) {
	ids := map[task.ID]bool{}
	if head.Tip.IsZero() {
		return ids, nil
	}
	bases, err := cl.repo.MergeBases(ctx, head.Tip, theirs)
	if err != nil {
		return nil, err
	}
	if len(bases) == 0 {
		bases = []git.Hash{{}}
	}
	m := &treeMerge{Clone: cl, head: head}
	for _, base := range bases {
		all, err := m.lineages(base, head.Tip, theirs)
		if err != nil {
			return nil, err
		}
		for _, l := range all {
			if !l.ours.none() && l.theirs != l.base && l.theirs != l.ours {
				id := task.ID(byID(l.ours))
				ids[id], ids[task.FollowUp(id)] = true, true
			}
		}
	}
	return ids, nil
}

// releaseUnmerged frees what is held, if anything is.
func (cl *Clone) releaseUnmerged(ctx context.Context) error {
	meta, err := cl.store.Read().Meta()
	if err != nil || meta[store.Unmerged] == "" {
		return err
	}
	return cl.Write(ctx, func(tx *Tx) error { return tx.hold(nil, "", "") })
}

// releaseMerged frees what is held once the branch has the fetched commit, whoever merged it.
func (im *importer) releaseMerged() error {
	meta, err := im.tx.Meta()
	if err != nil || meta[store.Unmerged] == "" {
		return err
	}
	merged, err := im.clone.repo.Contains(im.ctx, im.tip, plumbing.NewHash(meta[store.Unmerged]))
	if !merged {
		return err
	}
	return im.tx.hold(nil, "", "")
}

// hold makes these tasks, and no others, wait for the merge of a remote branch that is at commit.
func (tx *Tx) hold(ids map[task.ID]bool, remote, commit string) error {
	concerned, err := tx.HeldForMerge()
	if err != nil {
		return err
	}
	concerned = append(concerned, sorted(ids)...)
	slices.Sort(concerned)
	var open []string
	for _, id := range slices.Compact(concerned) {
		was, err := tx.Find(id)
		if err != nil {
			return err
		}
		t := was
		t.Unmerged = ""
		if ids[id] && t.ID != "" {
			t.Unmerged = remote
		}
		if t.Unmerged != "" && !t.Marks.Status.Closed() {
			open = append(open, string(id))
		}
		if t.Unmerged == was.Unmerged {
			continue
		}
		if _, err := tx.Save(was, t); err != nil {
			return err
		}
	}
	if _, err := tx.SetAlert(store.AlertOf(task.NeedsSync, unmergedSubject, "", waitingFor(remote, open))); err != nil {
		return err
	}
	return tx.SetMeta(store.Unmerged, commit)
}

func waitingFor(remote string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	names := strings.Join(ids[:min(len(ids), unmergedShown)], ", ")
	if len(ids) > unmergedShown {
		names += fmt.Sprintf(" and %d more", len(ids)-unmergedShown)
	}
	return fmt.Errorf("what %s has changed is not started or claimed until `taskboard sync` can merge it: %s", remote, names)
}
