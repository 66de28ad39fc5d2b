package gitsync

import (
	"context"
	"errors"
	"time"

	"taskboard/store"
	"taskboard/store/task"
)

const (
	// syncSubject is the title of the one inbox entry about sync.
	syncSubject = "sync"
	// syncTries is how often in a row a fault that may pass must come before it reaches the inbox.
	syncTries = 3
	// The wait after a failure starts at firstRetry or the interval, whichever
	// is less, and doubles up to lastRetry or the interval, whichever is more.
	firstRetry = 10 * time.Second
	lastRetry  = 5 * time.Minute
	// gather lets the commits of one burst share a push.
	gather = 200 * time.Millisecond
)

// reportSync makes the inbox say fault, or nothing about sync if that is nil.
func (cl *Clone) reportSync(fault error) error {
	return cl.setAlert(store.AlertOf(task.NeedsSync, syncSubject, "", fault))
}

// KeepSynced syncs now, at every interval and soon after each commit, until
// ctx ends. Nothing else stops it: faults go to the inbox, and it tries again.
func (cl *Clone) KeepSynced(ctx context.Context, remote string, interval time.Duration) {
	v, _ := cl.Import(ctx) // the first sync meets the same error
	changes, err := cl.Changes(ctx, v.Branch)
	if err != nil {
		cl.log.Warn("commits cannot be watched, so they wait for the next sync", "cause", err)
	}
	failures, retry := 0, min(interval, firstRetry)
	for ctx.Err() == nil {
		v, _ := cl.Import(ctx)
		done, err := cl.sync(ctx, SyncOptions{Remote: remote})
		if ctx.Err() != nil {
			return
		}
		for _, note := range done.Notes {
			cl.log.Warn(note)
		}
		wait, wake, lasting := interval, changes, errors.Is(err, task.ErrConflict) || errors.Is(err, task.ErrInvalid)
		switch {
		case err == nil:
			if failures >= syncTries {
				cl.log.Info("sync works again", "remote", done.Remote)
			}
			failures, retry, v.Tip = 0, min(interval, firstRetry), done.Tip
		case lasting:
			failures = syncTries // the next commit may be the fix, so it still wakes
		default:
			failures, wait, wake = failures+1, retry, nil
			retry = min(2*retry, max(interval, lastRetry))
		}
		if err == nil || failures >= syncTries {
			if err := cl.reportSync(err); err != nil {
				cl.log.Warn("the inbox cannot be told about sync", "cause", err)
			}
		}
		cl.awaitCommit(ctx, v.Head, wake, wait)
	}
}

// awaitCommit returns soon after the branch has left head's tip, and at the latest after limit.
func (cl *Clone) awaitCommit(ctx context.Context, head Head, changes <-chan struct{}, limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			return
		case <-changes:
			if tip, err := cl.repo.Tip(head.Branch); err == nil && tip != head.Tip {
				changes = nil
				timer.Reset(gather)
			}
		}
	}
}
