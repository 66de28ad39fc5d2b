package schedule

// Kind is one of the three ways to write a schedule.
type Kind string

// The kinds of schedule.
const (
	At    Kind = "at"
	Every Kind = "every"
	Cron  Kind = "cron"
)

// When is a schedule as it is written. The zero value is no schedule.
type When struct {
	Kind  Kind   `json:"kind"`
	Value string `json:"value"`
	TZ    string `json:"tz"`
}

// IsZero reports whether there is no schedule.
func (w When) IsZero() bool { return w == When{} }

// Recurring reports whether the schedule has more than one occurrence.
func (w When) Recurring() bool { return w.Kind == Every || w.Kind == Cron }

// String gives the schedule on one line, such as "cron 0 7 * * 1-5 (Europe/Berlin)",
// or "" if there is none.
func (w When) String() string {
	if w.IsZero() {
		return ""
	}
	return string(w.Kind) + " " + w.Value + " (" + w.TZ + ")"
}
