package store

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"
)

// together runs the works as one group, each after storing its number. It gives their errors, and the numbers that are stored in the end.
func together(t *testing.T, works ...func(*Tx) error) (errs []error, stored string) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	errs = make([]error, len(works))
	var all sync.WaitGroup
	for i, work := range works {
		began := make(chan struct{})
		all.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					errs[i] = fmt.Errorf("panic: %v", p)
				}
			}()
			errs[i] = s.Write(func(tx *Tx) error {
				close(began)
				for i < len(works)-1 && s.writers.waiting.Load() == 0 {
					time.Sleep(time.Millisecond)
				}
				if meta, _ := s.Read().Meta(); meta["0"] != "" {
					t.Errorf("write %d is not in the first one's transaction", i)
				}
				return errors.Join(tx.SetMeta(MetaKey(fmt.Sprint(i)), "x"), work(tx))
			})
			if meta, _ := s.Read().Meta(); errs[i] == nil && meta[MetaKey(fmt.Sprint(i))] == "" {
				t.Errorf("write %d returned before it was committed", i)
			}
		})
		<-began
	}
	all.Wait()
	if err := s.Write(func(*Tx) error { return nil }); err != nil {
		t.Fatal(err)
	}
	meta, _ := s.Read().Meta()
	for i := range works {
		if meta[MetaKey(fmt.Sprint(i))] != "" {
			stored += fmt.Sprint(i)
		}
	}
	return errs, stored
}

func TestAWriteThatFailsHarmsNoOtherOfItsGroup(t *testing.T) {
	passes := func(*Tx) error { return nil }
	refuses := func(*Tx) error { return errors.New("refused") }
	panics := func(*Tx) error { panic("bug") }
	errs, stored := together(t, passes, refuses, passes, panics, passes, refuses)
	if got := fmt.Sprint(errs, stored); got != "[<nil> refused <nil> panic: bug <nil> refused]024" {
		t.Error(got)
	}
	errs, stored = together(t, refuses, panics, passes)
	if got := fmt.Sprint(errs, stored); got != "[refused panic: bug <nil>]2" {
		t.Error(got)
	}
}

func TestNoWriteOfALostGroupIsAcknowledged(t *testing.T) {
	passes := func(*Tx) error { return nil }
	// SQLite may answer a full disk in the same way.
	losesAll := func(tx *Tx) error { return tx.exec("INSERT OR ROLLBACK INTO meta VALUES ('0', 'twice')") }
	errs, stored := together(t, passes, passes, losesAll, passes)
	if errs[0] == nil || errs[1] == nil || errs[2] == nil || errs[3] != nil || stored != "3" {
		t.Errorf("errors %v, and stored %q", errs, stored)
	}
}
