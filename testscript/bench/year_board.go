package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	yearSteps = 5
	// yearPlan is the file of the recurring plan.
	yearPlan = "hourly-report-hourly.md"
)

// aging is a board with a recurring plan of five steps, on a simulated clock.
type aging struct {
	place
	// every is the time between two occurrences, and past how many there have been.
	every time.Duration
	past  int
}

// timeOf is the time of an occurrence. They count from 0.
func (a *aging) timeOf(n int) time.Time {
	return time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n) * a.every)
}

func clockAt(now time.Time) string { return "TASKBOARD_NOW=" + now.Format(time.RFC3339) }

// now gives the board with its clock a little after the last occurrence.
func (a *aging) now() place {
	p := a.place
	p.env = append(slices.Clone(p.env), clockAt(a.timeOf(a.past-1).Add(10*time.Minute)))
	return p
}

// newAging makes a board, whose agent is `wc -c`, in a folder that lasts until the section ends.
func (b *bench) newAging(name string, every time.Duration) (*aging, error) {
	a := &aging{place: b.home.in(b.home.path(name)), every: every}
	b.clones = append(b.clones, a.place)
	if err := b.home.do("taskboard", "init", name); err != nil {
		return nil, err
	}
	return a, a.do("taskboard", "agent", "add", "worker", "--", "wc", "-c")
}

func (a *aging) plan(cron, steps string) error {
	return a.now().do("taskboard", "create", "Hourly report", "--id", "hourly", "--type", "plan", "--assignee", "@worker", "--steps", steps, "--cron", cron, "--tz", "UTC")
}

// occurring is the scan that makes the next occurrence's steps and runs them.
func (a *aging) occurring() contender {
	return contender{
		at: a.place,
		argv: func(int) []string {
			return []string{"env", clockAt(a.timeOf(a.past)), "taskboard", "scan", "--drain", "--json"}
		},
		check: func(_ int, out string) error {
			a.past++
			if n := strings.Count(out, `"outcome":"succeeded"`); n != yearSteps {
				return fmt.Errorf("%d runs succeeded: %.500s", n, out)
			}
			return nil
		},
	}
}

// runTo has the program itself go through the occurrences before the nth.
func (a *aging) runTo(n int) error {
	for a.past < n {
		if _, err := a.occurring().sample(0); err != nil {
			return err
		}
	}
	return nil
}

// recording is the commits of one real occurrence, as `git fast-import` reads them, but for their times.
type recording struct {
	n       int
	commits []recorded
}

type recorded struct {
	who, message string
	// files holds a path and its text by turns.
	files []string
}

// record runs the next occurrence.
func (a *aging) record() (r recording, err error) {
	r.n = a.past
	before, err := a.run("git", "rev-parse", "HEAD")
	if err := errors.Join(err, a.runTo(a.past+1)); err != nil {
		return r, err
	}
	log, err := a.run("git", "log", "--reverse", "--name-only", "--format=%x00%H%x01%an <%ae>%x01%B%x01", before+"..")
	for _, entry := range strings.Split(log, "\x00")[1:] {
		fields := strings.Split(entry, "\x01")
		c := recorded{who: fields[1], message: fields[2]}
		for _, name := range strings.Fields(fields[3]) {
			text, err := a.run("git", "show", fields[0]+":"+name)
			if err != nil {
				return r, err
			}
			c.files = append(c.files, name, text+"\n")
		}
		r.commits = append(r.commits, c)
	}
	return r, err
}

// replayTo commits the occurrences before the nth as copies of a real one, with their own times and ids, and has the program import them.
func (a *aging) replayTo(n int, r recording) error {
	ids := regexp.MustCompile(`\b[rc]-[0-9a-f]{12}\b`).FindAllString(fmt.Sprint(r.commits), -1)
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	var s stream
	from := "from refs/heads/main^0\n"
	for ; a.past < n; a.past++ {
		at := a.timeOf(a.past)
		var pairs []string
		for _, layout := range []string{"20060102-1504", "2006-01-02T15:", "2006-01-02 15:", "2006-01/02/"} {
			pairs = append(pairs, a.timeOf(r.n).Format(layout), at.Format(layout))
		}
		for _, id := range ids {
			pairs = append(pairs, id, fmt.Sprintf("%s%.6x", id[:2], sha256.Sum256(fmt.Append(nil, id, a.past))))
		}
		shifted := strings.NewReplacer(pairs...).Replace
		for _, c := range r.commits {
			message := shifted(c.message)
			_, _ = fmt.Fprintf(&s, "commit refs/heads/main\ncommitter %s %d +0000\ndata %d\n%s\n%s", c.who, at.Unix(), len(message), message, from)
			from = ""
			for file := range slices.Chunk(c.files, 2) {
				text := shifted(file[1])
				if file[0] == yearPlan {
					text = strings.Replace(text, fmt.Sprintf("step: %d,", r.n+1), fmt.Sprintf("step: %d,", a.past+1), 1)
				}
				s.file(shifted(file[0]), text)
			}
		}
	}
	if err := a.load(&s); err != nil {
		return err
	}
	if err := a.do("git", "reset", "-q", "--hard"); err != nil {
		return err
	}
	return errors.Join(a.now().do("taskboard", "scan"), a.wantReceipts())
}

// wantReceipts sees that the program takes every occurrence so far for done, each step with its run.
func (a *aging) wantReceipts() error {
	runs, errRuns := a.now().run("taskboard", "runs", "--json", "--limit", "1")
	done, errDone := a.now().run("taskboard", "list", "--status", "done", "--json", "--limit", "1")
	return errors.Join(errRuns, errDone,
		prints(fmt.Sprintf(`"total":%d`, a.past*yearSteps))(0, runs), prints(fmt.Sprintf(`"total":%d`, a.past*(yearSteps+1)))(0, done))
}
