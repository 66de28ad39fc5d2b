package agent

import (
	"fmt"
	"time"

	"taskboard/store/schedule"
)

// timing tells the agent of a scheduled task which occurrence it serves, and how late that is.
func timing(b Brief) string {
	if b.Spec.When.IsZero() || b.Now.IsZero() {
		return ""
	}
	now := "The time now is " + moment(b.Now, b.Spec.When.TZ) + "."
	if b.Planned.IsZero() {
		return "\n" + now + "\n"
	}
	return fmt.Sprintf("\nThis run was planned for %s. %s\n", moment(b.Planned, b.Spec.When.TZ), now)
}

// moment gives a time in UTC, as receipts do, and by the schedule's own clock.
func moment(t time.Time, tz string) string {
	utc := t.UTC().Format(time.RFC3339)
	zone, err := schedule.Zone(tz)
	if err != nil {
		return utc
	}
	return fmt.Sprintf("%s (%s in %s)", utc, t.In(zone).Format("Monday 2006-01-02 15:04"), tz)
}
