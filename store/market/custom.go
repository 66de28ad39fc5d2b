package market

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"taskboard/store/schedule"
)

// Custom changes a built-in market or defines a new one, which needs Zone and
// Hours. Dates are written 2027-01-05 and times 13:00, both in the market's zone.
type Custom struct {
	Zone string
	// Hours holds each session of a day, such as "09:00-11:30". The last may end at 24:00.
	Hours []string
	// Days holds weekdays and ranges of them, such as "Sun-Thu". The default is Mon-Fri.
	Days []string
	// Closed dates have no trading, and Open ones the full hours whatever the rules say.
	Closed, Open []string
	// Early gives the closing time of dates that are cut short.
	Early map[string]string
}

func (c Custom) calendar(name string) (*Calendar, error) {
	calendar := Calendar{name: name, weekdays: mondayToFriday()}
	if base := builtIn(name); base != nil {
		calendar = *base
	} else if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, bad(name, "%.80q is not a name for a market", "use a name such as TSE")
	} else if c.Zone == "" || len(c.Hours) == 0 {
		return nil, bad(name, "market %.80q is not built in", "give it a timezone and hours, or use NYSE, XETRA or LSE")
	}
	var err error
	if c.Zone != "" {
		calendar.zone, err = schedule.Zone(c.Zone)
		if e, ok := errors.AsType[*schedule.Error](err); ok {
			return nil, &schedule.Error{At: c.Zone, Cause: e.Cause, Fix: e.Fix}
		}
	}
	if len(c.Hours) > 0 {
		calendar.sessions, err = parseHours(c.Hours)
		if err != nil {
			return nil, err
		}
	}
	if len(c.Days) > 0 {
		calendar.weekdays, err = parseDays(c.Days)
		if err != nil {
			return nil, err
		}
	}
	own, err := c.dates(calendar.sessions)
	if err != nil {
		return nil, err
	}
	dated := map[date]clock{}
	maps.Copy(dated, calendar.dated)
	maps.Copy(dated, own)
	calendar.dated = dated
	return &calendar, nil
}

func (c Custom) dates(sessions []session) (map[date]clock, error) {
	dated := map[date]clock{}
	add := func(closing clock, texts ...string) error {
		for _, text := range texts {
			t, err := time.Parse("2006-1-2", text)
			if err != nil {
				return bad(text, "%.80q is not a date", "write year-month-day, such as 2027-01-05")
			}
			if other, ok := dated[dateOf(t)]; ok && other != closing {
				return bad(text, "the date %q is given two meanings", "keep it under one of closed, open and early")
			}
			dated[dateOf(t)] = closing
		}
		return nil
	}
	if err := cmp.Or(add(closed, c.Closed...), add(fullDay, c.Open...)); err != nil {
		return nil, err
	}
	for _, day := range slices.Sorted(maps.Keys(c.Early)) {
		closing, ok := parseClock(c.Early[day])
		if !ok || closing <= sessions[0].open || closing > sessions[len(sessions)-1].close {
			return nil, bad(c.Early[day], "the early close %.80q is not a time within the market's hours", "write a 24-hour time such as 13:00")
		}
		if err := add(closing, day); err != nil {
			return nil, err
		}
	}
	return dated, nil
}

func parseHours(texts []string) ([]session, error) {
	var sessions []session
	for _, text := range texts {
		from, to := cutRange(text)
		open, okOpen := parseClock(from)
		end, okEnd := parseClock(to)
		switch {
		case !okOpen || !okEnd:
			return nil, bad(text, "%.80q is not a range of hours", "write 24-hour times, such as 09:00-17:30")
		case end <= open:
			return nil, bad(text, "the hours %q do not end after they begin", "write 24-hour times, and split a night in two: [00:00-02:00, 18:00-24:00]")
		case len(sessions) > 0 && open < sessions[len(sessions)-1].close:
			return nil, bad(text, "the hours %q begin before the previous ones end", "list the sessions in order")
		}
		sessions = append(sessions, session{open, end})
	}
	return sessions, nil
}

func parseClock(text string) (clock, bool) {
	if text == "24:00" {
		return fullDay, true
	}
	t, err := time.Parse("15:04", text)
	return clock(t.Hour()*60 + t.Minute()), err == nil
}

func parseDays(texts []string) (days [7]bool, err error) {
	for _, text := range texts {
		from, to := cutRange(text)
		first, okFirst := parseWeekday(from)
		last, okLast := parseWeekday(to)
		if !okFirst || !okLast {
			return days, bad(text, "%.80q is not a weekday or a range of them", "write Mon-Fri or [Mon, Wed]")
		}
		for i := range (last-first+7)%7 + 1 {
			days[(first+i)%7] = true
		}
	}
	return days, nil
}

func parseWeekday(text string) (time.Weekday, bool) {
	for day := range time.Weekday(7) {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(text)) {
			return day, true
		}
	}
	return 0, false
}

// cutRange splits at a hyphen or an en dash. A single value is both ends.
func cutRange(text string) (from, to string) {
	from, to, ok := strings.Cut(strings.ReplaceAll(text, "–", "-"), "-")
	if !ok {
		to = from
	}
	return strings.TrimSpace(from), strings.TrimSpace(to)
}
