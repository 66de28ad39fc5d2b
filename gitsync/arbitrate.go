package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/git"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
)

// gate is the connection to the arbiter, made when it is first needed.
type gate struct {
	// given is a connection string that overrides the local settings.
	given string

	mu   sync.Mutex
	open arbiter.Keeper
	// to is what open stands for: a connection string and a board's name, or git's configuration and a branch.
	to [2]string
	// polled is when this process last asked a git remote for news.
	polled time.Time
}

// pollDue reports whether the last poll was longer ago than every, and if so counts one now.
func (g *gate) pollDue(every time.Duration) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	due := time.Since(g.polled) >= every
	if due {
		g.polled = time.Now()
	}
	return due
}

// keeper gives the open keeper, which is replaced if it does not stand for to.
func (g *gate) keeper(to [2]string, open func() (arbiter.Keeper, error)) (_ arbiter.Keeper, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == nil || g.to != to {
		if g.open != nil {
			g.open.Close()
		}
		g.open, err = open()
		g.to = to
	}
	return g.open, err
}

func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open != nil {
		g.open.Close()
	}
}

// RemoteArbitrates reports whether the git remote is the board's arbiter.
func (cl *Clone) RemoteArbitrates(p config.Policy) bool {
	return p.Arbiter == "" && !p.NoArbiter && cl.repo != nil && cl.repo.HasRemote()
}

// Arbitrated reports whether the board has an arbiter of either kind.
func (cl *Clone) Arbitrated(p config.Policy) bool { return p.Arbiter != "" || cl.RemoteArbitrates(p) }

// Arbiter gives the keeper of a board that has one. It does not use the network.
func (cl *Clone) Arbiter(ctx context.Context, p config.Policy) (arbiter.Keeper, error) {
	if p.Arbiter == "" {
		settings, _ := os.ReadFile(filepath.Join(cl.repo.CommonDir, "config"))
		return cl.gate.keeper([2]string{string(settings), p.Branch}, func() (arbiter.Keeper, error) { return cl.openRemote(ctx, p.Branch) })
	}
	local, err := cl.Local()
	if err != nil {
		return nil, err
	}
	connection := cmp.Or(cl.gate.given, local.Arbiter)
	if connection == "" {
		return nil, fmt.Errorf("%w: the policy names one, but this clone has no connection, so it claims nothing; set TASKBOARD_ARBITER, or `arbiter` in %s",
			arbiter.ErrUnreachable, cl.repo.Home("local.yaml"))
	}
	return cl.gate.keeper([2]string{connection, p.Arbiter}, func() (arbiter.Keeper, error) { return arbiter.Open(connection, p.Arbiter) })
}

func (cl *Clone) openRemote(ctx context.Context, branch string) (arbiter.Keeper, error) {
	remote, err := cl.repo.Remote(ctx, "", branch)
	if errors.Is(err, git.ErrNoRemote) {
		return nil, heldBack(fmt.Sprintf("no remote is origin or the branch's upstream, so it is not clear which one arbitrates and nothing is claimed; "+
			"run `git config branch.%s.remote NAME`", branch))
	}
	if err != nil {
		return nil, err
	}
	return &remoteKeeper{Keeper: arbiter.OpenGit(cl.repo, remote), clone: cl, remote: remote}, nil
}

// propose is one exchange with the arbiter, or none if there is nothing to propose.
func (cl *Clone) propose(ctx context.Context, p config.Policy, proposals []arbiter.Proposal) ([]arbiter.Answer, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	keeper, err := cl.Arbiter(ctx, p)
	if err != nil {
		return nil, err
	}
	return keeper.Propose(ctx, proposals)
}

// Ahead gives the arbiter's entries of those tasks that another clone has overtaken.
func (cl *Clone) Ahead(ctx context.Context, p config.Policy, tasks ...task.Task) (map[task.ID]arbiter.Entry, error) {
	keeper, err := cl.Arbiter(ctx, p)
	if err != nil {
		return nil, err
	}
	var ids []task.ID
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	entries, err := keeper.Look(ctx, ids...)
	for _, t := range tasks {
		if !board.Overtaken(t, entries[t.ID].Marks) {
			delete(entries, t.ID)
		}
	}
	return entries, err
}

// Machine names the machine of the other clone that holds a task, or is empty.
func (cl *Clone) Machine(ctx context.Context, p config.Policy, t task.Task) string {
	if p.Arbiter == "" {
		k, _ := cl.known()
		return k.Others[t.Marks.Clone]
	}
	keeper, err := cl.Arbiter(ctx, p)
	if err != nil {
		return ""
	}
	entries, _ := keeper.Look(ctx, t.ID) // out of reach, the clone's id must do
	if entries[t.ID].By.Clone != t.Marks.Clone {
		return ""
	}
	return entries[t.ID].By.Machine
}

// tellArbiter passes on the changes of state that the arbiter has not heard.
func (cl *Clone) tellArbiter(ctx context.Context) error {
	untold, err := cl.store.Read().UnsentToArbiter()
	if err != nil || len(untold) == 0 {
		return err
	}
	v, err := cl.Import(ctx)
	if err != nil {
		return err
	}
	if cl.Arbitrated(v.Policy) {
		if err := cl.tell(ctx, v, untold); err != nil {
			return err
		}
	}
	return cl.store.Write(func(tx *store.Tx) error {
		tx.Facts = v.Facts
		for _, t := range untold {
			if err := noteTold(tx, t); err != nil {
				return err
			}
		}
		return nil
	})
}

// noteTold notes that the arbiter knows told as given, and so that no amend can take back an edit which made it so.
func noteTold(tx *store.Tx, told task.Task) error {
	if err := tx.SentToArbiter(told); err != nil || !told.Typed() {
		return err
	}
	was, err := tx.Find(told.ID)
	if err != nil {
		return err
	}
	t := was
	t.Typing.Told = told.Marks
	_, err = tx.Save(was, t)
	return err
}

func (cl *Clone) tell(ctx context.Context, v View, tasks []task.Task) error {
	var reports []arbiter.Proposal
	for _, t := range tasks {
		left := max(0, t.Claim.Expires.Sub(v.Facts.Now))
		reports = append(reports, arbiter.Proposal{Kind: arbiter.Report, Task: t.ID, To: t.Marks, Lease: left, By: cl.decider(ctx, v, t, len(tasks) <= mostEditsNamed)})
	}
	_, err := cl.propose(ctx, v.Policy, reports)
	return err
}

// mostEditsNamed is the size of the largest report that names the authors of edits. Each costs a process.
const mostEditsNamed = 32

// decider says who gave a task its marks without a bid: out of reach, or by an edit. For other marks it is zero.
func (cl *Clone) decider(ctx context.Context, v View, t task.Task, edits bool) (by arbiter.Winner) {
	switch {
	case t.Kept.Marks == t.Marks:
		by = arbiter.Winner{Actor: t.Kept.Actor, Action: t.Kept.Action, Clone: cl.id}
		by.Machine, _ = os.Hostname()
	case edits && t.Typing.To == t.Marks && t.Marks.Status == t.Seen.Status:
		// The edit may have come from another clone. Unread, it goes without a name.
		_ = cl.repo.Log(ctx, func(e git.Entry) bool {
			if !byBoard(eventOf(e)) {
				by = arbiter.Winner{Actor: cl.Masker().Mask(v.Policy.NameOf(e.Author.Name, e.Author.Email)), Action: "edit"}
			}
			return false
		}, "-1", "--no-merges", "-G^status:", v.Tip.String(), "--", ":(literal)"+t.Path)
	}
	by.Actor = task.OneLine(by.Actor, 100)
	return by
}

// Arbitrate, on a board with an arbiter, tells it what it has not heard and
// ends the claims, of any clone, whose leases have run out there. While that
// fails, nothing can be claimed.
func (cl *Clone) Arbitrate(ctx context.Context, v View) error {
	if !cl.Arbitrated(v.Policy) || v.Policy.Arbiter == "" && v.PolicyFault != nil {
		return nil
	}
	keeper, err := cl.Arbiter(ctx, v.Policy)
	if err != nil {
		return err
	}
	if remote, ok := keeper.(*remoteKeeper); ok {
		return remote.arbitrate(ctx, v)
	}
	if err := cl.tellArbiter(ctx); err != nil {
		return err
	}
	return cl.endLapsed(ctx, v, keeper)
}
