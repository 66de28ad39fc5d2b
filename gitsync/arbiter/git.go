package arbiter

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"taskboard/gitsync/git"
	"taskboard/store/task"
)

const (
	// exchangeLimit bounds one exchange, with its wait for others and all the races that it loses.
	exchangeLimit = 45 * time.Second
	// sends is how often one commit is pushed to a ref that neither takes it nor moves.
	sends = 3
)

// gitKeeper keeps the state in one ref of the board's remote. It judges on what
// it saw last and pushes the outcome, which the remote takes only if that was current.
type gitKeeper struct {
	rules
	repo     *git.Repo
	remote   git.Remote
	register git.Register
	seenPath string
	// turn keeps this process from racing itself.
	turn chan struct{}
}

// OpenGit prepares a keeper in a git remote. It does not connect yet.
func OpenGit(repo *git.Repo, remote git.Remote) Keeper {
	remote.Attended = false
	g := &gitKeeper{
		repo: repo, remote: remote, register: remote.Register(Ref, ledgerFile, ledgerLimit),
		seenPath: repo.Home("arbiter.json"), turn: make(chan struct{}, 1),
	}
	g.rules = rules{g}
	return g
}

func (g *gitKeeper) Close() {}

func (g *gitKeeper) Met() []Clone { return recall(g.seenPath).ledger.Clones }

func (g *gitKeeper) Seen() map[task.ID]Entry {
	entries := map[task.ID]Entry{}
	for id, t := range recall(g.seenPath).ledger.Tasks {
		entries[id] = t.Entry
	}
	return entries
}

// RenewEvery leaves room for one renewal to fail.
func (g *gitKeeper) RenewEvery(length time.Duration) time.Duration {
	return length * runStretch * 2 / 5
}

func (g *gitKeeper) update(ctx context.Context, _ scope, change func(*state) error) error {
	ctx, cancel := context.WithTimeout(ctx, exchangeLimit)
	defer cancel()
	var err error
	select {
	case g.turn <- struct{}{}:
		err = g.exchange(ctx, change)
		<-g.turn
	case <-ctx.Done():
		err = ctx.Err()
	}
	switch {
	case err == nil, errors.Is(err, ErrUnreachable):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w (%s is too slow or too busy)", ErrUnreachable, g.remote.Name)
	}
	return fmt.Errorf("%w (%s)", ErrUnreachable, task.OneLine(err.Error(), 300))
}

func (g *gitKeeper) exchange(ctx context.Context, change func(*state) error) error {
	last, current := recall(g.seenPath), false
	for lost := 0; ; lost++ {
		push, at := fmt.Sprintf("%016x", rand.Uint64()), now()
		s := last.ledger.state(func(t line) bool { return last.expired(t, at) })
		s.hasFloor = g.hasFloor(ctx, s.floor)
		if err := change(&s); err != nil {
			return err
		}
		data, err := last.ledger.after(s, push)
		if err != nil || data == nil && current {
			return err
		}
		var done bool
		if data == nil {
			last, done, err = g.confirm(ctx, last)
		} else {
			last, done, err = g.push(ctx, last, g.register.Value(data), push, lost)
		}
		if err != nil || done {
			return err
		}
		current = true
	}
}

// hasFloor asks git once about each commit.
func (g *gitKeeper) hasFloor(ctx context.Context, floor git.Hash) func(git.Hash) (bool, error) {
	if floor.IsZero() {
		return nil
	}
	answers := map[git.Hash]bool{}
	return func(base git.Hash) (has bool, err error) {
		if base.IsZero() {
			base, err = g.repo.Tip(g.remote.Branch)
		}
		has, asked := answers[base]
		if err != nil || asked {
			return has, err
		}
		answers[base], err = g.repo.Contains(ctx, base, floor)
		return answers[base], err
	}
}

// confirm reports whether last is current, and otherwise fetches what is.
func (g *gitKeeper) confirm(ctx context.Context, last seen) (_ seen, current bool, err error) {
	tip, err := g.register.Tip(ctx)
	if err != nil || tip == last.commit {
		return last, true, err
	}
	next, err := g.fetch(ctx, last)
	return next, false, err
}

func (g *gitKeeper) fetch(ctx context.Context, last seen) (seen, error) {
	v, err := g.register.Fetch(ctx)
	if errors.Is(err, git.ErrStale) {
		v, err = g.register.Fetch(ctx)
	}
	if errors.Is(err, git.ErrNoFile) || errors.Is(err, git.ErrTooLarge) {
		return last, damaged(err)
	}
	if err != nil {
		return last, err
	}
	return g.note(last, v)
}

func (g *gitKeeper) note(last seen, v git.Value) (seen, error) {
	next, err := last.then(v)
	if err == nil && next.commit != last.commit {
		_ = next.save(g.seenPath) // a win must not be lost over a cache
	}
	return next, err
}

// push reports whether the remote has taken v, and gives what the ref holds. The outcome
// of a failed push is read from the ref. Only the same commit is sent again, which cannot count twice.
func (g *gitKeeper) push(ctx context.Context, last seen, v git.Value, id string, lost int) (_ seen, taken bool, err error) {
	unsure := false
	for sent := 1; ; sent++ {
		failure := g.register.Swap(ctx, last.commit, v)
		if failure == nil {
			next, err := g.note(last, v)
			return next, true, err
		}
		stale, declined := errors.Is(failure, git.ErrStale), errors.Is(failure, git.ErrDeclined)
		unsure = unsure || !stale && !declined
		// The first loss is mostly to an old cache. After more, clones that race must fall out of step.
		pause(ctx, lost+sent-1)
		next, err := g.fetch(ctx, last)
		switch {
		case err != nil:
			return last, false, err
		case slices.Contains(next.ledger.Pushes, id):
			return next, true, nil
		case unsure && next.ledger.Serial-last.ledger.Serial > remembered:
			return next, false, fmt.Errorf("too much has happened since to tell whether a push was taken: %w", failure)
		case next.commit != last.commit:
			return next, false, nil
		case !declined && sent < sends:
		case stale, errors.Is(failure, git.ErrSilent):
			return next, false, fmt.Errorf("pushing %s: %w", Ref, failure)
		default:
			return next, false, fmt.Errorf("%w (%s)", ErrRefused, task.OneLine(failure.Error(), 300))
		}
	}
}

func pause(ctx context.Context, setbacks int) {
	if setbacks == 0 {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(rand.N(time.Duration(min(setbacks, 5)) * 100 * time.Millisecond)):
	}
}

// Prune uses the network only if what was last seen gives it something to do.
func (g *gitKeeper) Prune(ctx context.Context, commit git.Hash, holds func(task.ID, task.Marks) bool) error {
	cached := recall(g.seenPath).ledger.state(func(line) bool { return false })
	before := cached.floor
	if err := g.prune(ctx, &cached, commit, holds); err != nil || cached.floor == before {
		return err
	}
	return g.update(ctx, scope{}, func(s *state) error { return g.prune(ctx, s, commit, holds) })
}

func (g *gitKeeper) prune(ctx context.Context, s *state, commit git.Hash, holds func(task.ID, task.Marks) bool) error {
	if commit.IsZero() {
		return nil
	}
	if !s.floor.IsZero() {
		onTop, err := g.repo.Contains(ctx, commit, s.floor)
		if err != nil {
			return err
		}
		if !onTop {
			// Either the caller is behind, or the branch has been rewritten and no clone will ever have that floor.
			tip, err := g.remote.Tip(ctx)
			if err != nil || tip != commit {
				return err
			}
			s.floor = commit
		}
	}
	var settled []task.ID
	for id, r := range s.tasks {
		if !r.claimed() && holds(id, r.Marks) {
			settled = append(settled, id)
		}
	}
	if len(settled) < Slack {
		return nil
	}
	for _, id := range settled {
		delete(s.tasks, id)
	}
	s.floor = commit
	return nil
}
