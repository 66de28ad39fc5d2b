package scan

import (
	"time"

	"taskboard/store"
)

// storeAttempts is how often a job tries, a second apart, when waiting longer may not help.
const storeAttempts = 10

// Persist repeats a step on which finished work depends. The job holds its
// locks meanwhile, so nobody takes the run for dead or starts the task again.
func (j *job) Persist(step func() error) error {
	attempts := 0
	for first := true; ; first = false {
		err := step()
		if err == nil {
			return nil
		}
		if first {
			j.scanner.log.Warn("the end of a run is held until it can be stored", "task", j.task.ID, "cause", err)
		}
		if !j.scanner.outwaits(err) {
			attempts++
		}
		if attempts == storeAttempts {
			return err
		}
		time.Sleep(retryNap)
	}
}

// outwaits reports whether the scanner waits for as long as this fault lasts.
// A scan has to end, so it does that only for room on the disk.
func (s *scanner) outwaits(err error) bool {
	select {
	case <-s.quit:
		return false
	default:
		return s.Mode == Serve || store.DiskFull(err)
	}
}
