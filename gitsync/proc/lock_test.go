package proc_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"testing"

	"taskboard/gitsync/proc"
)

func TestALockHasOneHolder(t *testing.T) {
	path := t.TempDir() + "/new folder/run"
	if proc.Held(path) {
		t.Error("a missing lock is held")
	}
	first := must(proc.TryLock(path))
	if _, err := proc.TryLock(path); !errors.Is(err, proc.ErrHeld) || !proc.Held(path) {
		t.Errorf("a second TryLock gave %v, and Held %v", err, proc.Held(path))
	}
	first.Release()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file after Release: %v", err)
	}
	second := must(proc.TryLock(path))
	defer second.Release()
	first.Release()
	if !proc.Held(path) {
		t.Error("releasing twice freed the next holder's lock")
	}
}

func TestASharedLockIsHeldUntilTheLastRelease(t *testing.T) {
	path := t.TempDir() + "/scanner"
	first, second := must(proc.Share(path)), must(proc.Share(path))
	first()
	if !proc.Held(path) {
		t.Error("not held with one sharer left")
	}
	second()
	if proc.Held(path) {
		t.Error("held with no sharer left")
	}
}

func TestProbesDisturbNobody(t *testing.T) {
	dir := t.TempDir()
	must(proc.Share(dir + "/free"))()
	var probes sync.WaitGroup
	for range 4 {
		probes.Go(func() {
			for range 1000 {
				proc.Held(dir + "/taken")
				if proc.Held(dir + "/free") {
					t.Error("a probe was taken for a holder")
					return
				}
			}
		})
	}
	defer probes.Wait()
	for range 1000 {
		must(proc.Share(dir + "/taken"))()
		lock, err := proc.TryLock(dir + "/taken")
		if err != nil {
			t.Fatal(err)
		}
		lock.Release()
	}
}

// contend takes the lock 200 times, and fails if it ever finds another holder's mark.
func contend(path string) error {
	for won := 0; won < 200; {
		lock, err := proc.TryLock(path)
		if errors.Is(err, proc.ErrHeld) {
			continue
		}
		if err := errors.Join(err, os.Mkdir(path+".mark", 0o700), os.Remove(path+".mark")); err != nil {
			return fmt.Errorf("after %d wins: %w", won, err)
		}
		lock.Release()
		won++
	}
	return nil
}

func TestProcessesNeverHoldALockTogether(t *testing.T) {
	path := t.TempDir() + "/run"
	var contenders sync.WaitGroup
	for range 4 {
		contenders.Go(func() {
			if out, err := self("contend", path).CombinedOutput(); err != nil || string(out) != "<nil>\n" {
				t.Errorf("got %v, %s", err, out)
			}
		})
	}
	contenders.Wait()
}
