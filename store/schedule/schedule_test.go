package schedule

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func at(t testing.TB, text string) time.Time {
	t.Helper()
	if text == "" {
		return time.Time{}
	}
	parsed, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.UTC()
}

func parse(t testing.TB, w When, created time.Time) *Schedule {
	t.Helper()
	s, err := Parse(w, created)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOccurrences(t *testing.T) {
	const berlin = "Europe/Berlin"
	for _, c := range []struct {
		name                string
		when                When
		created, from, want string
	}{
		{"weekdays", When{Cron, "0 7 * * 1-5", berlin}, "", "2027-01-08T07:00+01:00", "2027-01-11T07:00+01:00 2027-01-12T07:00+01:00"},
		{"gap", When{Cron, "30 2 * * *", berlin}, "", "2027-03-28T00:00+01:00", "2027-03-28T03:00+02:00 2027-03-29T02:30+02:00"},
		{"gap and its end are one", When{Cron, "0,30 2,3 * * *", berlin}, "", "2027-03-28T00:00+01:00", "2027-03-28T03:00+02:00 2027-03-28T03:30+02:00"},
		{"fixed time, first pass", When{Cron, "30 2 * * *", berlin}, "", "2027-10-31T00:00+02:00", "2027-10-31T02:30+02:00 2027-11-01T02:30+01:00"},
		{"range, both passes", When{Cron, "30 2-3 * * *", berlin}, "", "2027-10-31T00:00+02:00", "2027-10-31T02:30+02:00 2027-10-31T02:30+01:00 2027-10-31T03:30+01:00"},
		{"hourly, both passes", When{Cron, "@HOURLY", berlin}, "", "2027-10-31T01:30+02:00", "2027-10-31T02:00+02:00 2027-10-31T02:00+01:00"},
		{"skipped day", When{Cron, "0 9 * * *", "Pacific/Apia"}, "", "2011-12-29T09:00-10:00", "2011-12-31T00:00+14:00 2011-12-31T09:00+14:00"},
		{"leap day over 2100", When{Cron, "0 0 29 feb *", "UTC"}, "", "2095-01-01T00:00Z", "2096-02-29T00:00Z 2104-02-29T00:00Z"},
		{"end of a far leap year", When{Cron, "@daily", berlin}, "", "2040-12-30T12:00Z", "2040-12-31T00:00+01:00 2041-01-01T00:00+01:00"},
		{"either day field", When{Cron, "0 0 13 * FRI", "UTC"}, "", "2027-01-07T00:00Z", "2027-01-08T00:00Z 2027-01-13T00:00Z 2027-01-15T00:00Z"},
		{"a step restricts a day field", When{Cron, "0 0 */10 * MON", "UTC"}, "", "2027-02-07T00:00Z", "2027-02-08T00:00Z 2027-02-11T00:00Z"},
		{"Sunday as 7", When{Cron, " 0\t0 * * 7 ", "UTC"}, "", "2027-01-01T00:00Z", "2027-01-03T00:00Z 2027-01-10T00:00Z"},
		{"step across the weekend", When{Cron, "0 0 * * FRI-TUE/2", "UTC"}, "", "2027-01-07T00:00Z", "2027-01-08T00:00Z 2027-01-10T00:00Z 2027-01-12T00:00Z 2027-01-15T00:00Z"},
		{"steps over whole fields", When{Cron, "*/60 */24 1 */12 ?", "UTC"}, "", "2027-01-07T00:00Z", "2028-01-01T00:00Z 2029-01-01T00:00Z"},
		{"at", When{At, "2027-01-05 09:00", berlin}, "", "", "2027-01-05T08:00Z"},
		{"anchor is no occurrence", When{Every, "90m", berlin}, "2027-01-05T08:00Z", "", "2027-01-05T09:30Z 2027-01-05T11:00Z"},
		{"default anchor", When{Every, "1w", berlin}, "", "", "2001-01-08T00:00+01:00"},
		{"days keep the local time", When{Every, "1d", berlin}, "2027-03-27T09:00+01:00", "", "2027-03-28T09:00+02:00"},
		{"hours do not", When{Every, "24h", berlin}, "2027-03-27T09:00+01:00", "", "2027-03-28T10:00+02:00"},
		{"days through a gap", When{Every, "1d", berlin}, "2027-03-27T02:30+01:00", "", "2027-03-28T03:00+02:00 2027-03-29T02:30+02:00"},
		{"days through a repeat", When{Every, "2d", berlin}, "2027-10-29T02:30+02:00", "", "2027-10-31T02:30+02:00 2027-11-02T02:30+01:00"},
		{"days over a skipped day", When{Every, "1d", "Pacific/Apia"}, "", "2011-12-29T00:00-10:00", "2011-12-31T00:00+14:00 2012-01-01T00:00+14:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, from := parse(t, c.when, at(t, c.created)), at(t, c.from)
			previous := from
			for i, text := range strings.Fields(c.want) {
				want := at(t, text)
				if got := s.Next(previous); !got.Equal(want) || got.Location() != time.UTC {
					t.Fatalf("Next(%v) = %v, want %v", previous, got, want)
				}
				if got := s.Last(want); !got.Equal(want) {
					t.Errorf("Last(%v) = %v", want, got)
				}
				if got := s.Last(want.Add(-time.Nanosecond)); (i > 0 || c.from == "") && !got.Equal(previous) {
					t.Errorf("Last just before %v = %v, want %v", want, got, previous)
				}
				if got := s.Count(from, want); got != i+1 {
					t.Errorf("Count up to %v = %d, want %d", want, got, i+1)
				}
				previous = want
			}
		})
	}
}

func TestNoFurtherOccurrence(t *testing.T) {
	for w, after := range map[When]string{
		{At, "2027-01-05", "UTC"}: "2027-01-05T00:00Z",
		{Cron, "@yearly", "UTC"}:  "9999-01-01T00:00Z",
	} {
		if got := parse(t, w, time.Time{}).Next(at(t, after)); !got.IsZero() {
			t.Errorf("%v: Next(%s) = %v", w, after, got)
		}
	}
}

func TestCountOverYears(t *testing.T) {
	from, until := at(t, "2020-01-01T00:00Z"), at(t, "2030-01-01T00:00Z")
	const days = 3653
	for w, want := range map[When]int{
		{Cron, "* * * * *", "Europe/Berlin"}:  days * 1440,
		{Cron, "30 2 * * *", "Europe/Berlin"}: days,
		{Cron, "0 0 29 2 *", "Europe/Berlin"}: 3,
		{Every, "1s", "Europe/Berlin"}:        days * 86400,
	} {
		s := parse(t, w, time.Time{})
		if got, backwards := s.Count(from, until), s.Count(until, from); got != want || backwards != 0 {
			t.Errorf("%v: Count = %d, want %d; backwards %d", w, got, want, backwards)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		when        When
		field, says string
	}{
		{When{"", "1h", "UTC"}, "kind", "missing"},
		{When{"daily", "1h", "UTC"}, "kind", `"daily"`},
		{When{Every, "1h", ""}, "tz", "missing"},
		{When{Every, "1h", "Local"}, "tz", "machine"},
		{When{Every, "1h", "localtime"}, "tz", `"localtime"`},
		{When{Every, "1h", "right/UTC"}, "tz", "write UTC"},
		{When{Every, "1h", "europe/berlin"}, "tz", "write Europe/Berlin"},
		{When{Every, "1h", "New York"}, "tz", "write America/New_York"},
		{When{Every, "1h", "GMT+2"}, "tz", "IANA name"},
		{When{Every, "0s", "UTC"}, "value", `"0s"`},
		{When{Every, "500ms", "UTC"}, "value", `"500ms"`},
		{When{Every, "1M", "UTC"}, "value", "minutes or months"},
		{When{At, "01/02/2027", "UTC"}, "value", `"01/02/2027"`},
		{When{Cron, "", "UTC"}, "value", "has 0"},
		{When{Cron, "0 0 7 * * *", "UTC"}, "value", "has 6"},
		{When{Cron, "0 0 30 2 *", "UTC"}, "value", "never fires"},
		{When{Cron, "0 0 31 4,6 *", "UTC"}, "value", "never fires"},
		{When{Cron, "0 24 * * *", "UTC"}, "value", `hour "24"`},
		{When{Cron, "*/90 * * * *", "UTC"}, "value", `minute "*/90"`},
		{When{Cron, ", * * * *", "UTC"}, "value", `minute ","`},
		{When{Cron, "*-5 * * * *", "UTC"}, "value", `minute "*-5"`},
		{When{Cron, "? * * * *", "UTC"}, "value", `minute "?"`},
		{When{Cron, "H * * * *", "UTC"}, "value", `minute "H"`},
		{When{Cron, "0 0 L * *", "UTC"}, "value", `day of month "L"`},
		{When{Cron, "0 0 * * 5#3", "UTC"}, "value", `day of week "5#3"`},
		{When{Cron, "CRON_TZ=UTC 0 0 * * *", "UTC"}, "value", "as tz"},
		{When{Cron, "@every 1h", "UTC"}, "value", `"@every 1h"`},
		{When{Cron, "@reboot", "UTC"}, "value", `"@reboot"`},
	} {
		_, err := Parse(c.when, time.Time{})
		if e, ok := errors.AsType[*Error](err); !ok || e.At != c.field || !strings.Contains(e.Error(), c.says) {
			t.Errorf("%v: got %v, want a fault of %s that says %s", c.when, err, c.field, c.says)
		}
	}
}

func TestWhenString(t *testing.T) {
	if got := (When{Cron, "0 7 * * 1-5", "Europe/Berlin"}).String(); got != "cron 0 7 * * 1-5 (Europe/Berlin)" {
		t.Error(got)
	}
}

func BenchmarkSchedule(b *testing.B) {
	w := When{Cron, "* * * * *", "Europe/Berlin"}
	s, now := parse(b, w, time.Time{}), at(b, "2027-06-01T12:00Z")
	for name, f := range map[string]func(){
		"Parse":     func() { parse(b, w, now) },
		"Next":      func() { s.Next(now) },
		"Last":      func() { s.Last(now) },
		"CountYear": func() { s.Count(now.AddDate(-1, 0, 0), now) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f()
			}
		})
	}
}
