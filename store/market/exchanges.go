package market

import (
	"strings"
	"sync"
	"time"

	"github.com/rickar/cal/v2"

	"taskboard/store/schedule"
)

// The hours, rules and dates in this file are facts taken from
// github.com/gerrymanoim/exchange_calendars (Apache-2.0) and
// github.com/vacanza/holidays (MIT). They hold from the year 2000 on.

// builtIn finds an exchange by its name or MIC. Callers share the result and
// must not change it.
func builtIn(name string) *Calendar {
	switch strings.ToUpper(name) {
	case "NYSE", "XNYS":
		return nyse()
	case "XETRA", "XETR":
		return xetra()
	case "LSE", "XLON":
		return lse()
	}
	return nil
}

// BuiltIn names the markets that every board knows.
func BuiltIn() []string { return []string{"NYSE", "XETRA", "LSE"} }

func exchange(name, zone string, hours session, holidays func(date) clock, dated map[date]clock) *Calendar {
	loc, err := schedule.Zone(zone)
	if err != nil {
		panic(err) // the zone is compiled in
	}
	return &Calendar{name, loc, []session{hours}, mondayToFriday(), holidays, dated}
}

func mondayToFriday() [7]bool { return [7]bool{false, true, true, true, true, true, false} }

const nyseEarly clock = 13 * 60

var nyse = sync.OnceValue(func() *Calendar {
	return exchange("NYSE", "America/New_York", session{9*60 + 30, 16 * 60}, nyseHolidays, map[date]clock{
		// The attacks of 11 September.
		{2001, 9, 11}: closed, {2001, 9, 12}: closed, {2001, 9, 13}: closed, {2001, 9, 14}: closed,
		// Hurricane Sandy.
		{2012, 10, 29}: closed, {2012, 10, 30}: closed,
		// Mourning for Reagan, Ford, Bush and Carter.
		{2004, 6, 11}: closed, {2007, 1, 2}: closed, {2018, 12, 5}: closed, {2025, 1, 9}: closed,
		// Half days on the Friday after a holiday, in 2002 instead of 3 July.
		{2002, 7, 3}: fullDay, {2002, 7, 5}: nyseEarly, {2003, 12, 26}: nyseEarly,
	})
})

func nyseHolidays(d date) clock {
	weekday := d.weekday()
	// A holiday on a Saturday moves to Friday, unless that is in the old year.
	observed := func(month time.Month, day int) bool {
		return d.is(month, day) || weekday == time.Friday && d.is(month, day-1) || weekday == time.Monday && d.is(month, day+1)
	}
	switch {
	case observed(time.January, 1),
		d.isFirst(time.Monday, time.January, 15),  // Martin Luther King Jr. Day
		d.isFirst(time.Monday, time.February, 15), // Washington's Birthday
		d.isEaster(goodFriday),
		d.isFirst(time.Monday, time.May, 25),      // Memorial Day
		observed(time.June, 19) && d.year >= 2022, // Juneteenth
		observed(time.July, 4),
		d.isFirst(time.Monday, time.September, 1),   // Labor Day
		d.isFirst(time.Thursday, time.November, 22), // Thanksgiving
		observed(time.December, 25):
		return closed
	case d.is(time.July, 3), d.isFirst(time.Friday, time.November, 23), d.is(time.December, 24):
		return nyseEarly
	}
	return fullDay
}

var xetra = sync.OnceValue(func() *Calendar {
	return exchange("XETRA", "Europe/Berlin", session{9 * 60, 17*60 + 30}, xetraHolidays, map[date]clock{
		{2007, 5, 28}:  closed, // Whit Monday
		{2017, 10, 31}: closed, // 500 years of the Reformation
	})
})

func xetraHolidays(d date) clock {
	switch {
	case d.is(time.January, 1), d.isEaster(goodFriday), d.isEaster(easterMonday), d.is(time.May, 1),
		2015 <= d.year && d.year <= 2021 && d.isEaster(whitMonday),
		2014 <= d.year && d.year <= 2021 && d.is(time.October, 3), // Day of German Unity
		d.is(time.December, 24), d.is(time.December, 25), d.is(time.December, 26), d.is(time.December, 31):
		return closed
	case d.year >= 2010 && d.isLastWeekdayUpTo(time.December, 30):
		return 14 * 60
	}
	return fullDay
}

var lse = sync.OnceValue(func() *Calendar {
	return exchange("LSE", "Europe/London", session{8 * 60, 16*60 + 30}, lseHolidays, map[date]clock{
		// Three jubilees, each of which moved the spring bank holiday.
		{2002, 5, 27}: fullDay, {2002, 6, 3}: closed, {2002, 6, 4}: closed,
		{2012, 5, 28}: fullDay, {2012, 6, 4}: closed, {2012, 6, 5}: closed,
		{2022, 5, 30}: fullDay, {2022, 6, 2}: closed, {2022, 6, 3}: closed,
		// The early May bank holiday, moved to VE Day.
		{2020, 5, 4}: fullDay, {2020, 5, 8}: closed,
		// A royal wedding, a state funeral and a coronation.
		{2011, 4, 29}: closed, {2022, 9, 19}: closed, {2023, 5, 8}: closed,
	})
})

func lseHolidays(d date) clock {
	// Christmas Day or Boxing Day on a weekend is made up two days later.
	madeUp := (d.is(time.December, 27) || d.is(time.December, 28)) && (d.weekday() == time.Monday || d.weekday() == time.Tuesday)
	switch {
	case d.is(time.January, 1), d.isFirst(time.Monday, time.January, 1) && d.day <= 3,
		d.isEaster(goodFriday), d.isEaster(easterMonday),
		d.isFirst(time.Monday, time.May, 1), d.isFirst(time.Monday, time.May, 25), d.isFirst(time.Monday, time.August, 25),
		d.is(time.December, 25), d.is(time.December, 26), madeUp:
		return closed
	case d.isLastWeekdayUpTo(time.December, 24), d.isLastWeekdayUpTo(time.December, 31):
		return 12*60 + 30
	}
	return fullDay
}

func (d date) is(month time.Month, day int) bool { return d.month == month && d.day == day }

// isFirst reports whether d is the first such weekday on or after a day of month.
func (d date) isFirst(weekday time.Weekday, month time.Month, from int) bool {
	return d.month == month && from <= d.day && d.day < from+7 && d.weekday() == weekday
}

// isLastWeekdayUpTo reports whether d, a weekday, is that day or the Friday
// before the weekend on which it falls.
func (d date) isLastWeekdayUpTo(month time.Month, day int) bool {
	return d.is(month, day) || d.isFirst(time.Friday, month, day-2) && d.day < day
}

// Days after Easter Sunday.
const (
	goodFriday   = -2
	easterMonday = 1
	whitMonday   = 50
)

func (d date) isEaster(offset int) bool {
	// The library answers with midnight in the machine's zone, which a clock
	// change can push into the day before.
	midnight := cal.CalcEasterOffset(&cal.Holiday{Offset: offset}, d.year)
	return d == dateOf(midnight.Add(12*time.Hour))
}
