package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// shellLoop does for each file what a run does: the command reads the task, and its result is committed.
const shellLoop = `for file; do result=$(wc -c <"$file"); echo "$result" >>"$file"; git commit -q -m "done $file" --only "$file"; done`

func drain(b *bench, t *table) error {
	g := typical(b.size())
	free := g.ready()
	var files []string
	for _, at := range free[:min(b.drained, len(free))] {
		g[at].assignee, files = "@counter", append(files, g[at].file())
	}
	source, err := b.repository(fmt.Sprintf("drain-%d", len(g)), streamOf(g))
	if err != nil {
		return err
	}
	ours, plain, err := b.pair(source)
	if err == nil {
		err = ours.do("taskboard", "agent", "add", "counter", "--", "wc", "-c")
	}
	if err != nil {
		return err
	}

	looped := files[:min(b.looped, len(files))]
	loop := func(files []string) (time.Duration, error) {
		_, took, err := plain.timed(append([]string{"sh", "-ec", shellLoop, "sh"}, files...)...)
		return took, err
	}
	before, first := loop(looped[:len(looped)/2])
	_, took, drained := ours.timed("taskboard", "scan", "--drain")
	drained = errors.Join(drained, ours.wantCommitted("Outcome: succeeded", len(files)), ours.awaitRepack())
	after, second := loop(looped[len(looped)/2:])
	subjects, err := plain.run("git", "log", "--format=%s")
	if err := errors.Join(first, drained, second, err, repeats("done ", len(looped))(0, subjects)); err != nil {
		return err
	}
	t.add("`scan --drain` of "+grouped(len(files))+" tasks", amount(float64(len(files))/took.Seconds(), "tasks/s"),
		amount(float64(len(looped))/(before+after).Seconds(), "tasks/s").of("shell loop"), atLeast(2))
	t.note("On a board of %s tasks, with `wc -c` as the agent, one run at a time. The loop's rate is a sample: %d tasks, half before the drain and half after it.",
		grouped(len(g)), len(looped))
	return nil
}

// work claims the best ready task and finishes it.
func work(p place, name string) error {
	out, err := p.run("taskboard", "claim", "--as", name, "--json")
	if err != nil {
		return err
	}
	var claimed struct{ ID string }
	if err := json.Unmarshal([]byte(out), &claimed); err != nil {
		return err
	}
	return p.do("taskboard", "done", claimed.ID, "--as", name, "-m", "Finished.")
}

// crew has workers, each under its own name, do a job so many times each. It returns the jobs' errors.
func crew(workers, each int, job func(name string, number int) error) (failures []error) {
	var all sync.WaitGroup
	var mutex sync.Mutex
	for w := range workers {
		all.Go(func() {
			for i := range each {
				if err := job(fmt.Sprint("worker", w), w*each+i); err != nil {
					mutex.Lock()
					failures = append(failures, err)
					mutex.Unlock()
				}
			}
		})
	}
	all.Wait()
	return failures
}

func contention(b *bench, t *table) error {
	p, err := b.writable()
	if err != nil {
		return err
	}
	// The one worker gets enough to do for a steady figure, and the board must last for all rounds.
	each := min(b.perWorker, b.size()/(b.rounds*(b.workers+4)))
	crews := []struct{ workers, each int }{{1, 4 * each}, {b.workers, each}}
	rates := make([][]float64, len(crews))
	var failures []error
	finished := 0
	for range b.rounds {
		for i, c := range crews {
			start := time.Now()
			failed := crew(c.workers, c.each, func(name string, _ int) error { return work(p, name) })
			took, done := time.Since(start), c.workers*c.each-len(failed)
			finished, failures = finished+done, append(failures, failed...)
			// A commit that was left pending is part of the work.
			if p.wantCommitted("Action: done", finished) != nil {
				_, more, err := p.timed("taskboard", "scan")
				took += more
				if err != nil {
					return err
				}
			}
			if err := errors.Join(p.wantCommitted("Action: done", finished), p.awaitRepack()); err != nil {
				return err
			}
			rates[i] = append(rates[i], float64(done)/took.Seconds())
		}
	}
	t.add(fmt.Sprintf("%d processes", b.workers), amount(median(rates[1]), "tasks/s"), amount(median(rates[0]), "tasks/s").of("one process"), atLeast(3))
	t.add("errors", amount(float64(len(failures)), ""), figure{}, none())
	t.note("%s tasks on the board. A task is one `claim` and one `done`, both committed; %s were finished. Rounds of each, in turn: %d.", grouped(b.size()), grouped(finished), b.rounds)
	if len(failures) > 0 {
		t.note("The first error: %s", strings.Join(strings.Fields(failures[0].Error()), " "))
	}
	return nil
}
