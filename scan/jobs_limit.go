package scan

import (
	"fmt"
	"strconv"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
)

// atJobsLimit says why no run starts if as many as Options.Jobs are under way, whichever of the clone's scanners started them.
func (s *scanner) atJobsLimit(r store.Reader) (*task.Wait, error) {
	if s.Jobs == 0 {
		return nil, nil
	}
	runs, err := r.LiveRuns()
	if err != nil || len(runs) < s.Jobs {
		return nil, err
	}
	return jobsWait(s.Jobs), nil
}

func jobsWait(n int) *task.Wait {
	return &task.Wait{Code: codeBusy, Why: fmt.Sprintf("this clone has as many runs under way as --jobs %d allows", n), Fix: "it starts when one ends"}
}

// jobsLock is shared by the scanners whose Options.Jobs is n, so that other processes can tell.
func jobsLock(b *gitsync.Clone, n int) string { return b.LockPath("jobs", strconv.Itoa(n)) }

// anyAtJobsLimit is what a scanner of this clone says, if one has reached its Options.Jobs.
func (r router) anyAtJobsLimit() (*task.Wait, error) {
	runs, err := r.LiveRuns()
	for n := len(runs); n > 0; n-- {
		if proc.Held(jobsLock(r.board, n)) {
			return jobsWait(n), err
		}
	}
	return nil, err
}
