package schedule

import (
	"math/bits"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const cronFix = `write minute, hour, day of month, month and day of week, such as "0 7 * * 1-5"`

// cronLine is the pattern of a cron line: one bit for each value of each field.
// The library only parses, because its own search goes wrong at clock changes.
type cronLine struct {
	minutes, hours, days, months, weekdays uint64
	// rhythm says that the minute or the hour is written as *, a range or a step, and not as fixed times.
	rhythm bool
}

// unrestricted is the bit by which the library marks a field written as *.
const unrestricted = 1 << 63

func parseCron(text string, zone *time.Location) (series, error) {
	line, err := parseCronLine(text)
	if err != nil {
		return nil, err
	}
	// From one 29 February to the next may be eight years.
	return wallClock{zone: zone, pattern: line, start: dawn, bothPasses: line.rhythm, longestWait: 8 * 366 * day}, nil
}

func parseCronLine(text string) (cronLine, error) {
	fields := strings.Fields(expandNickname(text))
	switch {
	case len(fields) > 0 && strings.HasPrefix(fields[0], "@"):
		return cronLine{}, badValue("use @hourly, @daily, @weekly, @monthly, @yearly, five fields, or the kind every",
			"cron line %.80q is not supported", text)
	case strings.Contains(text, "TZ="):
		return cronLine{}, badValue("give the zone as tz", "cron line %.80q names a time zone", text)
	case len(fields) != 5:
		return cronLine{}, badValue(cronFix, "cron line %.80q needs 5 fields and has %d", text, len(fields))
	}
	var sets [5]uint64
	for i, field := range fields {
		var ok bool
		sets[i], ok = parseCronField(i, field)
		if !ok {
			f := cronFields()[i]
			return cronLine{}, badValue("write *, or "+f.values+" alone, in a list (1,3), a range (1-5) or with a step that fits in the range (*/2)",
				"cron line %.80q has a bad %s %.80q", text, f.name, field)
		}
	}
	line := cronLine{sets[0], sets[1], sets[2], sets[3], sets[4], strings.ContainsAny(fields[0]+fields[1], "*-/")}
	if !line.fires() {
		return cronLine{}, badValue("choose a day that the month has", "cron line %.80q never fires", text)
	}
	return line, nil
}

func expandNickname(text string) string {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "@hourly":
		return "0 * * * *"
	case "@daily", "@midnight":
		return "0 0 * * *"
	case "@weekly":
		return "0 0 * * 0"
	case "@monthly":
		return "0 0 1 * *"
	case "@yearly", "@annually":
		return "0 0 1 1 *"
	}
	return text
}

type cronField struct {
	name, values string
	option       cron.ParseOption
	// wholeStep is the step over the whole field, which cron takes to mean
	// the first value and the library refuses.
	wholeStep, first string
}

func cronFields() [5]cronField {
	return [5]cronField{
		{"minute", "0 to 59", cron.Minute, "*/60", "0"},
		{"hour", "0 to 23", cron.Hour, "*/24", "0"},
		{"day of month", "1 to 31", cron.Dom, "*/31", "1"},
		{"month", "1 to 12 or JAN to DEC", cron.Month, "*/12", "1"},
		{"day of week", "0 to 7 or SUN to SAT", cron.Dow, "*/7", "0"},
	}
}

func parseCronField(i int, text string) (set uint64, ok bool) {
	field := cronFields()[i]
	if text == field.wholeStep {
		text = field.first
	}
	// The library would skip an empty item, read *-5 as *, and take ? anywhere.
	isDay := field.option == cron.Dom || field.option == cron.Dow
	if strings.Contains(","+text+",", ",,") || strings.Contains(text, "*-") ||
		strings.Contains(text, "?") && (text != "?" || !isDay) {
		return 0, false
	}
	parsed, err := cron.MustNewParser(field.option).Parse(text)
	spec, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return 0, false
	}
	if field.option == cron.Dow && strings.Contains(text, "/") {
		return steppedWeekdays(text), true
	}
	return [5]uint64{spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow}[i], true
}

// steppedWeekdays reads a valid day of week field. In a range across the
// weekend, such as FRI-TUE/2, the library would count Sunday as two days.
func steppedWeekdays(text string) (set uint64) {
	read := func(item string) uint64 {
		parsed, _ := cron.MustNewParser(cron.Dow).Parse(item)
		if spec, ok := parsed.(*cron.SpecSchedule); ok {
			return spec.Dow
		}
		return 0
	}
	for item := range strings.SplitSeq(text, ",") {
		days, stepText, _ := strings.Cut(item, "/")
		from, to, isRange := strings.Cut(days, "-")
		step, err := strconv.Atoi(stepText)
		if !isRange || err != nil || read(from) == read(to) {
			set |= read(item)
			continue
		}
		first, last := bits.TrailingZeros64(read(from)), bits.TrailingZeros64(read(to))
		for i := 0; i <= (last-first+7)%7; i += step {
			set |= 1 << ((first + i) % 7)
		}
	}
	return set
}

func (c cronLine) fires() bool {
	const leapYear = 2000
	for date := time.Date(leapYear, time.January, 1, 0, 0, 0, 0, time.UTC); date.Year() == leapYear; date = date.Add(24 * time.Hour) {
		if c.hasDate(date) {
			return true
		}
	}
	return false
}

func (c cronLine) hasDate(date time.Time) bool {
	_, month, dayOfMonth := date.Date()
	if c.months>>month&1 == 0 {
		return false
	}
	byDay, byWeekday := c.days>>dayOfMonth&1 == 1, c.weekdays>>date.Weekday()&1 == 1
	if (c.days|c.weekdays)&unrestricted != 0 {
		return byDay && byWeekday
	}
	return byDay || byWeekday
}

func (c cronLine) match(after, until int64) (found tally) {
	for midnight := after - (after%day+day)%day; midnight <= until; midnight += day {
		if !c.hasDate(utc(midnight)) {
			continue
		}
		for hours := c.hours &^ unrestricted; hours != 0; hours &= hours - 1 {
			start := midnight + int64(bits.TrailingZeros64(hours))*hour
			set := c.minutes & minutesUpTo(until-start) &^ minutesUpTo(after-start)
			found.add(tally{
				n:     int64(bits.OnesCount64(set)),
				first: int64(bits.TrailingZeros64(set)) * minute,
				last:  int64(bits.Len64(set)-1) * minute,
			}, start)
		}
	}
	return found
}

// minutesUpTo is the set of an hour's minutes that have begun after so many seconds.
func minutesUpTo(seconds int64) uint64 {
	if seconds < 0 {
		return 0
	}
	return 1<<min(seconds/minute+1, 60) - 1
}
