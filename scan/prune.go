package scan

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
)

// Retention. Receipts are kept for good: they are in git. Only days on which a
// scanner ran count, so a clock that leaps ahead by any length costs one day.
const (
	keepLogDays  = 30
	keepLogBytes = 1 << 30
	keepSkipDays = 90
	pruneEvery   = time.Hour
)

// prune removes what would else grow with a board's age: old run logs, old records of skipped and missed
// occurrences, alerts that are over, the lock files of killed processes, and the arbiter's settled entries.
func (s *scanner) prune(ctx context.Context, v gitsync.View) error {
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

	if err := pruneLogs(b, v, days.ago(keepLogDays)); err != nil {
		return err
	}
	proc.Sweep(b.Home("locks"))
	b.ShrinkArbiter(ctx, v)
	return b.Note(func(tx *store.Tx) error { return cmp.Or(tx.ForgetSkips(days.ago(keepSkipDays)), tx.ForgetAlerts(now)) })
}

// pruneLogs removes the logs from before a time, and the oldest of those that take too much room.
func pruneLogs(b *gitsync.Clone, v gitsync.View, before time.Time) error {
	// A log is dated by the board's clock only when its run ends.
	live, err := v.LiveRuns()
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(b.Home("logs"))
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return slices.ContainsFunc(live, func(r task.Run) bool { return b.RunLog(r.ID) == b.Home("logs", e.Name()) })
	})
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
		if size > keepLogBytes || log.ModTime().Before(before) {
			if err := os.Remove(b.Home("logs", log.Name())); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return nil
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
