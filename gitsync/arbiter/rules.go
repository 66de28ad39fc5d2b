package arbiter

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"taskboard/gitsync/git"
	"taskboard/store/task"
)

// storage is all that a keeper must do for the rules.
type storage interface {
	// update shows change the part of the state that scope names, or more, and stores what it
	// leaves, as one atomic step. It may call change again on a newer state; the last call counts.
	update(ctx context.Context, of scope, change func(*state) error) error
}

type scope struct {
	tasks []task.ID
	// expired asks for the tasks whose leases have run out.
	expired bool
	clones  bool
	// readOnly promises that nothing will be changed.
	readOnly bool
}

type state struct {
	tasks  map[task.ID]record
	clones []Clone
	floor  git.Hash
	// hasFloor reports whether a commit has the floor. It is nil where there is none.
	hasFloor func(git.Hash) (bool, error)
}

// record is an entry with its lease.
type record struct {
	Entry
	// lapsed says that someone has been told to end the claim.
	lapsed bool
	// expired is set by the storage, which has the clock.
	expired bool
	// extend, unless 0, asks the storage to make the lease last this long from now.
	extend time.Duration
}

func (r record) claimed() bool { return r.Marks.Holder != "" }

// rules is the part of a Keeper that is the same wherever the state is kept.
type rules struct{ storage storage }

// Covers reports whether have holds all that known does.
func Covers(have, known task.Marks) bool {
	return known.Status == "" || have.Merge(known) == have
}

// Wins gives the marks to keep if the proposal wins against the known ones.
func (p Proposal) Wins(known task.Marks) (task.Marks, bool) {
	switch p.Kind {
	case Report:
		// A `board` line can be edited by hand, and one such must not spoil the batch.
		return p.To.Merge(known), p.To.Compare(known) >= 0 && sound(p.To)
	case Withdrawal:
		return p.To, p.From.Merge(p.From) == known
	}
	return p.To.Merge(known), Covers(p.From, known)
}

func sameClaim(a, b task.Marks) bool {
	return a.Holder != "" && a.Holder == b.Holder && a.Clone == b.Clone && a.Run == b.Run && a.Round == b.Round
}

// needsFloor reports whether an entry that has been pruned could have beaten the proposal.
// A claim that stands has never been pruned; one that is reported anew may have been ended long ago.
func (p Proposal) needsFloor(known task.Marks) bool {
	if p.Kind == Withdrawal || sameClaim(p.To, known) {
		return false
	}
	return p.Kind == Bid || p.To.Holder != ""
}

// judge gives the answer to a proposal, and the record to keep if it has won.
func (s *state) judge(p Proposal, old record) (Answer, record, error) {
	marks, won := p.Wins(old.Marks)
	answer := Answer{Won: won, Known: old.Marks, By: old.By}
	if won && s.hasFloor != nil && p.needsFloor(old.Marks) {
		has, err := s.hasFloor(p.Base)
		if err != nil {
			return Answer{}, old, err
		}
		answer.Won, answer.Behind = has, !has
	}
	next := record{Entry: Entry{Marks: marks, By: p.By}}
	if p.By == (Winner{}) && p.Kind != Withdrawal && marks.Round == old.Marks.Round {
		next.By = old.By
	}
	if !next.claimed() {
		return answer, next, nil
	}
	run := cmp.Or(p.Run, old.Run)
	if run != nil && run.ID == marks.Run {
		next.Run = run
	}
	next.lapsed = old.lapsed && p.Kind != Bid && sameClaim(marks, old.Marks)
	next.extend = cmp.Or(p.Lease, old.extend)
	return answer, next, nil
}

// judgeTied judges proposals that win together or not at all.
func (s *state) judgeTied(proposals []Proposal) ([]Answer, error) {
	var answers []Answer
	won := map[task.ID]record{}
	for _, p := range proposals {
		answer, next, err := s.judge(p, cmp.Or(won[p.Task], s.tasks[p.Task]))
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
		if p.Kind != Check {
			won[p.Task] = next
		}
	}
	if !slices.ContainsFunc(answers, func(a Answer) bool { return !a.Won }) {
		maps.Copy(s.tasks, won)
		return answers, nil
	}
	for i, p := range proposals {
		known := s.tasks[p.Task]
		answers[i] = Answer{Known: known.Marks, By: known.By, Behind: answers[i].Behind}
	}
	return answers, nil
}

func (r rules) Propose(ctx context.Context, proposals []Proposal) ([]Answer, error) {
	var of scope
	for _, p := range proposals {
		of.tasks = append(of.tasks, p.Task)
	}
	var answers []Answer
	err := r.storage.update(ctx, of, func(s *state) error {
		answers = nil
		for rest := proposals; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Tied {
				n++
			}
			judged, err := s.judgeTied(rest[:n])
			if err != nil {
				return err
			}
			answers, rest = append(answers, judged...), rest[n:]
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

func (r rules) Look(ctx context.Context, ids ...task.ID) (entries map[task.ID]Entry, err error) {
	err = r.storage.update(ctx, scope{tasks: ids, readOnly: true}, func(s *state) error {
		entries = map[task.ID]Entry{}
		for _, id := range ids {
			if s.tasks[id].Marks.Status != "" {
				entries[id] = s.tasks[id].Entry
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

func (r rules) Marks(ctx context.Context, id task.ID) (task.Marks, error) {
	entries, err := r.Look(ctx, id)
	return entries[id].Marks, err
}

func (r rules) Renew(ctx context.Context, id task.ID, run task.RunID, length time.Duration) (held bool, err error) {
	err = r.storage.update(ctx, scope{tasks: []task.ID{id}}, func(s *state) error {
		known := s.tasks[id]
		held = run != "" && known.Marks.Run == run && !known.lapsed
		if held {
			known.extend = length
			s.tasks[id] = known
		}
		return nil
	})
	return held && err == nil, err
}

func (r rules) Lapsed(ctx context.Context, grace time.Duration) (leases []Lease, err error) {
	err = r.storage.update(ctx, scope{expired: true}, func(s *state) error {
		leases = nil
		for _, id := range slices.Sorted(maps.Keys(s.tasks)) {
			known := s.tasks[id]
			if known.expired {
				known.lapsed, known.extend = true, grace
				s.tasks[id] = known
				leases = append(leases, Lease{Task: id, Entry: known.Entry})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return leases, nil
}

func (s *state) forget(id string) {
	s.clones = slices.DeleteFunc(slices.Clone(s.clones), func(c Clone) bool { return c.ID == id })
}

func (r rules) Meet(ctx context.Context, me Clone) (clones []Clone, err error) {
	me.Seen = slices.Compact(slices.Sorted(slices.Values(me.Seen)))
	err = r.storage.update(ctx, scope{clones: true}, func(s *state) error {
		if me.ID != "" {
			s.forget(me.ID)
			s.clones = append(s.clones, me)
			slices.SortFunc(s.clones, func(a, b Clone) int { return cmp.Compare(a.ID, b.ID) })
		}
		clones = s.clones
		return nil
	})
	if err != nil {
		return nil, err
	}
	return clones, nil
}

func (r rules) Forget(ctx context.Context, id string) error {
	return r.storage.update(ctx, scope{clones: true}, func(s *state) error {
		s.forget(id)
		return nil
	})
}
