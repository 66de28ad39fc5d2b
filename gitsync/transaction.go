package gitsync

import (
	"context"
	"errors"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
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

// parsedRules are the rules that a policy's text gives.
type parsedRules struct {
	text string
	board.Rules
}

// recallRules is rulesOf, which it calls only for another text than the last.
func (cl *Clone) recallRules(text string) (board.Rules, error) {
	last := cl.rules.Load()
	if last != nil && last.text == text {
		return last.Rules, nil
	}
	rules, err := rulesOf(text)
	if err == nil {
		cl.rules.Store(&parsedRules{text, rules})
	}
	return rules, err
}

// Tx changes a board that has been brought up to date.
type Tx struct {
	*board.Tx
	Position
	clone *Clone
}

// Head gives the rules and the position that the transaction has come to.
func (tx *Tx) Head() Head { return Head{tx.Rules, tx.Position} }

// View reads inside the transaction.
func (tx *Tx) View() View { return View{tx.Reader, tx.Head(), tx.Facts, tx.clone} }

// Inbox reads everything that needs a person, most urgent first.
func (v View) Inbox() ([]board.InboxEntry, error) {
	return board.Inbox(v.Reader, v.Facts, v.Equipment())
}

// View reads a board that has been brought up to date.
type View struct {
	store.Reader
	Head
	Facts task.Facts
	clone *Clone
}

func (cl *Clone) facts(p config.Policy) task.Facts {
	return task.Facts{
		Now: cl.clock().UTC().Truncate(time.Second), Clone: cl.id, People: p.People, Format1: p.Format == 1,
		Markets: p.Markets, Market: p.Market, Failures: p.Limits.Failures, Restarts: p.Limits.Restarts, Attempts: p.Limits.Attempts, Lease: p.Limits.Lease,
	}
}

// imported reads the board as it was last imported.
func (cl *Clone) imported(r store.Reader) (Head, error) {
	meta, err := r.Meta()
	if err != nil {
		return Head{}, err
	}
	head := Head{Position: Position{Branch: meta[store.Branch], Tip: plumbing.NewHash(meta[store.Tip]), outdated: meta[store.Reread] != ""}}
	head.Rules, err = cl.recallRules(meta[store.Policy])
	return head, err
}

// Import returns a view of the board. It takes no lock unless the branch has
// moved or something has expired, and it never commits.
func (cl *Clone) Import(ctx context.Context) (View, error) {
	if err := cl.repo.Recover(ctx); err != nil {
		return View{}, err
	}
	view := View{Reader: cl.store.Read(), clone: cl}
	var err error
	view.Head, err = cl.imported(view.Reader)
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
	return cl.writeBy(ctx, cl.store.Write, work)
}

// A writer is one of the store's ways to run a transaction.
type writer func(func(*store.Tx) error) error

func (cl *Clone) writeBy(ctx context.Context, by writer, work func(*Tx) error) error {
	c := contest{clone: cl}
	for {
		err := cl.write(ctx, by, false, func(tx *Tx) error { return c.try(tx, work) })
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
	return cl.write(ctx, cl.store.Write, true, func(*Tx) error { return nil })
}

func (cl *Clone) write(ctx context.Context, by writer, reread bool, work func(*Tx) error) error {
	return by(func(inner *store.Tx) error {
		tx, err := cl.beginAtTip(ctx, inner, reread)
		if err != nil {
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
	head, err := cl.imported(inner.Reader)
	tx := &Tx{&board.Tx{Tx: inner, Rules: head.Rules, Masker: cl.Masker}, head.Position, cl}
	cl.obey(tx)
	return tx, err
}

// beginAtTip is begin, and then imports the branch's tip: with reread, all of its files.
func (cl *Clone) beginAtTip(ctx context.Context, inner *store.Tx, reread bool) (*Tx, error) {
	tx, err := cl.begin(inner)
	if err != nil {
		return nil, err
	}
	return tx, cl.importTip(ctx, tx, reread)
}

// obey makes the transaction follow its policy.
func (cl *Clone) obey(tx *Tx) {
	tx.Facts, tx.Arbitrated = cl.facts(tx.Policy), cl.Arbitrated(tx.Policy)
}
