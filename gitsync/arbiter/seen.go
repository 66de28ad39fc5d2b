package arbiter

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sys/unix"

	"taskboard/gitsync/git"
)

// runStretch is how many times its length a run's lease lasts in git.
const runStretch = 5

// seen is what this clone last saw of the ref. Its processes share it through a file.
// Every push names the commit that it builds on, so an old or lost file costs
// a fetch and starts the timers again, and can cause no wrong answer.
type seen struct {
	commit git.Hash
	data   []byte
	ledger ledger
	// since says when each beat was first seen.
	since map[string]instant
}

type seenFile struct {
	Commit string             `json:"commit"`
	Ledger []byte             `json:"ledger"`
	Since  map[string]instant `json:"since"`
}

// instant is a reading of two clocks. The time since the machine started is
// the same for all of its processes, and does not jump when the date is set.
type instant struct {
	Wall   int64         `json:"wall"`
	Uptime time.Duration `json:"uptime"`
}

func now() instant {
	var up unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &up) // fails only for an unknown clock
	return instant{Wall: time.Now().UnixNano(), Uptime: time.Duration(up.Nano())}
}

// until goes by the clock that has moved less. It is negative if either has gone back.
func (a instant) until(b instant) time.Duration {
	return min(time.Duration(b.Wall-a.Wall), b.Uptime-a.Uptime)
}

func (s seen) expired(t line, at instant) bool {
	first, ok := s.since[t.Beat]
	elapsed := first.until(at)
	if t.Marks.Run != "" {
		elapsed /= runStretch
	}
	return ok && t.Lease > 0 && elapsed > t.Lease
}

// then gives what is seen once the ref holds v. A ref that has gone, as after
// someone's `git push --mirror`, frees no claim: the next push builds on what was seen last.
func (s seen) then(v git.Value) (seen, error) {
	if v.Commit.IsZero() {
		v.Data = s.data
	}
	next := seen{commit: v.Commit, data: v.Data, since: map[string]instant{}}
	if v.Commit.IsZero() && v.Data == nil {
		return next, nil
	}
	var err error
	next.ledger, err = readLedger(v.Data)
	at := now()
	for _, t := range next.ledger.Tasks {
		first, ok := s.since[t.Beat]
		if !ok || first.until(at) < 0 {
			first = at
		}
		if t.Beat != "" {
			next.since[t.Beat] = first
		}
	}
	return next, err
}

// recall reads the file. One that is missing or damaged stands for no ref.
func recall(path string) seen {
	var file seenFile
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &file) != nil {
		return seen{}
	}
	s, err := seen{data: file.Ledger, since: file.Since}.then(git.Value{Commit: plumbing.NewHash(file.Commit), Data: file.Ledger})
	if err != nil {
		return seen{}
	}
	for beat, first := range s.since {
		if first != file.Since[beat] {
			// A timer has been started again, as after a restart of the machine.
			_ = s.save(path)
			break
		}
	}
	return s
}

func (s seen) save(path string) error {
	data, err := json.Marshal(seenFile{Commit: s.commit.String(), Ledger: s.data, Since: s.since})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
