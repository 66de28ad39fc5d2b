// Package gitsync keeps the two truths in step: import takes the committed
// files into the database, write-back takes the outbox into commits, and sync
// takes commits to and from a remote. It knows nothing of commands or agents.
package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Link joins a repository to its sidecar. It is safe for concurrent use.
type Link struct {
	Repo  *git.Repo
	Store *store.Store
	Clone string
	Clock func() time.Time
	// Progress, if set, is told how far an import has come.
	Progress func(done, total int)
}

// Head is the board as a whole at one moment.
type Head struct {
	Branch string
	Tip    git.Hash
	Policy config.Policy
	// Unsound is set while the board has never had a valid policy. Nothing may
	// be claimed or approved then: who is a person, and whether there is an
	// arbiter, are unknown.
	Unsound error
	// outdated says that the files were indexed by other rules than this release's.
	outdated bool
}

// Context is what the policy adds to the reading of a task file.
func (h Head) Context() taskfile.Context {
	return taskfile.Context{Zone: h.Policy.Zone, Markets: h.Policy.Markets, Market: h.Policy.Market}
}

func (h *Head) setPolicy(text string) error {
	policy, problems, err := config.ParsePolicy([]byte(text))
	h.Policy, h.Unsound = policy, problems.Err()
	return err
}

// View reads a board that has been brought up to date.
type View struct {
	store.Reader
	Head
	Facts task.Facts
}

// Tx changes a board that has been brought up to date.
type Tx struct {
	*store.Tx
	Head
}

// View reads inside the transaction.
func (tx *Tx) View() View { return View{tx.Reader, tx.Head, tx.Facts} }

func (l *Link) facts(p config.Policy) task.Facts {
	return task.Facts{
		Now: l.Clock().UTC().Truncate(time.Second), Clone: l.Clone, People: p.People,
		Markets: p.Markets, Market: p.Market, Failures: p.Limits.Failures, Restarts: p.Limits.Restarts, Lease: p.Limits.Lease,
	}
}

// imported reads the board as it was last imported.
func imported(r store.Reader) (Head, error) {
	meta, err := r.Meta()
	if err != nil {
		return Head{}, err
	}
	head := Head{Branch: meta[store.Branch], Tip: plumbing.NewHash(meta[store.Tip]), outdated: meta[store.Reread] != ""}
	err = head.setPolicy(meta[store.Policy])
	return head, err
}

// live finds the branch that holds the board, and its tip. Before the first
// import, and after the branch was renamed, the checked-out policy names it.
func (l *Link) live(last Head) (branch string, tip git.Hash, err error) {
	if last.Branch != "" {
		if tip, err = l.Repo.Tip(last.Branch); err != nil || !tip.IsZero() {
			return last.Branch, tip, err
		}
	}
	text, _ := os.ReadFile(filepath.Join(l.Repo.Dir, config.PolicyFile))
	policy, _, err := config.ParsePolicy(text)
	if err != nil {
		return "", tip, err
	}
	if tip, err = l.Repo.Tip(policy.Branch); err != nil || !tip.IsZero() {
		return policy.Branch, tip, err
	}
	current, _, err := l.Repo.Head()
	if err == nil && (current != policy.Branch || !last.Tip.IsZero()) {
		err = fmt.Errorf("the board's branch, %[1]s, does not exist here; check it out, rename yours back with `git branch -m %[1]s`, or correct `branch` in %[2]s",
			policy.Branch, config.PolicyFile)
	}
	return policy.Branch, tip, err
}

// Look returns a view of the board. It takes no lock unless the branch has
// moved or something has expired, and it never commits.
func (l *Link) Look(ctx context.Context) (View, error) {
	if err := l.Repo.Recover(ctx); err != nil {
		return View{}, err
	}
	view := View{Reader: l.Store.Read()}
	var err error
	if view.Head, err = imported(view.Reader); err != nil {
		return view, err
	}
	branch, tip, err := l.live(view.Head)
	if err != nil {
		return view, err
	}
	view.Facts = l.facts(view.Policy)
	overdue, err := view.Overdue(view.Facts)
	if err != nil || !overdue && !view.outdated && branch == view.Branch && tip == view.Tip {
		return view, err
	}
	err = l.Write(ctx, func(tx *Tx) error {
		view.Head, view.Facts = tx.Head, tx.Facts
		return nil
	})
	return view, err
}

// Write runs work in one transaction, after importing the tip and letting
// time act, and lets time act again on what work has freed. The tip is read
// under the write lock, so an older import can never follow a newer one.
func (l *Link) Write(ctx context.Context, work func(*Tx) error) error {
	return l.write(ctx, false, work)
}

// Reread imports every file again, changed or not.
func (l *Link) Reread(ctx context.Context) error {
	return l.write(ctx, true, func(*Tx) error { return nil })
}

func (l *Link) write(ctx context.Context, reread bool, work func(*Tx) error) error {
	return l.Store.Write(func(inner *store.Tx) error {
		tx, err := l.begin(inner)
		if err != nil {
			return err
		}
		if err := l.importTip(ctx, tx, reread); err != nil {
			return err
		}
		if err := tx.Tick(); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return tx.Tick()
	})
}

func (l *Link) begin(inner *store.Tx) (*Tx, error) {
	head, err := imported(inner.Reader)
	tx := &Tx{inner, head}
	l.obey(tx)
	return tx, err
}

// obey makes the transaction follow its policy.
func (l *Link) obey(tx *Tx) {
	tx.Facts, tx.Arbitrated = l.facts(tx.Policy), tx.Policy.Arbiter != ""
}

func (l *Link) importTip(ctx context.Context, tx *Tx, reread bool) error {
	branch, tip, err := l.live(tx.Head)
	if err != nil {
		return err
	}
	if tx.outdated {
		reread, tx.outdated = true, false
		if err := tx.SetMeta(store.Reread, ""); err != nil {
			return err
		}
	}
	dropped, rewound, err := l.requeue(ctx, tx, branch, tip)
	if err != nil {
		return err
	}
	landed, err := l.acknowledge(ctx, tx, tip)
	landed = append(landed, dropped...)
	if err != nil || branch == tx.Branch && tip == tx.Tip && len(landed) == 0 && !reread {
		return err
	}
	// A commit may move the board to another branch; the policy there is not followed further.
	s := l.commitSource(tx.Tip, tip)
	if changes, err := s.changes(); err != nil || slices.ContainsFunc(changes, isPolicy) {
		if named, moved := l.namedBranch(tip); named != branch && named != tx.Policy.Branch && !moved.IsZero() {
			branch, tip, s = named, moved, l.commitSource(tx.Tip, moved)
		}
	}

	im := newImporter(ctx, l, tx, s)
	im.tip, im.rewound, im.reread = tip, rewound, reread
	if err := im.run(landed); err != nil {
		return err
	}
	proc.Step("import.read")
	tx.Branch, tx.Tip = branch, tip
	return cmp.Or(tx.SetMeta(store.Branch, branch), tx.SetMeta(store.Tip, tip.String()))
}

// namedBranch gives the branch that a commit's policy names, and its tip if it exists.
func (l *Link) namedBranch(commit git.Hash) (branch string, tip git.Hash) {
	blob, err := l.Repo.File(commit, config.PolicyFile)
	if err != nil || blob.IsZero() {
		return "", tip
	}
	text, _ := l.Repo.Blob(blob, taskfile.MaxSize)
	policy, problems, err := config.ParsePolicy(text)
	if err != nil || problems.Err() != nil {
		return "", tip
	}
	tip, _ = l.Repo.Tip(policy.Branch)
	return policy.Branch, tip
}

// acknowledge empties the outbox of what has reached the branch, and returns those entries' tasks.
func (l *Link) acknowledge(ctx context.Context, tx *Tx, tip git.Hash) (tasks []task.ID, err error) {
	landings, err := tx.Landings()
	if err != nil {
		return nil, err
	}
	for _, landing := range landings {
		arrived := landing == tip.String()
		if !arrived && tip != tx.Tip {
			if arrived, err = l.Repo.Contains(ctx, tip, plumbing.NewHash(landing)); err != nil {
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
