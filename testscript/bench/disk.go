package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	diskWriters = 4
	diskPoll    = 100 * time.Millisecond
)

// usage gives the disk blocks under a folder, in bytes. Files may come and go meanwhile.
func usage(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			total += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	return total
}

func disk(b *bench, t *table) error {
	p, err := b.writable()
	if err != nil {
		return err
	}
	if err := p.do("git", "tag", "start"); err != nil {
		return err
	}
	g, each := typical(b.size()), b.writeBacks/diskWriters
	times := make([]time.Duration, each*diskWriters)
	ended := make(chan []error)
	start, first := time.Now(), usage(p.path(".git"))
	go func() {
		ended <- crew(diskWriters, each, func(name string, i int) (err error) {
			_, times[i], err = p.timed("taskboard", "comment", g[i%len(g)].id, "--as", name, "-m", fmt.Sprint("Progress report ", i))
			return err
		})
	}()
	peak := first
	for running := true; running; peak = max(peak, usage(p.path(".git"))) {
		select {
		case failures := <-ended:
			running = false
			if len(failures) > 0 {
				return fmt.Errorf("%d commands failed, the first so: %w", len(failures), failures[0])
			}
		case <-time.After(diskPoll):
		}
	}
	took := time.Since(start)
	if err := errors.Join(p.do("taskboard", "scan"), p.wantCommitted("Action: comment", len(times)), p.awaitRepack()); err != nil {
		return err
	}
	commits, err := p.run("git", "rev-list", "--count", "start..")
	if err != nil {
		return err
	}
	t.add("largest, during "+grouped(len(times))+" write-backs", megabytes(peak), megabytes(first).of("at the start"), under(200, "MB"))
	t.add("at the end", megabytes(usage(p.path(".git"))), megabytes(first).of("at the start"), target{})
	t.add("the slowest command", millis(slices.Max(times)), millis(median(times)).of("the median"), target{})
	t.note("%d writers commented on a board of %s tasks without a pause, and made %s commits in %.0f s. The size includes the database, and is read every %v. "+
		"A command that waited for a gc would show as the slowest.", diskWriters, grouped(len(g)), commits, took.Seconds(), diskPoll)
	return nil
}
