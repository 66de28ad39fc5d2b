package scan

import "time"

const (
	// A burst is quickRuns runs in a row that each took less than quickRun.
	quickRun  = 100 * time.Millisecond
	quickRuns = 8
	// batchFor is how long the commits of a burst gather.
	batchFor = 250 * time.Millisecond
)

// pace says when the scanner writes back. A run's start is normally committed
// before its agent does anything, so that the agent can use git undisturbed.
// In a burst that would take longer than the runs, so write-backs are shared.
// The occurrence is spent in the database either way.
type pace struct {
	quick int
	last  time.Time
}

func (p *pace) ran(took time.Duration) {
	p.quick++
	if took >= quickRun {
		p.quick = 0
	}
}

// take reports whether to write back now.
func (p *pace) take() bool {
	if p.quick >= quickRuns && time.Since(p.last) < batchFor {
		return false
	}
	p.last = time.Now()
	return true
}
