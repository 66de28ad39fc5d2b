package gitsync

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
)

var errRehearsed = errors.New("the arbiter must answer first")

// contest takes one Write's bids to the arbiter, between its transactions.
type contest struct {
	clone *Clone
	// last is what the last rehearsal wants, and policy what it went by.
	last   board.Bidding
	policy config.Policy
	// at is the time of that rehearsal. Marks hold the time, so only with it can the work arrive at what it has won.
	at time.Time
	// base is the commit that it had imported.
	base git.Hash
	won  []board.Bid
	// setbacks counts the exchanges that taught nothing, or whose wins could not be used.
	setbacks int
}

// try runs work, and fails with errRehearsed unless the arbiter has said all that work needs.
func (c *contest) try(tx *Tx, work func(*Tx) error) error {
	if len(c.won) > 0 {
		tx.Facts.Now = c.at
	}
	tx.Heard, tx.OutOfReach = c.last.Heard, c.last.OutOfReach
	err := work(tx)
	c.last, c.policy, c.at, c.base = tx.Bidding, tx.Policy, tx.Facts.Now, tx.Tip
	same := func(a, b board.Bid) bool {
		return a.Task.ID == b.Task.ID && a.Task.Marks == b.Task.Marks && a.Lease == b.Lease
	}
	if len(tx.Questions) > 0 || err == nil && !slices.EqualFunc(tx.Bids, c.won, same) {
		return errRehearsed
	}
	return err
}

// exchange puts the last rehearsal's questions or, if it has none, its bids.
func (c *contest) exchange(ctx context.Context) error {
	if len(c.won) > 0 {
		c.setbacks++
		c.giveBack(ctx)
	}
	if c.setbacks > attempts {
		return task.Conflict("the task kept changing while it was being claimed")
	}
	if c.last.Heard == nil {
		c.last.Heard = map[task.ID]board.Known{}
	}
	if len(c.last.Questions) > 0 {
		return c.ask(ctx)
	}
	refused, err := c.refusedOnBranch(ctx)
	if refused || err != nil {
		return err
	}
	err = c.bid(ctx)
	claims := slices.ContainsFunc(c.last.Bids, func(b board.Bid) bool { return !b.Decision })
	if errors.Is(err, arbiter.ErrUnreachable) && !claims && ctx.Err() == nil {
		c.last.OutOfReach = true
		return nil
	}
	return err
}

func (c *contest) ask(ctx context.Context) error {
	for _, q := range c.last.Questions {
		known, err := c.clone.arbiterMarks(ctx, c.policy, q.Task)
		if err != nil && !q.Optional {
			return err
		}
		c.last.Heard[q.Task] = board.Known{Marks: known}
	}
	return nil
}

func (cl *Clone) arbiterMarks(ctx context.Context, p config.Policy, id task.ID) (task.Marks, error) {
	keeper, err := cl.Arbiter(ctx, p)
	if err != nil {
		return task.Marks{}, err
	}
	return keeper.Marks(ctx, id)
}

func (c *contest) bid(ctx context.Context) error {
	var proposals []arbiter.Proposal
	for _, b := range c.last.Bids {
		by := arbiter.Winner(b.By)
		if by.Actor != "" {
			by.Machine, _ = os.Hostname()
		}
		proposals = append(proposals, arbiter.Proposal{
			Kind: arbiter.Bid, Task: b.Task.ID, From: b.From, To: b.Task.Marks, Run: b.Run, Lease: b.Lease, By: by,
			Base: c.base, Firm: b.Decision || b.Task.IsFollowUp() && len(b.If) > 0,
		})
		for _, condition := range b.If {
			proposals = append(proposals, arbiter.Proposal{Kind: arbiter.Check, Task: condition.Task, From: condition.Marks, Tied: true})
		}
	}
	answers, err := c.clone.propose(ctx, c.policy, proposals)
	if err != nil {
		return err
	}
	taught := false
	for i, answer := range answers {
		known := board.Known{Marks: answer.Known, By: board.Winner(answer.By), Behind: answer.Behind}
		taught = taught || known != c.last.Heard[proposals[i].Task]
		c.last.Heard[proposals[i].Task] = known
	}
	for _, b := range c.last.Bids {
		if answers[0].Won {
			c.won = append(c.won, b)
			proc.Step("arbiter.won")
		}
		answers = answers[1+len(b.If):]
	}
	if !taught && len(c.won) < len(c.last.Bids) {
		c.setbacks++
	}
	return nil
}

// giveBack withdraws the wins, in favour of the tasks as they are here. If that
// fails, or the process dies with a win in hand, the lease runs out.
func (c *contest) giveBack(ctx context.Context) {
	var withdrawals []arbiter.Proposal
	for _, b := range c.won {
		t, _ := c.clone.Read().Find(b.Task.ID) // unread, it goes back to what it was
		if b.From != b.Task.Marks {
			before := c.last.Heard[b.Task.ID]
			withdrawals = append(withdrawals, arbiter.Proposal{
				Kind: arbiter.Withdrawal, Task: b.Task.ID, From: b.Task.Marks.Merge(before.Marks), To: b.From.Merge(t.Marks), By: arbiter.Winner(before.By),
			})
		}
	}
	c.won = nil
	if _, err := c.clone.propose(context.WithoutCancel(ctx), c.policy, withdrawals); err != nil {
		c.clone.log.Warn("a claim that was not made stays at the arbiter until its lease runs out", "cause", err)
	}
}
