package scan

import (
	"context"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
)

// storeAttempts is how often a job tries, a second apart, when waiting longer may not help.
const storeAttempts = 10

// store writes a job's end, also when the job was stopped. If it gives up, a
// run is later found dead and recorded as interrupted.
func (j *job) store(ctx context.Context, work func(*gitsync.Tx) error) {
	b := j.scanner.board
	err := j.persist(func() error { return b.Write(context.WithoutCancel(ctx), work) })
	if err != nil {
		b.Log().Error("the end of a run could not be stored", "task", j.task.ID, "error", err)
	}
}

// persist repeats a step on which finished work depends. The job holds its
// locks meanwhile, so nobody takes the run for dead or starts the task again.
func (j *job) persist(step func() error) error {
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
		return s.mode == Serve || store.DiskFull(err)
	}
}
