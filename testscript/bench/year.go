package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

// yearScale is the length of the simulated year, in occurrences of the hourly plan.
type yearScale struct {
	day, hours int
	// kept is archive_after.
	kept int
	// days is the length of each of the two stretches that consist of real runs alone.
	days int
}

// year ages both boards at once, and times nothing until both are at rest. What fails loses only the rows that rest on it.
func year(b *bench, t *table) error {
	side, sideRows := *b, &table{}
	side.clones = nil
	var ageing errgroup.Group
	ageing.Go(func() error { return errors.Join(daily(&side, sideRows), side.dropClones()) })
	h, err := ageHourly(b)
	errDaily := ageing.Wait()
	if err == nil {
		err = h.measure(b, t)
	}
	t.rows, t.notes = append(t.rows, sideRows.rows...), append(t.notes, sideRows.notes...)
	return errors.Join(err, errDaily)
}

// hourly is a board after the year, with a copy of it that has stayed at the first day.
type hourly struct {
	old   *aging
	first aging
	// Its sizes after the first day, mid-way and at the end.
	sizes [3]boardSizes
}

func ageHourly(b *bench) (h hourly, err error) {
	y := b.year
	old, err := b.newAging("hourly", time.Hour)
	if err != nil {
		return h, err
	}
	err = errors.Join(old.plan("0 * * * *", "[Fetch, Check, Sum up, Write, Send]"), old.now().do("taskboard", "create", "Notes", "--id", "notes"), old.runTo(y.day-1))
	if err != nil {
		return h, err
	}
	occurrence, err := old.record()
	if err := errors.Join(err, old.awaitRepack()); err != nil {
		return h, err
	}
	h.old, h.first = old, *old
	h.first.dir += "-first"
	b.clones = append(b.clones, h.first.place)
	for i, age := range []func() error{
		func() error { return b.home.do("cp", "-Rp", old.dir, h.first.dir) },
		func() error { return old.replayTo(y.hours/2, occurrence) },
		func() error { return errors.Join(old.replayTo(y.hours-y.day, occurrence), old.runTo(y.hours)) },
	} {
		if err := age(); err != nil {
			return h, err
		}
		h.sizes[i], err = old.sizes()
		if err != nil {
			return h, err
		}
	}
	return h, nil
}

// measure times writes, then archives, and times them again. The last sizes are those after archiving, unless that fails.
func (h hourly) measure(b *bench, t *table) error {
	errWrites := errors.Join(raceWrites(b, t, "after the year", h.old, h.first), indexFloor(b, t, h.old.place))
	end, err := h.sizes[2], h.old.archive(t, b.year.kept, b.year.day)
	if err == nil {
		err = raceWrites(b, t, "after the year, with `archive_after`", h.old, h.first)
	}
	if err == nil {
		end, err = h.old.sizes()
	}
	if err != nil {
		end = h.sizes[2]
		t.note("The hourly board's last sizes are from before archiving.")
	}
	reportBoardSizes(t, h.sizes[0], h.sizes[1], end)
	return errors.Join(errWrites, err)
}

// raceWrites sets writes beside the same on a fresh copy of the first day's board.
func raceWrites(b *bench, t *table, when string, old *aging, first aging) error {
	young := first
	young.dir += fmt.Sprint("-", len(b.clones))
	b.clones = append(b.clones, young.place)
	if err := errors.Join(b.home.do("cp", "-Rp", first.dir, young.dir), old.awaitRepack()); err != nil {
		return err
	}
	// What ageing has written would else reach the disk during the first samples.
	syscall.Sync()
	command := func(action string, args ...string) func(*aging) contender {
		return func(a *aging) contender { return writing(a.now(), action, func(int) []string { return args }) }
	}
	for _, write := range []struct {
		name string
		on   func(*aging) contender
	}{
		{"`comment`", command("comment", "notes", "-m", "Nothing new.")},
		{"`create`", command("create", "A new task")},
		{"`scan --drain` of an occurrence", (*aging).occurring},
	} {
		times, err := b.race(write.on(old), write.on(&young))
		if err != nil {
			return err
		}
		t.add(write.name+", "+when, t.time(times[0]), t.time(times[1]).of("day 1"), atMost(1.5))
	}
	return nil
}

// indexFloor times what the disk takes of any write that keeps git's index true.
func indexFloor(b *bench, t *table, p place) error {
	index, err := os.ReadFile(p.path(".git/index"))
	if err != nil {
		return err
	}
	var floor timing
	for range b.samples {
		start := time.Now()
		if err := renameio.WriteFile(b.home.path("index"), index, 0o600, renameio.WithTempDir(b.home.dir)); err != nil {
			return err
		}
		floor.samples = append(floor.samples, time.Since(start))
	}
	t.add(fmt.Sprintf("of a write, just to replace and sync a file as large as git's index, %.1f MB", float64(len(index))/1e6), t.time(floor), figure{}, target{})
	return nil
}

// archive gives the policy an archive_after of so many hours. The command takes the backlog, and `serve` the last hours of it.
func (a *aging) archive(t *table, hours, last int) error {
	moved, took, err := a.now().timed("taskboard", "archive", "--older-than", fmt.Sprint(hours+last, "h"))
	if err != nil {
		return err
	}
	t.add(fmt.Sprintf("`archive` of %s tasks", grouped(strings.Count(moved, " archive/"))), amount(took.Seconds(), "s"), figure{}, target{})
	policy, err := os.ReadFile(a.path(".taskboard.yaml"))
	err = errors.Join(err, a.write(".taskboard.yaml", fmt.Sprintf("%sarchive_after: %dh\n", policy, hours)))
	if err := errors.Join(err, a.now().do("git", "commit", "-q", "-m", "Archive old tasks", ".taskboard.yaml")); err != nil {
		return err
	}
	var log bytes.Buffer
	serve := a.now().command(a.ctx, "taskboard", "serve")
	serve.Stderr = &log
	if err := serve.Start(); err != nil {
		return err
	}
	err = a.awaitArchived((a.past - hours) * (yearSteps + 1))
	if err = errors.Join(err, serve.Process.Signal(syscall.SIGTERM), serve.Wait()); err != nil {
		return fmt.Errorf("%w\nserve said: %.2000s", err, log.String())
	}
	return nil
}

func (a *aging) awaitArchived(want int) error {
	for start := time.Now(); ; time.Sleep(250 * time.Millisecond) {
		files, err := a.run("git", "ls-files", "archive")
		got := len(strings.Fields(files))
		if err != nil || got == want {
			return err
		}
		if got > want || time.Since(start) > wakePatience {
			return fmt.Errorf("%d files are archived, not %d", got, want)
		}
	}
}
