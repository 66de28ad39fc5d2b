package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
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

func (cl *Clone) arbiterMarks(ctx context.Context, p config.Policy, id task.ID) (task.Marks, error) {
	keeper, err := cl.Arbiter(ctx, p)
	if err != nil {
		return task.Marks{}, err
	}
	return keeper.Marks(ctx, id)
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
		for _, t := range untold {
			if err := tx.SentToArbiter(t); err != nil {
				return err
			}
		}
		return nil
	})
}

func (cl *Clone) tell(ctx context.Context, v View, tasks []task.Task) error {
	var reports []arbiter.Proposal
	for _, t := range tasks {
		left := max(0, t.Claim.Expires.Sub(v.Facts.Now))
		reports = append(reports, arbiter.Proposal{Kind: arbiter.Report, Task: t.ID, To: t.Marks, Lease: left})
	}
	_, err := cl.propose(ctx, v.Policy, reports)
	return err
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

func (cl *Clone) endLapsed(ctx context.Context, v View, keeper arbiter.Keeper) error {
	leases, err := keeper.Lapsed(ctx, v.Policy.Limits.RunLease)
	if err != nil {
		return err
	}
	var lapsed []arbiter.Lease
	var alive []arbiter.Proposal
	for _, l := range leases {
		// A run goes on while a git remote is out of reach, and its own clone can see that it does.
		if v.Policy.Arbiter == "" && l.Run != nil && l.Marks.Clone == cl.id && proc.Held(cl.RunLock(l.Run.ID)) {
			alive = append(alive, arbiter.Proposal{Kind: arbiter.Bid, Task: l.Task, From: l.Marks, To: l.Marks, Lease: v.Policy.Limits.RunLease})
		} else {
			lapsed = append(lapsed, l)
		}
	}
	if _, err := cl.propose(ctx, v.Policy, alive); err != nil || len(lapsed) == 0 {
		return err
	}
	return cl.endClaims(ctx, v, lapsed, "its lease at the arbiter ran out")
}

// EndUnstored ends the runs of these tasks that this clone won at the arbiter, in a process that died before storing them.
func (cl *Clone) EndUnstored(ctx context.Context, v View, runs map[task.ID]task.RunID) error {
	maps.DeleteFunc(runs, func(_ task.ID, run task.RunID) bool { return proc.Held(cl.RunLock(run)) })
	if len(runs) == 0 {
		return nil
	}
	keeper, err := cl.Arbiter(ctx, v.Policy)
	if err != nil {
		return err
	}
	// The arbiter is asked after the locks, since a process may give its win back and then end.
	entries, err := keeper.Look(ctx, sorted(runs)...)
	var dead []arbiter.Lease
	for _, id := range sorted(entries) {
		if entry := entries[id]; entry.Run != nil && entry.Run.ID == runs[id] {
			dead = append(dead, arbiter.Lease{Task: id, Entry: entry})
		}
	}
	if err != nil || len(dead) == 0 {
		return err
	}
	return cl.endClaims(ctx, v, dead, "its process died")
}

func (cl *Clone) endClaims(ctx context.Context, v View, lapsed []arbiter.Lease, why string) error {
	var ended []task.Task
	err := cl.Write(ctx, func(tx *Tx) error {
		for _, lease := range lapsed {
			if err := cl.lapse(tx, lease, why); err != nil {
				return err
			}
			if t, err := tx.Find(lease.Task); err != nil {
				return err
			} else if t.ID != "" {
				ended = append(ended, t)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return cl.tell(ctx, v, ended)
}

// lapse ends one such claim, unless this clone knows how it ended, or does not know the task yet.
func (cl *Clone) lapse(tx *Tx, lease arbiter.Lease, why string) error {
	t, err := tx.Find(lease.Task)
	if err != nil || t.ID == "" || t.Marks.Compare(lease.Marks) > 0 {
		return err
	}
	t, err = tx.Learn(t, lease.Marks)
	if err != nil {
		return err
	}
	if lease.Run != nil && lease.Run.ID == t.Marks.Run {
		return cl.interrupt(tx, *lease.Run, why)
	}
	if t.Archived {
		return nil
	}
	t.Claim.Expires = tx.Facts.Now
	_, err = tx.Apply(t, task.Event{Action: task.ActionTick, Actor: task.System()})
	return err
}
