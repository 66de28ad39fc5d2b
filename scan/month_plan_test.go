package scan_test

import (
	"fmt"
	"slices"
	"time"

	"taskboard/store/task"
)

// This file works out what the month must bring from a printed calendar alone,
// with no zone database and none of the board's code for schedules or markets.
//
//	     March 2027        New York goes from UTC-5 to UTC-4 on the 14th.
//	Mo Tu We Th Fr Sa Su   Berlin goes from UTC+1 to UTC+2 on the 28th, when
//	 1  2  3  4  5  6  7   02:00 becomes 03:00.
//	 8  9 10 11 12 13 14   The 26th is Good Friday, and the NYSE is closed.
//	15 16 17 18 19 20 21
//	22 23 24 25 26 27 28
//	29 30 31

// march is a time in UTC.
func march(day, hour, minute int) time.Time {
	return time.Date(2027, time.March, day, hour, minute, 0, 0, time.UTC)
}

func newYork(day, hour, minute int) time.Time {
	if day >= 14 {
		return march(day, hour+4, minute)
	}
	return march(day, hour+5, minute)
}

func berlin(day, hour, minute int) time.Time {
	switch {
	case day == 28 && hour == 2:
		return march(28, 1, 0) // the end of the gap
	case day > 28 || day == 28 && hour > 2:
		return march(day, hour-2, minute)
	}
	return march(day, hour-1, minute)
}

func weekday(day int) bool { return (day-1)%7 < 5 }

func nyseOpen(t time.Time) bool {
	day := t.Day()
	return weekday(day) && day != 26 && !t.Before(newYork(day, 9, 30)) && t.Before(newYork(day, 16, 0))
}

// An outage is a time with no scanner. The first ends while the NYSE is open, the second on a Saturday.
type outage struct{ from, to time.Time }

func outages() []outage {
	return []outage{{march(8, 20, 0), march(11, 17, 10)}, {march(17, 22, 0), march(20, 9, 20)}}
}

// served is the first time from t on at which a scanner runs.
func served(t time.Time) time.Time {
	for _, o := range outages() {
		if t.After(o.from) && t.Before(o.to) {
			return o.to
		}
	}
	return t
}

// onDays lists the times that `at` gives for the days of the month that pass.
func onDays(pass func(day int) bool, at func(day int) time.Time) (times []time.Time) {
	for day := 1; day <= 31; day++ {
		if pass(day) {
			times = append(times, at(day))
		}
	}
	return times
}

// plan is what the month must bring.
type plan struct {
	// lines are the runs and records, and stretches what each missed record says.
	lines, stretches []string
	// scans are all times at which something may happen.
	scans []time.Time
}

func (p *plan) add(at time.Time, id task.ID, outcome task.Outcome, occurrence string) {
	p.lines, p.scans = append(p.lines, line(at, id, outcome, occurrence)), append(p.scans, at)
}

func (p *plan) missed(at time.Time, id task.ID, stretch []time.Time) {
	if len(stretch) == 0 {
		return
	}
	p.add(at, id, task.Missed, stamp(stretch[0]))
	text := fmt.Sprintf("%d occurrences were missed, from %s to %s", len(stretch), stamp(stretch[0]), stamp(stretch[len(stretch)-1]))
	if len(stretch) == 1 {
		text = "1 occurrence was missed"
	}
	p.stretches = append(p.stretches, fmt.Sprint(id, " ", text))
}

// recur gives each planned time its fate. Of those that reach a scanner
// together, the latest is left to `fate` and the others are one missed stretch.
func (p *plan) recur(id task.ID, planned []time.Time, reached func(time.Time) time.Time, fate func(planned, now time.Time) task.Outcome) {
	var stretch []time.Time
	for i, t := range planned {
		now := reached(t)
		p.scans = append(p.scans, served(t))
		if i+1 < len(planned) && reached(planned[i+1]).Equal(now) {
			stretch = append(stretch, t)
			continue
		}
		if outcome := fate(t, now); outcome == task.Missed {
			stretch = append(stretch, t)
		} else {
			p.add(now, id, outcome, stamp(t))
		}
		p.missed(now, id, stretch)
		stretch = nil
	}
}

// polls are the times at which the tool is run: one at the end of an outage stands for all within it.
func polls() []time.Time {
	return slices.Compact(onDays(func(int) bool { return true }, func(day int) time.Time { return served(march(day, 12, 0)) }))
}

func planMonth() plan {
	var p plan
	daily := func(int) bool { return true }
	succeeds := func(_, _ time.Time) task.Outcome { return task.Succeeded }

	p.recur("digest", onDays(daily, func(day int) time.Time { return berlin(day, 2, 30) }), served, succeeds)

	p.recur("quotes", onDays(weekday, func(day int) time.Time { return newYork(day, 10, 0) }), served, func(planned, now time.Time) task.Outcome {
		if nyseOpen(planned) && nyseOpen(now) {
			return task.Succeeded
		}
		return task.Skipped
	})

	p.recur("standup", onDays(weekday, func(day int) time.Time { return berlin(day, 13, 0) }), served, func(planned, now time.Time) task.Outcome {
		if now.After(planned) {
			return task.Missed
		}
		return task.Succeeded
	})

	// Created on the 1st at 01:00 in Berlin, a time of day that it keeps.
	p.recur("weekly", onDays(func(day int) bool { return day > 1 && day%7 == 1 }, func(day int) time.Time { return berlin(day, 1, 0) }), served, succeeds)

	// It fails on the 1st to the 5th, and is paused until it is mended and reopened.
	reopened := march(24, 16, 0)
	p.recur("crawl", onDays(daily, func(day int) time.Time { return march(day, 12, 0) }), func(t time.Time) time.Time {
		if t.Day() > 5 && t.Before(reopened) {
			return reopened
		}
		return t
	}, func(planned, _ time.Time) task.Outcome {
		if planned.Day() <= 5 {
			return task.Failed
		}
		return task.Succeeded
	})

	// A message of the 3rd is found that day, and two of the first outage by one poll at its end.
	p.scans = append(p.scans, polls()...)
	p.add(march(3, 12, 0), "mail", task.Succeeded, stamp(march(3, 12, 0)))
	p.add(march(11, 17, 10), "mail", task.Succeeded, stamp(march(11, 12, 0)))

	// A one-off whose time falls in the second outage.
	p.add(march(20, 9, 20), "filing", task.Succeeded, stamp(berlin(19, 9, 0)))

	// Of the four requests two are approved, one of them on Good Friday, and that waits for Monday's opening.
	p.add(march(4, 15, 30), task.FollowUp("buy"), task.Succeeded, "round 0")
	p.add(newYork(29, 9, 30), task.FollowUp("hedge"), task.Succeeded, "round 0")

	// The report is rejected once, and only its approval frees the task behind it.
	p.add(march(15, 8, 0), "report", task.Succeeded, "round 0")
	p.add(march(16, 8, 0), "report", task.Succeeded, "round 2")
	p.add(march(17, 8, 0), "publish", task.Succeeded, "round 0")
	return p
}
