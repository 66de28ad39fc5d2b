package web

import (
	"fmt"
	"strings"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// Stamp gives a time in the board's zone, which it names, with the year unless it is this one.
func (r *request) Stamp(t time.Time) string {
	t = t.In(r.Zone())
	if t.Year() != r.view.Facts.Now.In(r.Zone()).Year() {
		return t.Format("Mon 2 Jan 2006, 15:04 MST")
	}
	return t.Format("Mon 2 Jan, 15:04 MST")
}

// Localized rewrites the RFC 3339 times in one of the board's messages as Stamp does.
func (r *request) Localized(message string) string {
	parts := strings.Split(message, " ")
	for i, part := range parts {
		bare := strings.TrimRight(part, ",;.:)")
		t, err := time.Parse(time.RFC3339, bare)
		// A request that is refused before the board is read has no zone.
		if err == nil && r.Zone() != nil {
			parts[i] = r.Stamp(t) + part[len(bare):]
		}
	}
	return strings.Join(parts, " ")
}

// Cadence gives a schedule in words. It names the schedule's zone where that decides the times.
func (r *request) Cadence(w schedule.When) string {
	if w.Kind == schedule.Cron {
		return words(w.Words()) + " (" + w.TZ + ")"
	}
	once, err := schedule.Parse(w, time.Time{})
	if w.Kind == schedule.At && err == nil {
		return "Once, on " + r.Stamp(once.Next(time.Time{}))
	}
	return words(w.Words())
}

// Relative gives a time as "5 min ago" or "in 2 days".
func (r *request) Relative(t time.Time) string {
	const day = 24 * time.Hour
	ahead := t.Sub(r.view.Facts.Now)
	var span string
	switch d := ahead.Abs(); {
	case d < time.Minute && ahead > 0:
		span = "a moment"
	case d < time.Minute:
		return "just now"
	case d < 90*time.Minute:
		span = fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	case d < 2*day:
		span = fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour)
	default:
		span = number(int(d.Round(day)/day)) + " days"
	}
	if ahead > 0 {
		return "in " + span
	}
	return span + " ago"
}

// day gives the start of the day that is n days from today.
func (r *request) day(n int) time.Time {
	year, month, day := r.view.Facts.Now.In(r.Zone()).Date()
	return schedule.Instant(time.Date(year, month, day+n, 0, 0, 0, 0, time.UTC), r.Zone()).In(r.Zone())
}

// Elapsed is how long a run took or, while it goes on, has taken so far.
func (r *request) Elapsed(run task.Run) string {
	if run.Outcome != task.Running {
		return took(run)
	}
	return schedule.FormatDuration(max(r.view.Facts.Now.Sub(run.Started), time.Second).Truncate(time.Second))
}

func took(run task.Run) string {
	if run.Outcome == task.Running || run.Outcome == task.Skipped || run.Outcome == task.Missed || run.Ended.Before(run.Started) {
		return ""
	}
	return schedule.FormatDuration(run.Ended.Sub(run.Started))
}
