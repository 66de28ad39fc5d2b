package store

import (
	"errors"
	"testing"

	"taskboard/store/task"
)

func publish(t *testing.T, s *Store, at int64, n int) {
	err := s.Write(func(tx *Tx) error {
		tx.Facts.Now = fromUnix(at)
		for range n {
			if err := tx.Publish(Event{Task: "a", Action: task.ActionComment}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReaderResumesTheFeedOrLearnsThatItCannot(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	start := must(s.Read().FeedEnd())
	publish(t, s, 100, 2)
	publish(t, s, 200, 1)
	first := must(s.Read().Feed(start, 2))
	rest := must(open(t, dir).Read().Feed(first[1].Cursor, 10))
	if len(first) != 2 || len(rest) != 1 || rest[0].At.Unix() != 200 || rest[0].Cursor != must(s.Read().FeedEnd()) {
		t.Fatalf("got %+v, then %+v", first, rest)
	}
	if _, err := s.Read().Feed("nonsense", 1); !errors.Is(err, task.ErrInvalid) {
		t.Errorf("a malformed position gave %v", err)
	}

	rebuilt := open(t, t.TempDir())
	publish(t, rebuilt, 100, 5)
	if _, err := rebuilt.Read().Feed(rest[0].Cursor, 1); !errors.Is(err, ErrFeedGap) {
		t.Errorf("a position in another database gave %v", err)
	}

	// One row with a high id stands in for a long history.
	err := s.Write(func(tx *Tx) error {
		return tx.exec("INSERT INTO feed VALUES (?, 300, '', '', '', '', '', '')", feedLength+feedTrim-1)
	})
	kept := must(must(s, err).Read().FeedEnd())
	publish(t, s, 300, 1)
	if _, err := s.Read().Feed(first[0].Cursor, 1); !errors.Is(err, ErrFeedGap) {
		t.Errorf("a dropped position gave %v", err)
	}
	if got := must(s.Read().Feed(kept, 10)); len(got) != 1 {
		t.Errorf("after a position that was kept got %+v", got)
	}
}
