package task

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Marks are the part of a task's state that travels through git, on the
// file's `board` line. The zero value stands for a file without that line.
// Times are UTC in whole seconds, so marks compare with ==.
type Marks struct {
	Status Status `json:"status,omitzero"`
	// Round rises when someone decides a status, Step with every other change.
	Round int `json:"round,omitzero"`
	Step  int `json:"step,omitzero"`
	// Spent is the last occurrence used: its planned time or, for a task
	// with no schedule, the time it was taken.
	Spent time.Time `json:"spent,omitzero"`
	// Floor is a later occurrence that must not run either: marks that lost a
	// merge spent it, or it fell before a new schedule or a release from backlog.
	// It is kept apart from Spent because Spent takes part in the order: raising
	// it would make the merge depend on the order of merging.
	Floor time.Time `json:"floor,omitzero"`
	// Rewinds counts how often a person gave back occurrences that a wrong clock
	// spent. What was spent under a lower count is void.
	Rewinds int `json:"rewinds,omitzero"`
	// FloorRewinds is Floor's own count, if marks that lost a merge had a higher one.
	FloorRewinds int `json:"floor_rewinds,omitzero"`
	// Again says that one run is owed although the occurrence is spent.
	Again bool `json:"again,omitzero"`
	// Fails counts a recurring task's failed runs in a row.
	Fails int `json:"fails,omitzero"`
	// Attempts counts this occurrence's runs that did not succeed and were given another.
	Attempts int `json:"attempts,omitzero"`
	// NotBefore is the earliest time for the run that is owed.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Deadline is when a task with expires_after expires, from the moment at which it was ready.
	Deadline time.Time `json:"deadline,omitzero"`
	// Holder, Clone and Run name the claim. Run is empty for a pulled claim,
	// and all three for a claim made by hand.
	Holder string `json:"holder,omitzero"`
	Clone  string `json:"clone,omitzero"`
	Run    RunID  `json:"run,omitzero"`
	// Poller is the clone to which a tool job belongs.
	Poller string `json:"poller,omitzero"`
	// Work waits for review or to land. Every other change of status drops it; its branch stays.
	Work PassedWork `json:"work,omitzero"`
	// Returns counts how often this occurrence's work went back to its agent for what others landed.
	Returns int `json:"returns,omitzero"`
	// KeptBy is the clone whose branch has the work that this occurrence is to go on with.
	KeptBy string `json:"kept_by,omitzero"`
	// Landed is the last commit that the task put on its repository's target branch.
	Landed string `json:"landed,omitzero"`
}

// String is the value of the `board` line: a YAML flow mapping on one line.
func (m Marks) String() string {
	var b strings.Builder
	add := func(present bool, key, value string) {
		if present {
			b.WriteString(", " + key + ": " + value)
		}
	}
	add(true, "round", strconv.Itoa(m.Round))
	add(true, "step", strconv.Itoa(m.Step))
	add(!m.Spent.IsZero(), "spent", stamp(m.Spent))
	add(!m.Floor.IsZero(), "floor", stamp(m.Floor))
	add(m.Rewinds > 0, "rewinds", strconv.Itoa(m.Rewinds))
	add(m.FloorRewinds > 0, "floor_rewinds", strconv.Itoa(m.FloorRewinds))
	add(m.Again, "again", "true")
	add(m.Fails > 0, "fails", strconv.Itoa(m.Fails))
	add(m.Attempts > 0, "attempts", strconv.Itoa(m.Attempts))
	add(!m.NotBefore.IsZero(), "not_before", stamp(m.NotBefore))
	add(!m.Deadline.IsZero(), "deadline", stamp(m.Deadline))
	add(m.Holder != "", "holder", strconv.Quote(m.Holder))
	add(m.Clone != "", "clone", strconv.Quote(m.Clone))
	add(m.Run != "", "run", strconv.Quote(string(m.Run)))
	add(m.Poller != "", "poller", strconv.Quote(m.Poller))
	add(m.HasWork(), "work", strconv.Quote(m.Work.Commit))
	add(m.HasWork(), "work_clone", strconv.Quote(m.Work.Clone))
	add(m.HasWork(), "work_by", strconv.Quote(m.Work.Agent))
	add(m.HasWork(), "work_run", strconv.Quote(string(m.Work.Run)))
	add(m.Work.Approved, "approved", "true")
	add(m.Returns > 0, "returns", strconv.Itoa(m.Returns))
	add(m.KeptBy != "", "kept_by", strconv.Quote(m.KeptBy))
	add(m.Landed != "", "landed", strconv.Quote(m.Landed))
	return "{status: " + string(m.Status) + b.String() + "}"
}

// Compare orders marks from earlier to later: by round, then ended over not
// ended, then rewinds, then spent, then step, then text. Floor takes no part.
func (m Marks) Compare(other Marks) int {
	m.Floor, other.Floor = time.Time{}, time.Time{}
	m.FloorRewinds, other.FloorRewinds = 0, 0
	if m == other {
		return 0
	}
	ended := func(m Marks) int {
		if m.Status.Closed() {
			return 1
		}
		return 0
	}
	if order := cmp.Or(
		cmp.Compare(m.Round, other.Round),
		cmp.Compare(ended(m), ended(other)),
		cmp.Compare(m.Rewinds, other.Rewinds),
		m.Spent.Compare(other.Spent),
		cmp.Compare(m.Step, other.Step),
		cmp.Compare(m.Status, other.Status), // the text begins with it, and is slow to make
	); order != 0 {
		return order
	}
	return cmp.Compare(m.String(), other.String())
}

// Merge keeps the later marks and the latest occurrence that either spent since the last rewind.
// It is commutative, associative and idempotent.
func (m Marks) Merge(other Marks) Marks {
	rewinds := max(m.rewinds(), other.rewinds())
	var used time.Time
	for _, side := range []Marks{m, other} {
		if side.rewinds() == rewinds {
			used = later(used, side.Used())
		}
	}
	if m.Compare(other) < 0 {
		m = other
	}
	m.Floor, m.FloorRewinds = time.Time{}, 0
	if rewinds > m.Rewinds {
		m.Floor, m.FloorRewinds = used, rewinds
	} else if used.After(m.Spent) {
		m.Floor = used
	}
	return m
}

// Used is the latest occurrence known to be spent.
func (m Marks) Used() time.Time {
	if m.FloorRewinds > m.Rewinds {
		return m.Floor
	}
	return later(m.Spent, m.Floor)
}

func (m Marks) rewinds() int { return max(m.Rewinds, m.FloorRewinds) }

// Decided returns the marks that stand for a decision to move to status: one
// round up, with no claim. It depends on the file alone, so every clone that
// reads the same hand edit arrives at the same marks. A refusal goes up two
// rounds, so that it is later than an approval given meanwhile in another clone.
func (m Marks) Decided(status Status, s Spec) Marks {
	next := Marks{Status: status, Round: m.Round + 1, Step: m.Step, Spent: m.Spent, Floor: m.Floor, Rewinds: m.Rewinds, FloorRewinds: m.FloorRewinds, Poller: m.Poller, Landed: m.Landed}
	if status.Closed() || status == InReview {
		next.Deadline = m.Deadline
	}
	if m.refuses(status, s) {
		next.Round++
	}
	if status == Todo && m.Status == InReview {
		next.KeptBy = m.Work.Clone
	}
	switch {
	case status != Todo:
	case s.When.IsZero():
		next.Again = !m.Spent.IsZero()
	case s.When.Recurring():
		next.Again = m.Status == InReview
	default:
		next.Again = m.Status != Backlog
	}
	return next
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
