package task

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// RunID identifies one run.
type RunID string

// Valid reports whether the id has the form that the board gives. Ids arrive
// through git, and become names of files.
func (id RunID) Valid() bool {
	digits, ok := strings.CutPrefix(string(id), "r-")
	return ok && digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
}

// Outcome is how a run ended, or why an occurrence had none.
type Outcome string

// The outcomes.
const (
	Running     Outcome = "running"
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"
	TimedOut    Outcome = "timed_out"
	Interrupted Outcome = "interrupted"
	Stopped     Outcome = "canceled"
	Limited     Outcome = "limited"
	Skipped     Outcome = "skipped"
	Missed      Outcome = "missed"
)

// Usage is what a run consumed. A nil field was not reported.
type Usage struct {
	Steps     *int64   `json:"steps"`
	TokensIn  *int64   `json:"tokens_in"`
	TokensOut *int64   `json:"tokens_out"`
	CostUSD   *float64 `json:"cost_usd"`
	// Estimated says that the program did not report all of the tokens and cost, and the board filled them in.
	Estimated bool `json:"estimated,omitzero"`
}

// Run is the receipt of one dispatch, or the record of a skipped occurrence
// or a missed stretch.
type Run struct {
	ID    RunID  `json:"id"`
	Task  ID     `json:"task"`
	Agent string `json:"agent"`
	// Clone is the clone that started it.
	Clone string `json:"clone"`
	// Occurrence is the planned time in UTC, or "round N".
	Occurrence string    `json:"occurrence"`
	Outcome    Outcome   `json:"outcome"`
	Started    time.Time `json:"started_at"`
	Ended      time.Time `json:"ended_at,omitzero"`
	// Detail says, on one line, why the run failed or did not happen.
	Detail string `json:"detail,omitzero"`
	Usage
}

// HeldBy gives the run that holds the task, as far as its marks tell.
func (t Task) HeldBy(now time.Time) Run {
	m := t.Marks
	run := Run{ID: m.Run, Task: t.ID, Agent: m.Holder, Clone: m.Clone, Outcome: Running, Started: now}
	run.Occurrence = fmt.Sprintf("round %d", m.Round)
	if !t.When.IsZero() && !m.Spent.IsZero() {
		run.Occurrence = stamp(m.Spent)
	}
	return run
}

// Total adds up runs. Skipped and missed occurrences do not count.
type Total struct {
	Runs      int     `json:"runs"`
	TokensIn  int64   `json:"tokens_in"`
	TokensOut int64   `json:"tokens_out"`
	CostUSD   float64 `json:"cost_usd"`
	// EstimatedUSD is the part of CostUSD that no program reported.
	EstimatedUSD float64 `json:"estimated_usd,omitzero"`
}

// Add counts a run.
func (t *Total) Add(r Run) {
	if r.Outcome == Skipped || r.Outcome == Missed {
		return
	}
	one := Total{Runs: 1, TokensIn: *cmp.Or(r.TokensIn, new(int64)), TokensOut: *cmp.Or(r.TokensOut, new(int64)), CostUSD: *cmp.Or(r.CostUSD, new(float64))}
	if r.Estimated {
		one.EstimatedUSD = one.CostUSD
	}
	t.Join(one)
}

// Join adds another total. Cost is kept to the nanodollar, so that ten runs at $0.10 reach a budget of $1.
func (t *Total) Join(other Total) {
	t.Runs, t.TokensIn, t.TokensOut = t.Runs+other.Runs, t.TokensIn+other.TokensIn, t.TokensOut+other.TokensOut
	t.CostUSD = math.Round((t.CostUSD+other.CostUSD)*1e9) / 1e9
	t.EstimatedUSD = math.Round((t.EstimatedUSD+other.EstimatedUSD)*1e9) / 1e9
}
