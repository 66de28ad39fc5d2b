package schedule_test

import (
	"testing"

	"taskboard/store/schedule"
)

func TestCronLinesInWords(t *testing.T) {
	for line, want := range map[string]string{
		"0 7 * * 1-5":       "Monday to Friday at 07:00",
		"@daily":            "every day at 00:00",
		"@hourly":           "every hour, on the hour",
		"* * * * *":         "every minute",
		"30 6,18 * * 7":     "Sunday at 06:30 and 18:30",
		"*/15 9-17 * * 1,3": "Monday and Wednesday, every 15 minutes in the hours 9 to 17",
		"*/25 * * * *":      "every hour, at minute 0, 25 and 50",
		"5 */4 * * *":       "every 4 hours, at minute 5",
		"0 0 1,15 * 5":      "day 1 and 15 of the month, and also Friday at 00:00",
		"0 0 1-31 * 5":      "every day at 00:00",
		"0 9 29 2 *":        "day 29 of the month in February at 09:00",
	} {
		if got := (schedule.When{Kind: schedule.Cron, Value: line}).Words(); got != want {
			t.Errorf("%s is %q, want %q", line, got, want)
		}
	}
}
