package web

import (
	"slices"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const (
	scheduleRows = 50
	scheduleDays = 7
	// grain is the least time between two marks on a timeline.
	grain = time.Hour
)

// timeline is a scheduled task with its coming occurrences.
type timeline struct {
	api.Outlook
	Spans []span
}

// Hindrance says why runs are left out, and what would change that.
func (l timeline) Hindrance() string {
	switch {
	case l.Wait == nil:
		return ""
	case l.Wait.Remedy.Task == l.Task.ID && l.Wait.Remedy.Means != task.ByAssigning:
		// Those controls are on the task's page.
		return l.Wait.Why
	}
	return l.Wait.Worded(inForms).String()
}

// span is a stretch of a timeline.
type span struct {
	moment
	Width float64
	// Last is its last occurrence.
	Last time.Time
}

// mark adds an occurrence, to the last span if it touches that.
func (l *timeline) mark(m moment, width float64) {
	if n := len(l.Spans) - 1; n >= 0 && m.At.Sub(l.Spans[n].Last) <= grain*3/2 {
		l.Spans[n].Last, l.Spans[n].Width = m.At, m.X+width-l.Spans[n].X
		return
	}
	l.Spans = append(l.Spans, span{m, width, m.At})
}

// moment is a time and its place on the timelines, in percent.
type moment struct {
	At time.Time
	X  float64
}

func schedulePage(r *request) error {
	outlooks, err := r.view.Outlooks(r.Context())
	if err != nil {
		return err
	}
	facts := r.view.Facts
	lines := make([]timeline, len(outlooks))
	for i, outlook := range outlooks {
		lines[i] = timeline{Outlook: outlook}
	}
	slices.SortStableFunc(lines, func(a, b timeline) int {
		if a.Next.IsZero() || b.Next.IsZero() {
			return b.Next.Compare(a.Next)
		}
		return a.Next.Compare(b.Next)
	})

	start, end := r.day(0), r.day(scheduleDays)
	at := func(t time.Time) moment { return moment{t, 100 * t.Sub(start).Seconds() / end.Sub(start).Seconds()} }
	page := struct {
		Lines []timeline
		Days  []moment
		Now   moment
		Pager pager
	}{Lines: api.Page(lines, scheduleRows, r.offset(scheduleRows)), Now: at(facts.Now), Pager: r.pager(scheduleRows, len(lines))}
	for n := range scheduleDays {
		page.Days = append(page.Days, at(r.day(n)))
	}
	for i := range page.Lines {
		line := &page.Lines[i]
		for _, next := range line.Sample(end, grain) {
			line.mark(at(next), at(start.Add(grain)).X)
		}
	}
	return r.render("schedule", "Schedule", page)
}
