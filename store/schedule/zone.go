package schedule

import (
	_ "embed"
	"fmt"
	"sort"
	"strings"
	"time"
	_ "time/tzdata" // for machines with no zone files
)

// zoneNames lists the zones of time/tzdata, one a line. The machine's own zone
// folder cannot say what is a name: it also holds "localtime" and "right/UTC",
// and on macOS it ignores case.
//
//go:generate sh -c "unzip -Z1 $GOROOT/lib/time/zoneinfo.zip | grep -vx Factory | LC_ALL=C sort > zones.txt"
//go:embed zones.txt
var zoneNames string

// Zone returns the zone with an IANA name, such as Europe/Berlin or UTC. Every
// machine accepts the same names. A zone's rules come from the machine's zone
// files where it has them, else from the copy in the program.
func Zone(name string) (*time.Location, error) {
	if name == "UTC" {
		return time.UTC, nil
	}
	bad := &Error{At: "tz", Fix: "write an IANA name such as Europe/Berlin, America/New_York or UTC"}
	if name == "" {
		bad.Cause = "the time zone (tz) is missing"
		return nil, bad
	}
	if isZoneName(name) {
		if loc, err := time.LoadLocation(name); err == nil {
			return loc, nil
		}
	}
	bad.Cause = fmt.Sprintf("unknown time zone %.80q", name)
	if strings.EqualFold(name, "Local") {
		bad.Cause = fmt.Sprintf("time zone %q differs from machine to machine", name)
	} else if meant := zoneMeant(name); meant != "" {
		bad.Fix = "write " + meant
	}
	return nil, bad
}

func isZoneName(name string) bool {
	return !strings.Contains(name, "\n") &&
		(strings.HasPrefix(zoneNames, name+"\n") || strings.Contains(zoneNames, "\n"+name+"\n"))
}

// zoneMeant finds the zone that differs from name only in case, spaces or
// region. It never offers an Etc/GMT+N, whose sign is the reverse of GMT+N.
func zoneMeant(name string) string {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	city := func(zone string) string { return zone[strings.LastIndex(zone, "/")+1:] }
	meant := ""
	for zone := range strings.FieldsSeq(zoneNames) {
		if strings.EqualFold(zone, name) {
			return zone
		}
		if meant == "" && !strings.HasPrefix(zone, "Etc/") && strings.EqualFold(city(zone), city(name)) {
			meant = zone
		}
	}
	return meant
}

// Inside the package an instant is in Unix seconds, and a reading is what a
// wall clock shows, counted in seconds as if it were in UTC.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour

	// Occurrences lie in (dawn, dusk]: after the zero time, and in a year
	// that RFC 3339 can write.
	dawn = -62135596800
	dusk = 253402300799
)

func utc(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

func offsetAt(loc *time.Location, instant int64) int64 {
	_, offset := time.Unix(instant, 0).In(loc).Zone()
	return int64(offset)
}

// clockChange gives the offsets at two instants and, if they differ, the first
// instant with the second one. The two must be at most three days apart: no
// zone changes its clocks twice in that time. Time.ZoneBounds cannot do this
// job, since its answer may not contain the instant late in a leap year.
func clockChange(loc *time.Location, from, to int64) (before, after, at int64) {
	before, after = offsetAt(loc, from), offsetAt(loc, to)
	if before == after {
		return before, after, from
	}
	n := sort.Search(int(to-from), func(i int) bool { return offsetAt(loc, from+int64(i)) != before })
	return before, after, from + int64(n)
}

// Instant gives the first time, in UTC, at which the clocks of loc show the
// date and time that wall has in UTC. If they skip it, that is the end of the gap.
func Instant(wall time.Time, loc *time.Location) time.Time {
	reading := wall.Unix()
	before, after, change := clockChange(loc, reading-day, reading+day)
	if reading-before < change {
		return utc(reading - before)
	}
	return utc(max(reading-after, change))
}
