// Package arbiter makes a claim hold across machines. Its keeper has the marks
// and the lease of each task. It knows nothing of definitions, files or SQLite,
// and no error of it holds any part of a connection string.
package arbiter

import (
	"context"
	"errors"
	"time"

	"taskboard/store/task"
)

// ErrUnreachable is wrapped by every error that comes from the keeper or the way to it.
var ErrUnreachable = errors.New("the arbiter cannot be reached")

// Keeper keeps one board's marks. It is safe for concurrent use. Every call may
// wait on the network, so none is made under the sidecar's write lock.
type Keeper interface {
	// Propose judges the proposals in order, each by its Wins, and stores the
	// winners' marks in one atomic step. No caller's code runs meanwhile, so a keeper
	// may lock, or swap its whole state and judge again if that has moved. Of two equal
	// bids that change marks, one wins. After an error, all winners are stored or none.
	Propose(context.Context, []Proposal) ([]Answer, error)
	// Marks gives a task's marks; zero if there are none.
	Marks(context.Context, task.ID) (task.Marks, error)
	// Renew extends a run's lease, and reports whether the run still has it.
	Renew(ctx context.Context, id task.ID, run task.RunID, length time.Duration) (held bool, err error)
	// Lapsed takes the leases that have run out, whose runs can then not renew them.
	// The caller ends each and reports the marks; if it has not within grace, another caller gets it.
	Lapsed(ctx context.Context, grace time.Duration) ([]Lease, error)
	Close()
}

// Lease is a claim as the arbiter holds it.
type Lease struct {
	Task  task.ID
	Marks task.Marks
	// Run is nil for a pulled claim.
	Run *task.Run
}

// Kind says on what condition a proposal wins.
type Kind int

const (
	// Bid is a claim or decision yet to be made. It wins if From holds all that the keeper knows.
	Bid Kind = iota
	// Report is a change that has been made. It wins unless the keeper's marks are later.
	Report
	// Withdrawal gives back the bid that won From, if nothing has followed it.
	Withdrawal
)

// Proposal asks for a task's marks to become To. If those hold no claim, its lease ends.
type Proposal struct {
	Kind     Kind
	Task     task.ID
	From, To task.Marks
	// Run is the run that a bid starts, if any.
	Run *task.Run
	// Lease, unless 0, is how long the claim lasts from now.
	Lease time.Duration
}

// Answer says whether a proposal has won, and against which marks.
type Answer struct {
	Won   bool
	Known task.Marks
}

// Wins is every keeper's rule. It gives the marks to keep if the proposal wins against the known ones.
func (p Proposal) Wins(known task.Marks) (task.Marks, bool) {
	switch p.Kind {
	case Report:
		return p.To.Merge(known), p.To.Compare(known) >= 0
	case Withdrawal:
		return p.To, p.From.Merge(p.From) == known
	}
	return p.To.Merge(known), known.Status == "" || p.From.Merge(known) == p.From
}
