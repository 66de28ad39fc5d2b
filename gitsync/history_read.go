package gitsync

import (
	"context"
	"math"
	"slices"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// historyPlan is what the index needs to become that of another tip.
type historyPlan struct {
	// Of the stored commits, the oldest kept stay as they are.
	stored, kept int64
	// added have been read to go on top of those, and steps, newest first, are still to be.
	added int64
	steps []plannedCommit
}

// plannedCommit is a git.Step without what can be read again, since a plan may hold every commit.
type plannedCommit struct {
	hash   git.Hash
	late   int32
	others int64
}

// plan walks from tip until the rest of the walk is known to be what the index has. A merge lists the commits of
// both sides by date, so a commit's being indexed does not show that. The same commits must be waiting for their turn,
// and neither walk may have listed any that the other still has before it.
func (h historian) plan(ctx context.Context, r store.Reader, tip git.Hash, limit int) (p historyPlan, err error) {
	p.stored, err = r.CountCommits()
	if err != nil || tip.IsZero() {
		return p, err
	}
	lowest := int64(math.MaxInt64)
	joins := func(s git.Step) (bool, error) {
		n, others, err := r.PlaceOf(s.Hash, s.At)
		if err != nil || n == 0 || n > lowest {
			return false, err
		}
		lowest = n
		if others != s.Others {
			return false, nil
		}
		return r.SelfContained(n)
	}
	err = h.repo.Walk(ctx, tip, h.shallow, func(s git.Step) (more bool, err error) {
		if p.stored > 0 {
			joined, err := joins(s)
			if joined || err != nil {
				p.kept = lowest
				return false, err
			}
		}
		if len(p.steps) == limit {
			return false, errFar
		}
		p.steps = append(p.steps, plannedCommit{s.Hash, s.Late, s.Others})
		if len(p.steps)%pieceRows == 0 {
			h.report(Counting, len(p.steps), 0)
		}
		return true, nil
	})
	return p, err
}

// historyPiece is some commits, oldest first, ready to be stored.
type historyPiece struct {
	commits []store.Commit
	runs    []task.Run
}

func (p historyPiece) save(tx *store.Tx) error {
	if err := tx.SaveRun(p.runs...); err != nil {
		return err
	}
	return tx.AddCommits(p.commits)
}

// readPiece takes the oldest steps off a plan, until they make about so many rows.
func (h historian) readPiece(ctx context.Context, p *historyPlan, rows int) (piece historyPiece, err error) {
	started := map[task.RunID]int{}
	for rows > 0 && len(p.steps) > 0 {
		if err := ctx.Err(); err != nil {
			return piece, err
		}
		step := p.steps[len(p.steps)-1]
		p.steps, p.added = p.steps[:len(p.steps)-1], p.added+1
		e, parents, err := h.repo.Entry(ctx, step.hash)
		if err != nil {
			return piece, err
		}
		t := trailersOf(e.Message)
		c := store.Commit{N: p.kept + p.added, Hash: e.Hash, At: e.At, Action: t.action(), Others: step.others}
		if step.late > 0 {
			c.Above = c.N + int64(step.late)
		}
		c.Touches, err = h.touches(e, t, parents)
		if err != nil {
			return piece, err
		}
		piece.commits, rows = append(piece.commits, c), rows-1-len(c.Touches)

		run, ok := t.receipt(e.Message)
		if !ok {
			continue
		}
		// Saving a start and then its end would come to the same, at three times the cost.
		at, known := started[run.ID]
		if known && piece.runs[at].Outcome == task.Running && piece.runs[at].Task == run.Task {
			piece.runs[at] = run
			continue
		}
		if !known {
			started[run.ID] = len(piece.runs)
		}
		piece.runs = append(piece.runs, run)
	}
	return piece, nil
}

// touches gives the tasks of a commit. The board's own commits name theirs. Only the
// others, and the moves made by `archive`, need their trees compared. A merge edits nothing.
func (h historian) touches(e git.Entry, t trailers, parents []git.Hash) (touches []store.Touch, err error) {
	places := map[task.ID]int{}
	add := func(id task.ID) *store.Touch {
		if _, known := places[id]; !known {
			places[id], touches = len(touches), append(touches, store.Touch{Task: id})
		}
		return &touches[places[id]]
	}
	for _, id := range t["Task"] {
		add(task.ID(id)).Creates = t.action() == "create"
	}
	if h.shallow.Cuts(e.Hash) {
		parents = nil
	}
	if len(parents) > 1 || t["Action"] != nil && t.action() != "archive" {
		return touches, nil
	}
	var parent git.Hash
	if len(parents) == 1 {
		parent = parents[0]
	}
	changes, err := h.repo.Diff(parent, e.Hash)
	if err != nil {
		return nil, err
	}
	// What a policy ignores changes with time, and the index must not.
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !config.Policy{}.IsTask(c.Path) })
	if parent.IsZero() {
		h.repo.SortForReading(changes)
	}
	for _, c := range changes {
		old, next := h.idIn(c.Old, c.New.IsZero()), h.idIn(c.New, false)
		if old == "" && next == "" {
			add(store.Nameless(c.Path))
		}
		if next != "" {
			add(next)
		}
		if old != "" && old != next {
			add(old).Vacated = c.Path
		}
	}
	return touches, nil
}

// idIn gives the id in a version of a file, or "". A partial clone is not made to fetch each
// old version: their commits are found by the file's path. Only following a move needs one.
func (h historian) idIn(blob git.Hash, fetch bool) task.ID {
	if blob.IsZero() {
		return ""
	}
	read := h.repo.BlobAtHand
	if fetch {
		read = h.repo.Blob
	}
	data, err := read(blob, taskfile.MaxSize)
	if err != nil {
		return ""
	}
	return taskfile.IDOf(data)
}
