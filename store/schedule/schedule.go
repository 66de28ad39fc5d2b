// Package schedule turns a task's `when` into instants. It is pure: it has no
// clock, and knows nothing of tasks, markets or what has already run.
package schedule

import (
	"fmt"
	"time"
)

// Schedule is a set of instants, its occurrences. It is safe for concurrent use.
type Schedule struct {
	zone   *time.Location
	series series
}

// series finds occurrences. The instant dawn stands for none.
type series interface {
	next(after int64) int64
	last(until int64) int64
	count(after, until int64) int64
}

// Parse checks w and returns its schedule. An `every` counts from created or,
// if that is zero, from the start of 2001 in the schedule's zone.
func Parse(w When, created time.Time) (*Schedule, error) {
	if w.Kind != At && w.Kind != Every && w.Kind != Cron {
		cause := fmt.Sprintf("unknown kind of schedule %.80q", w.Kind)
		if w.Kind == "" {
			cause = "the kind of schedule is missing"
		}
		return nil, &Error{At: "kind", Cause: cause, Fix: "write at, every or cron"}
	}
	zone, err := Zone(w.TZ)
	if err != nil {
		return nil, err
	}
	s := &Schedule{zone: zone}
	switch w.Kind {
	case At:
		var at time.Time
		at, err = ParseTime(w.Value, zone)
		s.series = once(at.Unix())
	case Every:
		s.series, err = parseEvery(w.Value, created, zone)
	case Cron:
		s.series, err = parseCron(w.Value, zone)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Next is the first occurrence strictly after the given time, in UTC, or zero
// if there is none. The time that an `every` counts from is not an occurrence.
func (s *Schedule) Next(after time.Time) time.Time {
	if next := s.series.next(clamp(after)); next <= dusk {
		return utc(next)
	}
	return time.Time{}
}

// Last is the latest occurrence at or before until, in UTC, or zero if there is none.
func (s *Schedule) Last(until time.Time) time.Time { return utc(s.series.last(clamp(until))) }

// Count is the number of occurrences in (after, until].
func (s *Schedule) Count(after, until time.Time) int {
	if !until.After(after) {
		return 0
	}
	return int(s.series.count(clamp(after), clamp(until)))
}

// Zone is the zone that the schedule is written in.
func (s *Schedule) Zone() *time.Location { return s.zone }

func clamp(t time.Time) int64 { return min(max(t.Unix(), dawn), dusk) }

// once is the series of an `at`.
type once int64

func (o once) next(after int64) int64 {
	if int64(o) > after {
		return int64(o)
	}
	return dawn
}

func (o once) last(until int64) int64 {
	if int64(o) <= until {
		return int64(o)
	}
	return dawn
}

func (o once) count(after, until int64) int64 {
	if after < int64(o) && int64(o) <= until {
		return 1
	}
	return 0
}

// Error is the type of every error of this package, and of package market.
type Error struct {
	// At finds the fault's line. It is the key of a When ("kind", "value" or "tz"), or a market's name or value as it was given.
	At string
	// Cause names the bad text, and Fix says what to write instead.
	Cause, Fix string
}

// Error gives "cause; fix".
func (e *Error) Error() string { return e.Cause + "; " + e.Fix }

func badValue(fix, cause string, args ...any) error {
	return &Error{At: "value", Cause: fmt.Sprintf(cause, args...), Fix: fix}
}
