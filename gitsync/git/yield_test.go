package git

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestYieldOnlyWhileCrowded(t *testing.T) {
	f := newRepo(t)
	f.land(editA())
	f.tidy()
	f.NoteHeldUp()
	synctest.Test(t, func(t *testing.T) {
		waits := func(sinceCrowded, sinceLanding time.Duration) time.Duration {
			start := time.Now()
			check(t, os.Chtimes(f.Home(crowdedFile), time.Time{}, start.Add(-sinceCrowded)))
			check(t, os.Chtimes(f.Home(untidyFile), time.Time{}, start.Add(-sinceLanding)))
			f.Yield(t.Context())
			return time.Since(start)
		}
		equal(t, "just after a landing", waits(time.Second, 0), yieldGap)
		equal(t, "long after one", waits(time.Second, time.Minute), 0)
		equal(t, "the person has left", waits(crowdedFor+time.Second, 0), 0)
	})
}
