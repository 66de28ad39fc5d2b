package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/git"
	"taskboard/store/task"
)

const (
	// A clone that knows of no other waits for the remote this long, and after a failure not again for restAfterFailure.
	patienceAlone    = 5 * time.Second
	restAfterFailure = time.Minute
)

// heldBack is an arbiter.ErrUnreachable in words of its own.
type heldBack string

func (e heldBack) Error() string { return string(e) }

func (heldBack) Unwrap() error { return arbiter.ErrUnreachable }

const errBehind = heldBack("this clone is behind what others have done, so it starts nothing; run `taskboard sync`, or keep it in step with `taskboard serve --sync`")

// remoteKeeper is the git remote as this clone may use it. A clone that knows of no other
// goes on without it. That is safe because it has said so there, and a newcomer
// claims nothing until it has taken that back, which it does after handing in its claims.
type remoteKeeper struct {
	arbiter.Keeper
	clone  *Clone
	remote git.Remote
}

// need says how hard a call tries to reach the remote.
type need int

const (
	// canWait is not tried soon after a failure.
	canWait need = iota
	// urgent is, unless the clone can go on without it.
	urgent
	// inReach follows an answer from the remote, so it is always tried, and given time.
	inReach
)

// reach makes a call, and remembers its failure and the clones that it has shown.
func (r *remoteKeeper) reach(ctx context.Context, n need, call func(context.Context) error) error {
	k, err := r.clone.changeKnown(func(k *known) error {
		if k.Failure == "" || n == inReach {
			return nil
		}
		if time.Since(k.Tried).Abs() < restAfterFailure && (k.alone() || n == canWait) {
			return heldBack(k.Failure)
		}
		k.Tried = time.Now() // other processes do not wait beside this one
		return nil
	})
	if err != nil {
		return err
	}
	limited := ctx
	if k.alone() && n != inReach {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, patienceAlone)
		defer cancel()
	}
	failure := call(limited)
	_, err = r.clone.changeKnown(func(k *known) error {
		k.learn(r.clone.id, r.Met())
		k.Failure, k.Tried = "", time.Time{}
		if outOfReach(failure) && !errors.Is(failure, errBehind) && ctx.Err() == nil {
			k.Failure, k.Tried = failure.Error(), time.Now()
		}
		return nil
	})
	return cmp.Or(err, failure)
}

// outOfReach reports whether an error leaves open that this clone is the only one.
func outOfReach(err error) bool {
	return errors.Is(err, arbiter.ErrUnreachable) && !errors.Is(err, arbiter.ErrUnreadable)
}

// meet hands in what was claimed alone, and has the arbiter hold what is true of this clone.
// It goes by the last exchange, and makes none if that leaves nothing to say.
func (r *remoteKeeper) meet(ctx context.Context, claiming bool) error {
	for range attempts {
		met := r.Met()
		// Once another clone is on record, nothing is added to Unheard.
		k, err := r.clone.changeKnown(func(k *known) error { k.learn(r.clone.id, met); return nil })
		if err != nil {
			return err
		}
		claiming = claiming || len(k.Unheard) > 0
		if err := r.handIn(ctx, k.Unheard); err != nil {
			return err
		}
		said := cloneIn(met, r.clone.id)
		me := arbiter.Clone{ID: r.clone.id, Seen: slices.Sorted(maps.Keys(k.Others)), Forgot: k.Forgotten}
		me.Machine, _ = os.Hostname()
		me.Alone = k.alone() && (claiming || said.Alone || k.Sole == me.ID || r.clone.startsWork())
		if reflect.DeepEqual(me, said) {
			return nil
		}
		if _, err := r.Meet(ctx, me); err != nil {
			return err
		}
	}
	return heldBack("the list of clones at the remote keeps changing")
}

func cloneIn(met []arbiter.Clone, id string) arbiter.Clone {
	i := slices.IndexFunc(met, func(c arbiter.Clone) bool { return c.ID == id })
	if i < 0 {
		return arbiter.Clone{}
	}
	return met[i]
}

// startsWork reports whether a tick could claim something here, as it might when the remote is next out of reach.
func (cl *Clone) startsWork() bool {
	local, _ := cl.Local() // unread, it starts nothing
	return len(local.Agents)+len(local.Tools) > 0
}

// handIn reports the claims that were made alone, or what has become of them.
func (r *remoteKeeper) handIn(ctx context.Context, unheard map[task.ID]arbiter.Proposal) error {
	if len(unheard) == 0 {
		return nil
	}
	var reports []arbiter.Proposal
	for _, p := range unheard {
		t, err := r.clone.Read().Find(p.Task)
		if err != nil {
			return err
		}
		p.Kind, p.To = arbiter.Report, p.To.Merge(t.Marks)
		reports = append(reports, p)
	}
	answers, err := r.Keeper.Propose(ctx, reports)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(answers, isBehind) {
		return errBehind
	}
	_, err = r.clone.changeKnown(func(k *known) error {
		maps.DeleteFunc(k.Unheard, func(id task.ID, p arbiter.Proposal) bool { return p.To == unheard[id].To })
		return nil
	})
	return err
}

func isBehind(a arbiter.Answer) bool { return a.Behind }

// takesTask reports whether a proposal is a claim, not a renewal or a decision.
func takesTask(p arbiter.Proposal) bool {
	rule, _ := p.By.Action.Rule()
	return p.Kind == arbiter.Bid && p.By.Actor != "" && !rule.Decides
}

// Propose is the keeper's, except that claims wait for a welcome, and win without it while this clone is alone.
func (r *remoteKeeper) Propose(ctx context.Context, proposals []arbiter.Proposal) (answers []arbiter.Answer, err error) {
	claiming := slices.ContainsFunc(proposals, takesTask)
	n := canWait
	if slices.ContainsFunc(proposals, func(p arbiter.Proposal) bool { return p.Kind != arbiter.Report }) {
		n = urgent
	}
	err = r.reach(ctx, n, func(ctx context.Context) error {
		if err := r.meet(ctx, claiming); err != nil {
			return err
		}
		answers, err = r.Keeper.Propose(ctx, proposals)
		return err
	})
	if outOfReach(err) && ctx.Err() == nil {
		return r.withoutArbiter(proposals, err)
	}
	if err != nil || !claiming {
		return answers, err
	}
	// Only the exchange that judged the claims shows who was alone at that moment.
	unwelcome := r.clone.welcome()
	if unwelcome != nil {
		r.withdraw(ctx, proposals, answers)
		return nil, unwelcome
	}
	_, err = r.clone.changeKnown(func(k *known) error { k.Behind = slices.ContainsFunc(answers, isBehind); return nil })
	// This exchange may have shown a newcomer, which waits. The next one tries again.
	_ = r.reach(ctx, canWait, func(ctx context.Context) error { return r.meet(ctx, true) })
	return answers, err
}

func (r *remoteKeeper) withdraw(ctx context.Context, bids []arbiter.Proposal, answers []arbiter.Answer) {
	var withdrawals []arbiter.Proposal
	for i, bid := range bids {
		if bid.Kind == arbiter.Bid && answers[i].Won {
			withdrawals = append(withdrawals, arbiter.Proposal{Kind: arbiter.Withdrawal, Task: bid.Task, From: bid.To.Merge(answers[i].Known), To: bid.From, By: answers[i].By})
		}
	}
	if _, err := r.Keeper.Propose(ctx, withdrawals); err != nil {
		r.clone.log.Warn("a claim that was not made stays at the arbiter until its lease runs out", "cause", err)
	}
}

// withoutArbiter lets the claims of a clone that knows of no other win, and notes them for handIn.
// Reports fail, since their callers keep them, and so do firm bids.
func (r *remoteKeeper) withoutArbiter(proposals []arbiter.Proposal, failure error) ([]arbiter.Answer, error) {
	answers := make([]arbiter.Answer, len(proposals))
	_, err := r.clone.changeKnown(func(k *known) error {
		if !k.alone() {
			return k.explain(failure)
		}
		for i, p := range proposals {
			if p.Firm || p.Kind == arbiter.Report {
				return failure
			}
			answers[i].Won = true
			if p.Kind != arbiter.Check {
				k.Unheard[p.Task] = arbiter.Proposal{Task: p.Task, To: p.To, Run: p.Run, Lease: p.Lease, By: cmp.Or(p.By, k.Unheard[p.Task].By)}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// explain adds to a failure why it keeps this clone from claiming.
func (k known) explain(failure error) error {
	if errors.Is(failure, errBehind) {
		return failure
	}
	return fmt.Errorf("%w, and there are other clones, so this one starts nothing; `taskboard doctor` lists them", failure)
}

// Look gives no entries to a clone that goes on alone.
func (r *remoteKeeper) Look(ctx context.Context, ids ...task.ID) (entries map[task.ID]arbiter.Entry, err error) {
	err = r.reach(ctx, urgent, func(ctx context.Context) error {
		entries, err = r.Keeper.Look(ctx, ids...)
		return err
	})
	return entries, r.unlessAlone(err)
}

func (r *remoteKeeper) Marks(ctx context.Context, id task.ID) (task.Marks, error) {
	entries, err := r.Look(ctx, id)
	return entries[id].Marks, err
}

// unlessAlone drops a failure that does not hold up a clone that knows of no other.
func (r *remoteKeeper) unlessAlone(failure error) error {
	if !outOfReach(failure) {
		return failure
	}
	k, err := r.clone.known()
	if err != nil || k.alone() {
		return err
	}
	return k.explain(failure)
}

// Renew first hands in the claim, if it was made alone.
func (r *remoteKeeper) Renew(ctx context.Context, id task.ID, run task.RunID, length time.Duration) (held bool, err error) {
	err = r.reach(ctx, urgent, func(ctx context.Context) error {
		if err := r.meet(ctx, false); err != nil {
			return err
		}
		held, err = r.Keeper.Renew(ctx, id, run, length)
		return err
	})
	return held, err
}

// Lapsed also meets the others, since it is the call that an idle clone makes.
func (r *remoteKeeper) Lapsed(ctx context.Context, grace time.Duration) (leases []arbiter.Lease, err error) {
	err = r.reach(ctx, urgent, func(ctx context.Context) error {
		leases, err = r.Keeper.Lapsed(ctx, grace)
		if err != nil {
			return err
		}
		return r.meet(ctx, false)
	})
	return leases, err
}
