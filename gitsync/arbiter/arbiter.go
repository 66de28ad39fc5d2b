// Package arbiter makes a claim or a decision hold across machines. It owns the
// rule of who wins, and two places to keep the outcome: a ref of the git remote,
// and PostgreSQL. It knows nothing of definitions, task files or SQLite, and no
// error of it holds a credential.
package arbiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"taskboard/gitsync/git"
	"taskboard/store/task"
)

var (
	// ErrUnreachable is wrapped by every error that comes from the keeper or the way to it.
	ErrUnreachable = errors.New("the arbiter cannot be reached")
	// ErrRefused says that the remote answers, but does not let this clone move the ref.
	ErrRefused = fmt.Errorf("%w: the remote refuses %s", ErrUnreachable, Ref)
	// ErrUnreadable says that the ref is damaged or of a newer format. Another clone has
	// written it, so this one is not alone.
	ErrUnreadable = fmt.Errorf("%w: the remote's %s cannot be read", ErrUnreachable, Ref)
)

const (
	// Ref is where a git remote keeps the arbiter's state.
	Ref = "refs/taskboard/arbiter"
	// Slack is how many entries must be able to leave the ref before Prune removes
	// them. Each removal costs a push, and has every other clone sync before it claims.
	Slack = 32
)

// Keeper keeps one board's entries and clones. It is safe for concurrent use. A call
// with a context may wait on the network, so none is made under a lock of the board.
// One that changes nothing writes nothing.
type Keeper interface {
	// Propose judges the proposals in order, and stores the winners in one atomic step.
	// Of two equal bids that change marks, one wins. After an error, all winners are stored or none.
	Propose(context.Context, []Proposal) ([]Answer, error)
	// Look gives the entries that these tasks have now.
	Look(context.Context, ...task.ID) (map[task.ID]Entry, error)
	// Seen gives all entries as the last exchange showed them, without the network. PostgreSQL, whose entries never leave, gives none.
	Seen() map[task.ID]Entry
	// Marks gives a task's marks; zero if there are none.
	Marks(context.Context, task.ID) (task.Marks, error)

	// Renew reports whether a run still holds its task, and if so extends its lease.
	Renew(ctx context.Context, id task.ID, run task.RunID, length time.Duration) (held bool, err error)
	// RenewEvery is how often a run renews a lease of this length. A git remote makes a
	// run's lease last five times its length, so that renewals are rare.
	RenewEvery(length time.Duration) time.Duration
	// Lapsed takes the leases that have run out, whose runs can then not renew them. In git, those
	// are the ones that this clone, in any of its processes, has seen unchanged for as long as they last.
	// The caller ends each and reports the marks; if it has not within grace, another caller gets it.
	Lapsed(ctx context.Context, grace time.Duration) ([]Lease, error)

	// Meet stores what a clone says of itself, and gives all known clones by id. A clone with no id only asks.
	Meet(context.Context, Clone) ([]Clone, error)
	// Met gives the clones as the last exchange showed them. It does not use the network.
	Met() []Clone
	// Forget removes a clone, until it meets the others again.
	Forget(ctx context.Context, id string) error

	// Prune is told a commit that the remote's branch has. In git it removes the entries with no claim
	// whose marks that commit holds (see Covers), once there are Slack of them, and makes the commit
	// the floor: a bid from a branch without it is Behind. PostgreSQL keeps every entry.
	Prune(ctx context.Context, commit git.Hash, holds func(task.ID, task.Marks) bool) error
	Close()
}

// Entry is what the arbiter knows of a task.
type Entry struct {
	Marks task.Marks `json:"marks"`
	// Run is the run that holds the task; nil for a pulled claim.
	Run *task.Run `json:"run,omitzero"`
	// By is the last winner of this round that was named.
	By Winner `json:"by,omitzero"`
}

// Winner says who made a claim or a decision.
type Winner struct {
	Actor   string      `json:"actor,omitzero"`
	Action  task.Action `json:"action,omitzero"`
	Clone   string      `json:"clone,omitzero"`
	Machine string      `json:"machine,omitzero"`
	// Version names the text that a decision was made on.
	Version string `json:"version,omitzero"`
}

// Clone is what a clone has said of itself.
type Clone struct {
	ID      string `json:"id"`
	Machine string `json:"machine,omitzero"`
	// Alone says that it may be claiming without the arbiter, since it knew of no other.
	Alone bool `json:"alone,omitzero"`
	// Seen holds the ids of the others that it knows of, and will remember when it is out of reach.
	Seen []string `json:"seen,omitempty"`
	// Forgot holds the ids of those that are gone, whose receipts would otherwise keep them known.
	Forgot []string `json:"forgot,omitempty"`
}

// Lease is a claim that has run out.
type Lease struct {
	Task task.ID
	Entry
}

// Kind says on what condition a proposal wins.
type Kind int

const (
	// Bid is a claim or decision yet to be made. It wins if From holds all that the keeper knows.
	Bid Kind = iota
	// Report is a change that has been made. It wins unless the keeper's marks are later.
	Report
	// Withdrawal gives back the bid that won From, if nothing has followed it. Its By is the one from that bid's Answer.
	Withdrawal
	// Check changes nothing, and wins as a bid does. It is the condition of the bid that it is tied to.
	Check
)

// Proposal asks for a task's marks to become To. If those hold no claim, its lease ends.
type Proposal struct {
	Kind     Kind
	Task     task.ID
	From, To task.Marks
	// Run is the run that holds the task in To, if any.
	Run *task.Run
	// Lease, unless 0, is how long the claim lasts from now.
	Lease time.Duration
	// By, unless zero, becomes the entry's winner.
	By Winner
	// Base is the commit that had been imported when From was read. Zero stands for the branch's tip.
	Base git.Hash
	// Tied makes this proposal and the one before it win together or not at all.
	Tied bool
	// Firm says that only a keeper can answer it: a clone that goes on alone must not take it for won.
	Firm bool
}

// Answer says whether a proposal has won, and against which marks and whose.
type Answer struct {
	Won   bool
	Known task.Marks
	By    Winner
	// Behind says that it lost because its Base lacks the floor. A sync mends that.
	Behind bool
}
