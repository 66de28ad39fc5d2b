package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Words says when a recurring schedule runs, such as "Monday to Friday at 07:00". It leaves out the zone.
// For any other schedule it gives the value as written.
func (w When) Words() string {
	if w.Kind == Every {
		return "every " + w.Value
	}
	line, err := parseCronLine(w.Value)
	if w.Kind != Cron || err != nil {
		return w.Value
	}
	clock, repeats := line.clockWords()
	days := line.dayWords()
	switch {
	case days == "" && repeats:
		return clock
	case days == "":
		return "every day " + clock
	case repeats:
		return days + ", " + clock
	}
	return days + " " + clock
}

// clockWords also reports whether they are a rhythm, and not a few times of day.
func (c cronLine) clockWords() (words string, repeats bool) {
	minutes, hours := members(c.minutes, 0, 59), members(c.hours, 0, 23)
	if len(minutes)*len(hours) <= 4 {
		var times []string
		for _, h := range hours {
			for _, m := range minutes {
				times = append(times, fmt.Sprintf("%02d:%02d", h, m))
			}
		}
		return "at " + joined(times), false
	}
	switch step := stepOf(minutes, 60); {
	case step == 1:
		words = "every minute"
	case step > 1:
		words = fmt.Sprintf("every %d minutes", step)
	case len(minutes) == 1 && minutes[0] == 0:
		words = "on the hour"
	default:
		words = "at minute " + ranges(minutes, strconv.Itoa)
	}
	switch step := stepOf(hours, 24); {
	case step == 1 && strings.HasPrefix(words, "every"):
		return words, true
	case step == 1:
		return "every hour, " + words, true
	case step > 1 && len(minutes) == 1:
		return fmt.Sprintf("every %d hours, %s", step, words), true
	}
	return words + " in the hours " + ranges(hours, strconv.Itoa), true
}

// dayWords is "" for every day.
func (c cronLine) dayWords() string {
	days, weekdays, months := members(c.days, 1, 31), members(c.weekdays, 0, 6), members(c.months, 1, 12)
	ofMonth := "day " + ranges(days, strconv.Itoa) + " of the month"
	ofWeek := ranges(weekdays, func(n int) string { return time.Weekday(n).String() })
	either := (c.days|c.weekdays)&unrestricted == 0
	var words string
	switch allDays, allWeekdays := len(days) == 31, len(weekdays) == 7; {
	case allDays && allWeekdays, either && (allDays || allWeekdays):
	case allDays:
		words = ofWeek
	case allWeekdays:
		words = ofMonth
	case either:
		words = ofMonth + ", and also " + ofWeek
	default:
		words = ofMonth + " if it is " + ofWeek
	}
	if len(months) == 12 {
		return words
	}
	if words == "" {
		words = "every day"
	}
	return words + " in " + ranges(months, func(n int) string { return time.Month(n).String() })
}

func members(set uint64, least, most int) (values []int) {
	for n := least; n <= most; n++ {
		if set&(1<<n) != 0 {
			values = append(values, n)
		}
	}
	return values
}

// stepOf gives the distance between values that divide a cycle evenly from 0 on, or else 0.
func stepOf(values []int, cycle int) int {
	if len(values) < 2 || values[1]*len(values) != cycle {
		return 0
	}
	for i, value := range values {
		if value != i*values[1] {
			return 0
		}
	}
	return values[1]
}

// ranges names sorted values, three or more in a row by their ends.
func ranges(values []int, name func(int) string) string {
	var parts []string
	for i := 0; i < len(values); i++ {
		end := i
		for end+1 < len(values) && values[end+1] == values[end]+1 {
			end++
		}
		part := name(values[i])
		if end-i >= 2 {
			part, i = part+" to "+name(values[end]), end
		}
		parts = append(parts, part)
	}
	return joined(parts)
}

func joined(parts []string) string {
	last := len(parts) - 1
	if last < 1 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}
