package arbiter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

const (
	ledgerFile   = "arbiter.json"
	ledgerFormat = 1
	// ledgerLimit is the size of the largest ledger that is written or read.
	ledgerLimit = 32 << 20
	// remembered is how many pushes a ledger can tell of.
	remembered = 64
)

// ledger is the file in the ref. Anyone who can push can write it, so nothing in it is trusted.
type ledger struct {
	Format int `json:"format"`
	// Serial counts the pushes, and Pushes holds the random ids of the latest ones, oldest first.
	// By these a clone that had no answer finds out whether its push was taken.
	Serial int              `json:"serial"`
	Pushes []string         `json:"pushes"`
	Floor  string           `json:"floor,omitzero"`
	Clones []Clone          `json:"clones,omitempty"`
	Tasks  map[task.ID]line `json:"tasks,omitempty"`
}

// line is one task in a ledger.
type line struct {
	Entry
	// Lease is how long a claim may be seen with the same Beat, the id of the push that last extended it.
	Lease  time.Duration `json:"lease_ns,omitzero"`
	Beat   string        `json:"beat,omitzero"`
	Lapsed bool          `json:"lapsed,omitzero"`
}

func damaged(cause error) error {
	return fmt.Errorf("%w (%s); while no task is claimed, remove it with `git push REMOTE --delete %s`", ErrUnreadable, task.OneLine(cause.Error(), 200), Ref)
}

func readLedger(data []byte) (ledger, error) {
	var l ledger
	// A field of another type is skipped, so the format is known whatever else has changed.
	err := json.Unmarshal(data, &l)
	if l.Format > ledgerFormat {
		return ledger{}, fmt.Errorf("%w: it has format %d, and this program knows format %d; upgrade taskboard", ErrUnreadable, l.Format, ledgerFormat)
	}
	if err = cmp.Or(err, l.check()); err != nil {
		return ledger{}, damaged(err)
	}
	return l, nil
}

func (l ledger) check() error {
	if l.Format != ledgerFormat || l.Serial < 0 || len(l.Pushes) > remembered {
		return errors.New("it is not a ledger")
	}
	if l.Floor != "" && !plumbing.IsHash(l.Floor) {
		return errors.New("its floor is not a commit")
	}
	for _, c := range l.Clones {
		if c.ID == "" || !plain(c.ID, c.Machine) || !plain(c.Seen...) {
			return fmt.Errorf("the clone %.40q is not valid", c.ID)
		}
	}
	for id, t := range l.Tasks {
		if !t.valid(id) {
			return fmt.Errorf("the entry of %.40q is not valid", id)
		}
	}
	return nil
}

func (t line) valid(id task.ID) bool {
	run, by := t.Run, t.By
	if run != nil && (!run.ID.Valid() || run.ID != t.Marks.Run || run.Task != id || !plain(run.Agent, run.Clone, run.Occurrence, string(run.Outcome), run.Detail)) {
		return false
	}
	return taskfile.ValidID(id) && sound(t.Marks) && t.Lease >= 0 && plain(by.Actor, string(by.Action), by.Clone, by.Machine, by.Version)
}

// sound reports whether marks are such as a board makes.
func sound(m task.Marks) bool {
	uneven := func(at time.Time) bool { return at.Location() != time.UTC || at.Nanosecond() != 0 }
	return slices.Contains(task.Statuses(), m.Status) && plain(m.Holder, m.Clone, m.Poller, m.KeptBy) && (m.Run == "" || m.Run.Valid()) &&
		m.Work.Sound() && plain(m.Work.Clone, m.Work.Agent) && (m.Landed == "" || task.IsCommit(m.Landed)) &&
		min(m.Returns, m.Round, m.Step, m.Rewinds, m.FloorRewinds, m.Fails, m.Attempts) >= 0 &&
		!slices.ContainsFunc([]time.Time{m.Spent, m.Floor, m.NotBefore, m.Deadline}, uneven)
}

// plain reports whether texts are short, and safe on a terminal and in a line of a commit message.
func plain(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return len(text) > 1024 || strings.ContainsFunc(text, unicode.IsControl) })
}

// state gives the ledger to the rules.
func (l ledger) state(expired func(line) bool) state {
	s := state{tasks: make(map[task.ID]record, len(l.Tasks)), clones: l.Clones, floor: plumbing.NewHash(l.Floor)}
	for id, t := range l.Tasks {
		s.tasks[id] = record{Entry: t.Entry, lapsed: t.Lapsed, expired: expired(t)}
	}
	return s
}

// after gives the ledger that a push would make of a state, or nil if that would change nothing.
// It refuses what other clones would refuse to read.
func (l ledger) after(s state, push string) ([]byte, error) {
	next := l
	next.Clones, next.Tasks = s.clones, make(map[task.ID]line, len(s.tasks))
	if !s.floor.IsZero() {
		next.Floor = s.floor.String()
	}
	for id, r := range s.tasks {
		t := line{Entry: r.Entry, Lapsed: r.lapsed}
		if r.claimed() {
			t.Lease, t.Beat = l.Tasks[id].Lease, l.Tasks[id].Beat
		}
		if r.extend > 0 {
			t.Lease, t.Beat = r.extend, push
		}
		if t.Marks.Status != "" {
			next.Tasks[id] = t
		}
	}
	before, errBefore := json.Marshal(l)
	data, err := json.Marshal(next)
	if err = cmp.Or(errBefore, err); err != nil || bytes.Equal(before, data) {
		return nil, err
	}
	next.Format, next.Serial = ledgerFormat, l.Serial+1
	next.Pushes = append(slices.Clone(l.Pushes[max(0, len(l.Pushes)+1-remembered):]), push)
	data, err = json.Marshal(next)
	if len(data) > ledgerLimit {
		return nil, fmt.Errorf("%s would pass %d MiB; `taskboard sync` shrinks it", Ref, ledgerLimit>>20)
	}
	return data, cmp.Or(err, next.check())
}
