package schedule

import "time"

// pattern is a set of wall clock readings. It knows nothing of zones.
type pattern interface {
	// match sums up the readings in (after, until], where after <= until.
	match(after, until int64) tally
}

// tally sums up some readings or instants. If n is 0 the rest means nothing.
type tally struct{ n, first, last int64 }

// add takes in later ones, moved by shift.
func (t *tally) add(later tally, shift int64) {
	if later.n == 0 {
		return
	}
	if t.n == 0 {
		t.first = later.first + shift
	}
	t.n += later.n
	t.last = later.last + shift
}

// wallClock is the series of instants at which a zone's clocks show a pattern.
// It alone holds the rules for clock changes: all readings in a gap, and the one
// at its end, are one occurrence there, and repeated readings fire only in their
// first pass unless bothPasses is set.
type wallClock struct {
	zone       *time.Location
	pattern    pattern
	bothPasses bool
	// No occurrence is at or before start, and after it there is one in
	// every stretch of longestWait.
	start, longestWait int64
}

// within sums up the occurrences in (after, until], which is at most a day.
func (w wallClock) within(after, until int64) (found tally) {
	steady := func(from, to, offset int64) {
		from, to = max(from, after), min(to, until)
		if from < to {
			found.add(w.pattern.match(from+offset, to+offset), -offset)
		}
	}
	// A change on the day before may have begun a second pass that still lasts.
	old, offset, change := clockChange(w.zone, after-day, until)
	steady(after, change-1, old)
	switch {
	case offset > old:
		if after < change && w.pattern.match(change+old-1, change+offset).n > 0 {
			found.add(tally{n: 1}, change)
		}
		steady(change, until, offset)
	case w.bothPasses:
		steady(change-1, until, offset)
	default:
		steady(change-1+old-offset, until, offset)
	}
	return found
}

func (w wallClock) next(after int64) int64 {
	after = max(after, w.start)
	for end := after + w.longestWait; after < end; after += day {
		if found := w.within(after, after+day); found.n > 0 {
			return found.first
		}
	}
	return dawn
}

func (w wallClock) last(until int64) int64 {
	for end := max(until-w.longestWait, w.start); until > end; until -= day {
		if found := w.within(max(until-day, end), until); found.n > 0 {
			return found.last
		}
	}
	return dawn
}

func (w wallClock) count(after, until int64) (n int64) {
	for after = max(after, w.start); after < until; after += day {
		n += w.within(after, min(after+day, until)).n
	}
	return n
}
