package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
)

// writeEvery is the board's rhythm while a person commits.
const writeEvery = time.Second / 10

// habit is one way to commit mine.txt. Only script is the try; before is repeated until it passes.
type habit struct{ name, before, script string }

func habits() []habit {
	const add, commit = "git add mine.txt", "git commit -q -m mine"
	return []habit{
		{"`git commit` of what is staged", add, commit},
		{"`git add` and `git commit`", "", add + " && " + commit},
		{"`git commit -a`", "", commit + " -a"},
		{"`git commit --only`", "", commit + " --only mine.txt"},
	}
}

// causeOf sorts a failed try by what git said.
func causeOf(failure error) string {
	switch said := failure.Error(); {
	case strings.Contains(said, "index.lock"):
		return "the index was locked"
	case strings.Contains(said, "but expected"):
		return "the branch had moved"
	case strings.Contains(said, "cannot lock ref"):
		return "the branch was locked"
	case strings.Contains(said, "taskboard:"):
		return "a hook refused"
	}
	return strings.Join(strings.Fields(failure.Error()), " ")
}

// insist repeats a script that may meet the board's locks.
func (p place) insist(script string) (err error) {
	for range 100 {
		err = p.do("sh", "-c", script)
		if err == nil {
			break
		}
		time.Sleep(writeEvery / 3)
	}
	return err
}

// remarks comments on one task after another, each time in a new process, until stop is called.
func (p place) remarks(g graph) (stop func() (writes, pending int, err error)) {
	var all sync.WaitGroup
	var mutex sync.Mutex
	var writes, pending int
	var failures error
	stopped := make(chan struct{})
	all.Go(func() {
		for n, tick := 0, time.Tick(writeEvery); ; n++ {
			select {
			case <-stopped:
				return
			case <-tick:
			}
			all.Go(func() {
				out, err := p.run("taskboard", "comment", g[n%len(g)].id, "-m", "Noted.", "--as", "worker", "--json")
				mutex.Lock()
				defer mutex.Unlock()
				writes, pending, failures = writes+1, pending+strings.Count(out, `"pending_reason"`), errors.Join(failures, err)
			})
		}
	})
	return func() (int, int, error) {
		close(stopped)
		all.Wait()
		return writes, pending, failures
	}
}

// tries has a person commit so many times in each way. It gives how often each passed first time, and why the others failed.
func (p place) tries(each int) (passed []int, causes map[string]int, err error) {
	passed, causes = make([]int, len(habits())), map[string]int{}
	random := rand.New(rand.NewPCG(1, 1))
	for n := range each * len(passed) {
		h := habits()[n%len(passed)]
		if err := errors.Join(p.write("mine.txt", fmt.Sprint(n)), p.insist(h.before)); err != nil {
			return nil, nil, err
		}
		// The pause puts the try at any point of the board's rhythm, out of the lull that a git command earns.
		time.Sleep(writeEvery + time.Duration(random.Int64N(int64(writeEvery))))
		failure := p.do("sh", "-c", h.script)
		if failure == nil {
			passed[n%len(passed)]++
			continue
		}
		causes[causeOf(failure)]++
		if err := p.insist(h.script); err != nil {
			return nil, nil, err
		}
	}
	return passed, causes, nil
}

func beside(b *bench, t *table) error {
	p, err := b.writable()
	if err != nil {
		return err
	}
	if err := errors.Join(p.write("mine.txt", ""), p.do("sh", "-c", "git add mine.txt && git commit -q -m Start")); err != nil {
		return err
	}
	start, stop := time.Now(), p.remarks(typical(b.size()))
	passed, causes, err := p.tries(b.tries)
	took := time.Since(start)
	writes, pending, failed := stop()
	if err := errors.Join(err, failed, p.do("taskboard", "scan")); err != nil {
		return err
	}
	all := b.tries * len(passed)
	subjects, err := p.run("git", "log", "--format=%s")
	if err := errors.Join(err, repeats("mine", all)(0, subjects), p.wantCommitted("Action: comment", writes)); err != nil {
		return err
	}

	total := 0
	for i, h := range habits() {
		total += passed[i]
		t.add(h.name, amount(100*float64(passed[i])/float64(b.tries), "%"), figure{}, target{})
	}
	t.add(fmt.Sprintf("all %d commits", all), amount(100*float64(total)/float64(all), "%"), figure{},
		target{"at least 97 %", false, func(ours, _ float64) bool { return ours >= 97 }})
	t.note("The share that passed first time, on a board of %s tasks that was written %s times a second. Of those %s writes, %s met a commit and returned with their own pending.",
		grouped(b.size()), digits(float64(writes)/took.Seconds()), grouped(writes), grouped(pending))
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		t.note("Tries that failed because %s: %d.", cause, causes[cause])
	}
	return nil
}
