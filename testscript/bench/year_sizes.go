package main

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "github.com/mattn/go-sqlite3"
)

// bytesUnder adds up the lengths of the files at or under the paths that match a pattern.
func bytesUnder(pattern string) (total int64) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
			return nil
		})
	}
	return total
}

// boardSizes are those of the hourly board at one time.
type boardSizes struct {
	receipts, sidecar, objects int64
	// events are those in the feed, and published all that have been.
	events, published int64
}

func (a *aging) sizes() (s boardSizes, err error) {
	if err := a.awaitRepack(); err != nil {
		return s, err
	}
	s = boardSizes{receipts: int64(a.past * yearSteps), sidecar: bytesUnder(a.path(".git/taskboard/board.db*")), objects: bytesUnder(a.path(".git/objects"))}
	db, err := sql.Open("sqlite3", a.path(".git/taskboard/board.db"))
	if err != nil {
		return s, err
	}
	err = db.QueryRow("SELECT count(*), max(id) FROM feed").Scan(&s.events, &s.published)
	return s, errors.Join(err, db.Close())
}

// addSizes makes a row of one size at three times, in which the last is judged beside the middle one.
func addSizes(t *table, name, unit string, goal target, first, mid, end float64) {
	t.add(fmt.Sprintf("%s (day 1: %s)", name, amount(first, unit).text), amount(end, unit), amount(mid, unit).of("mid-way"), goal)
}

func reportBoardSizes(t *table, first, mid, end boardSizes) {
	add := func(name, unit string, goal target, of func(boardSizes) float64) {
		addSizes(t, name, unit, goal, of(first), of(mid), of(end))
	}
	add("the sidecar", "MB", target{}, func(s boardSizes) float64 { return float64(s.sidecar) / 1e6 })
	add("the sidecar, for each receipt", "kB", atMost(1.25), func(s boardSizes) float64 { return float64(s.sidecar) / 1e3 / float64(s.receipts) })
	add("git's objects, for each receipt", "kB", atMost(1.25), func(s boardSizes) float64 { return float64(s.objects) / 1e3 / float64(s.receipts) })
	add("the event feed", "events", under(101_000, "events"), func(s boardSizes) float64 { return float64(s.events) })
	t.note("The hourly board ends with %s receipts, and has published %s events.", grouped(int(end.receipts)), grouped(int(end.published)))
}

// daily measures what only real runs leave behind, on a board whose remote arbitrates and whose last step lands code.
func daily(b *bench, t *table) error {
	a, err := b.newAging("daily", 24*time.Hour)
	if err != nil {
		return err
	}
	remote, shop, state := b.home.in(b.home.path("daily.git")), b.home.in(b.home.path("shop")), b.home.in(b.home.path("state"))
	b.clones = append(b.clones, remote, shop, state)
	a.env = append(slices.Clone(a.env), "XDG_STATE_HOME="+state.dir)
	err = errors.Join(
		b.home.do("git", "init", "-q", "--bare", remote.dir), a.do("git", "remote", "add", "origin", remote.dir),
		b.home.do("git", "init", "-q", shop.dir), shop.do("git", "commit", "-q", "--allow-empty", "-m", "Begin"),
		a.do("taskboard", "repo", "add", "shop", shop.dir, "--", "true"),
		a.do("taskboard", "agent", "add", "coder", "--", "sh", "-c", `echo "$TASKBOARD_TASK" | tee report`),
		a.plan("0 0 * * *", `[Fetch, Check, Sum up, Write, {title: Send, assignee: "@coder", work_in: shop}]`))
	if err != nil {
		return err
	}
	kB := func(pattern string) float64 { return float64(bytesUnder(pattern)) / 1e3 }
	home := a.path(".git/taskboard")
	// The largest of each stretch: the arbiter's ref shrinks only now and then.
	var logs, own, ref, trees [3]float64
	for stretch, days := range []int{1, b.year.days, 2 * b.year.days} {
		for a.past < days {
			if err := a.runTo(a.past + 1); err != nil {
				return err
			}
			text, errSize := remote.run("git", "cat-file", "-s", "refs/taskboard/arbiter:arbiter.json")
			size, errText := strconv.ParseFloat(text, 64)
			if err := errors.Join(errSize, errText, a.now().do("taskboard", "sync")); err != nil {
				return err
			}
			logs[stretch] = max(logs[stretch], kB(home+"/logs"))
			own[stretch] = max(own[stretch], kB(home)-kB(home+"/logs")-kB(home+"/board.db*"))
			ref[stretch] = max(ref[stretch], size/1e3)
			trees[stretch] = max(trees[stretch], kB(state.dir)+kB(shop.path(".git/worktrees"))+kB(shop.path(".git/refs")))
		}
	}
	landed, err := shop.run("git", "log", "--format=%(trailers:key=Task,valueonly)")
	if n := len(strings.Fields(landed)); err != nil || n != a.past {
		return errors.Join(err, fmt.Errorf("%d of %d tasks have landed", n, a.past))
	}
	addSizes(t, "logs and transcripts", "kB", atMost(1.25), logs[0], logs[1], logs[2])
	addSizes(t, "the clone's other files", "kB", atMost(1.25), own[0], own[1], own[2])
	addSizes(t, "the arbiter's ref", "kB", atMost(1.25), ref[0], ref[1], ref[2])
	addSizes(t, "work trees and branches", "kB", atMost(1.25), trees[0], trees[1], trees[2])
	t.note("The last four rows are of the daily board, each the largest in a stretch of %d days.", b.year.days)
	return nil
}
