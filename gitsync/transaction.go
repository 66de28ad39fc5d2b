package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Head is the board as a whole at one moment.
type Head struct {
	board.Rules
	Position
}

// Position is how far import has come.
type Position struct {
	Branch string
	Tip    git.Hash
	// outdated says that the files were indexed by other rules than this release's.
	outdated bool
}

func rulesOf(text string) (board.Rules, error) {
	policy, problems, err := config.ParsePolicy([]byte(text))
	return board.Rules{Policy: policy, PolicyFault: problems.Err()}, err
}

// Tx changes a board that has been brought up to date.
type Tx struct {
	*board.Tx
	Position
}

// Head gives the rules and the position that the transaction has come to.
func (tx *Tx) Head() Head { return Head{tx.Rules, tx.Position} }

// View reads inside the transaction.
func (tx *Tx) View() View { return View{tx.Reader, tx.Head(), tx.Facts} }

// Inbox reads everything that needs a person, most urgent first.
func (v View) Inbox() ([]board.InboxEntry, error) { return board.Inbox(v.Reader, v.Facts) }

// View reads a board that has been brought up to date.
type View struct {
	store.Reader
	Head
	Facts task.Facts
}

func (cl *Clone) facts(p config.Policy) task.Facts {
	return task.Facts{
		Now: cl.clock().UTC().Truncate(time.Second), Clone: cl.id, People: p.People, Format1: p.Format == 1,
		Markets: p.Markets, Market: p.Market, Failures: p.Limits.Failures, Restarts: p.Limits.Restarts, Attempts: p.Limits.Attempts, Lease: p.Limits.Lease,
	}
}

// imported reads the board as it was last imported.
func imported(r store.Reader) (Head, error) {
	meta, err := r.Meta()
	if err != nil {
		return Head{}, err
	}
	head := Head{Position: Position{Branch: meta[store.Branch], Tip: plumbing.NewHash(meta[store.Tip]), outdated: meta[store.Reread] != ""}}
	head.Rules, err = rulesOf(meta[store.Policy])
	return head, err
}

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

// Import returns a view of the board. It takes no lock unless the branch has
// moved or something has expired, and it never commits.
func (cl *Clone) Import(ctx context.Context) (View, error) {
	if err := cl.repo.Recover(ctx); err != nil {
		return View{}, err
	}
	view := View{Reader: cl.store.Read()}
	var err error
	view.Head, err = imported(view.Reader)
	if err != nil {
		return view, err
	}
	branch, tip, err := cl.live(view.Head)
	if err != nil {
		return view, err
	}
	view.Facts = cl.facts(view.Policy)
	overdue, err := board.Overdue(view.Reader, view.Facts)
	if err != nil || !overdue && !view.outdated && branch == view.Branch && tip == view.Tip {
		return view, err
	}
	err = cl.Write(ctx, func(tx *Tx) error {
		view.Head, view.Facts = tx.Head(), tx.Facts
		return nil
	})
	return view, err
}

// Write runs work in one transaction, after importing the tip and letting
// time act, and lets time act again on what work has freed. The tip is read
// under the write lock, so an older import can never follow a newer one.
//
// Work that needs the arbiter is rolled back, and run again once that has
// answered. So it must not change its own input, or act outside the transaction.
func (cl *Clone) Write(ctx context.Context, work func(*Tx) error) error {
	c := contest{clone: cl}
	for {
		err := cl.write(ctx, false, func(tx *Tx) error { return c.try(tx, work) })
		if err == nil {
			return nil
		}
		if errors.Is(err, errRehearsed) {
			err = c.exchange(ctx)
		}
		if err != nil {
			c.giveBack(ctx)
			return err
		}
	}
}

// Reread imports every file again, changed or not.
func (cl *Clone) Reread(ctx context.Context) error {
	return cl.write(ctx, true, func(*Tx) error { return nil })
}

func (cl *Clone) write(ctx context.Context, reread bool, work func(*Tx) error) error {
	return cl.store.Write(func(inner *store.Tx) error {
		tx, err := cl.begin(inner)
		if err != nil {
			return err
		}
		if err := cl.importTip(ctx, tx, reread); err != nil {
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

func (cl *Clone) begin(inner *store.Tx) (*Tx, error) {
	head, err := imported(inner.Reader)
	tx := &Tx{&board.Tx{Tx: inner, Rules: head.Rules, Masker: cl.Masker}, head.Position}
	cl.obey(tx)
	return tx, err
}

// obey makes the transaction follow its policy.
func (cl *Clone) obey(tx *Tx) {
	tx.Facts, tx.Arbitrated = cl.facts(tx.Policy), cl.Arbitrated(tx.Policy)
}

func (cl *Clone) importTip(ctx context.Context, tx *Tx, reread bool) error {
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
	landed, err := cl.acknowledge(ctx, tx, tip, landings)
	landed = append(landed, dropped...)
	if err != nil || branch == tx.Branch && tip == tx.Tip && len(landed) == 0 && !reread {
		return err
	}
	// A commit may move the board to another branch; the policy there is not followed further.
	s := cl.commitSource(tx.Tip, tip)
	if changes, err := s.changes(); err != nil || slices.ContainsFunc(changes, isPolicy) {
		if named, moved := cl.namedBranch(tip); named != branch && named != tx.Policy.Branch && !moved.IsZero() {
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
	blob, err := cl.repo.File(commit, config.PolicyFile)
	if err != nil || blob.IsZero() {
		return "", tip
	}
	text, _ := cl.repo.Blob(blob, taskfile.MaxSize)
	policy, problems, err := config.ParsePolicy(text)
	if err != nil || problems.Err() != nil {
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
