package scan

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
)

// Retention. Receipts are kept for good: they are in git. Only days on which a
// scanner ran count, so a clock that leaps ahead by any length costs one day.
const (
	keepLogDays  = 30
	keepLogBytes = 1 << 30
	keepSkipDays = 90
	pruneEvery   = time.Hour
)

// prune removes old run logs, and old records of skipped and missed occurrences.
func (s *scanner) prune(v gitsync.View) error {
	b, now := s.board, v.Facts.Now
	mark := b.Home("pruned")
	info, err := os.Stat(mark)
	if err == nil && now.Sub(info.ModTime()).Abs() < pruneEvery {
		return nil
	}
	noted, _ := os.ReadFile(mark) // with none, the count starts today
	days := workedDays(strings.Fields(string(noted))).upTo(now)
	if err := os.WriteFile(mark, []byte(strings.Join(days, "\n")+"\n"), 0o666); err != nil {
		return err
	}
	_ = os.Chtimes(mark, now, now)

	entries, _ := os.ReadDir(b.Home("logs"))
	var logs []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, log := range logs {
		size += log.Size()
		if size > keepLogBytes || log.ModTime().Before(days.ago(keepLogDays)) {
			if err := os.Remove(b.Home("logs", log.Name())); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return b.Note(func(tx *store.Tx) error { return tx.ForgetSkips(days.ago(keepSkipDays)) })
}

// workedDays are the latest dates, in UTC, on which a scanner ran, oldest first.
type workedDays []string

// upTo ends the list with today.
func (d workedDays) upTo(now time.Time) workedDays {
	today := now.UTC().Format(time.DateOnly)
	d = append(slices.DeleteFunc(d, func(day string) bool { return day >= today }), today)
	return d[max(0, len(d)-keepSkipDays-1):]
}

// ago gives the start of the day n before the last, or the zero time if there is none.
func (d workedDays) ago(n int) time.Time {
	if n >= len(d) {
		return time.Time{}
	}
	start, _ := time.Parse(time.DateOnly, d[len(d)-1-n])
	return start
}
