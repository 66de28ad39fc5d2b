package gitsync

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// replay turns the board's commits that a reset has dropped into outbox entries again.
type replay struct {
	*Clone
	tx *Tx
	// files holds each task that the reset changed, as the entries so far leave
	// it. The version is zero while the task has no file.
	files map[task.ID]committed
	// rewound are the tasks whose revision a dropped commit had changed.
	rewound map[task.ID]bool
	entries []store.Entry
}

// requeue returns to the outbox what a reset since the last import has taken
// from someone else. It comes before the import, so that the board never acts on the loss.
func (cl *Clone) requeue(ctx context.Context, tx *Tx, branch string, tip git.Hash) (tasks []task.ID, rewound map[task.ID]bool, err error) {
	if branch != tx.Branch {
		return nil, nil, nil
	}
	dropped, err := cl.repo.Dropped(ctx, branch, tx.Tip, tip)
	if err != nil || len(dropped) == 0 {
		return nil, nil, err
	}
	r := replay{Clone: cl, tx: tx, files: map[task.ID]committed{}, rewound: map[task.ID]bool{}}
	before, after, err := r.versions(tx.Tip, tip)
	if err != nil {
		return nil, nil, err
	}
	for id := range before {
		r.files[id] = after[id]
	}
	purged, err := cl.purged(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, commit := range dropped {
		for _, old := range purged {
			gone, err := cl.repo.Contains(ctx, old, commit.Hash)
			if err != nil {
				return nil, nil, err
			}
			commit.Meant = commit.Meant || gone
		}
		if err := r.add(ctx, commit); err != nil {
			return nil, nil, err
		}
	}
	for _, e := range r.entries {
		tasks = append(tasks, e.Task)
	}
	return tasks, r.rewound, tx.Requeue(r.entries)
}

// purged lists the tips that sync has seen and that their remotes have since
// lost. A reset that follows such a rewrite must not bring anything back.
func (cl *Clone) purged(ctx context.Context) (tips []git.Hash, err error) {
	entries, _ := os.ReadDir(cl.repo.Home())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), memoPrefix) {
			continue
		}
		text, _ := os.ReadFile(cl.repo.Home(entry.Name()))
		tip := plumbing.NewHash(string(text))
		out, err := cl.repo.Run(ctx, "rev-list", "--ignore-missing", "-1", tip.String(), "--not", "--remotes", "--")
		if err != nil {
			return nil, err
		}
		if len(out) > 0 {
			tips = append(tips, tip)
		}
	}
	return tips, nil
}

// versions reads, from both commits, the tasks whose files differ between them.
func (r *replay) versions(from, to git.Hash) (before, after map[task.ID]committed, err error) {
	changes, err := r.repo.Diff(from, to)
	before, after = map[task.ID]committed{}, map[task.ID]committed{}
	for _, c := range changes {
		old, next := r.readVersion(r.tx.Head(), c.Path, c.Old), r.readVersion(r.tx.Head(), c.Path, c.New)
		// A file with no id has that of its path.
		id := cmp.Or(old.ID, next.ID)
		if old.data != nil {
			before[id] = old
		}
		if next.data != nil {
			after[cmp.Or(next.ID, id)] = next
		}
	}
	delete(before, "")
	return before, after, err
}

func (r *replay) add(ctx context.Context, commit git.Drop) error {
	event := eventOf(commit.Entry)
	if !byBoard(event) {
		return nil
	}
	before, after, err := r.versions(commit.Parent, commit.Hash)
	if err != nil {
		return err
	}
	run, hasReceipt := trailersOf(commit.Message).receipt(commit.Message)
	for _, id := range event.Tasks {
		old, next := before[id], after[id]
		now, changed := r.files[id]
		if old.revision != next.revision {
			r.rewound[id] = true
		}
		if !changed || commit.Meant {
			continue
		}
		e := store.Entry{
			Task: id, Op: event.Commit, Actor: task.Actor{Name: commit.Author.Name, Email: commit.Author.Email},
			At: event.At, Action: task.Action(event.Action), Title: cmp.Or(next.Spec.Title, now.Spec.Title),
		}
		if hasReceipt && run.Task == id {
			e.Run = &run
		}
		switch {
		case next.data == nil:
		case now.data == nil && e.Actor.Name == task.System().Name && old.data != nil:
			continue // the board's bookkeeping alone keeps no task alive
		case now.data == nil:
			e.Create, e.Path, r.files[id] = next.data, next.path, next
		case old.data == nil:
			continue
		case old.path != next.path:
			e.Path = next.path
		default:
			now.Spec = r.patch(ctx, &e, old, next, now.Spec)
			r.files[id] = now
		}
		r.entries = append(r.entries, e)
	}
	return nil
}

// patch gives e the change from old to next, as it applies to the definition now, and returns the result.
func (r *replay) patch(ctx context.Context, e *store.Entry, old, next committed, now task.Spec) task.Spec {
	want := now
	for _, key := range old.Spec.Diff(next.Spec) {
		carried, fits := taskfile.Carry(key, old.Spec, next.Spec, want, r.tx.Context(), textMerge(ctx, r.repo))
		want = carried
		if !fits {
			want = want.With(next.Spec, key)
		}
	}
	setKeys(e, now, want)
	if next.revision != old.revision {
		e.Revision = next.revision
	}
	if next.Marks != old.Marks {
		e.Patch.Marks, e.Patch.Reason = next.Marks, next.Reason
	}
	for _, c := range next.Comments {
		if !slices.ContainsFunc(old.Comments, func(had task.Comment) bool { return had.ID == c.ID }) {
			e.Patch.Comments = append(e.Patch.Comments, c)
		}
	}
	return want
}
