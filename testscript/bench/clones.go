package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// clones measures claims a second through each keeper, where clones meet at the arbiter but never want the same task.
func clones(b *bench, t *table) error {
	server, err := startPostgres(b.home)
	if errors.Is(err, errSkipped) {
		t.note("A baseline was %v.", err)
	} else if err != nil {
		return err
	} else {
		defer server.stop()
	}
	for _, n := range []int{1, 2, 4} {
		git, err := b.claimRate(n, "")
		if err != nil {
			return err
		}
		postgres := figure{text: "skipped"}
		if server != nil {
			postgres, err = b.claimRate(n, server.url)
			if err != nil {
				return err
			}
		}
		measure := fmt.Sprintf("%d clones, through the git remote", n)
		if n == 1 {
			measure = "1 clone, through the git remote"
		}
		t.add(measure, git, postgres.of("PostgreSQL"), target{})
	}
	t.note("The clones share %d claims on a board of %s tasks, each running `claim ID` without a pause, commit included. All are on one machine, "+
		"the remote is a folder and PostgreSQL is on a local socket, so no figure includes a network's delay.", b.claims, grouped(b.smallest()))
	return nil
}

// claimRate has n new clones claim at once: through PostgreSQL if its URL is given, and else through their remote.
func (b *bench) claimRate(n int, postgres string) (figure, error) {
	g := unlinked(b.smallest())
	machines, err := b.machines(g, n, postgres)
	if err != nil {
		return figure{}, err
	}
	each, failures := b.claims/n, make([]error, n)
	var all sync.WaitGroup
	start := time.Now()
	for i, p := range machines {
		all.Go(func() {
			for _, it := range g[i*each : (i+1)*each] {
				failures[i] = errors.Join(failures[i], p.do("taskboard", "claim", it.id))
			}
		})
	}
	all.Wait()
	took := time.Since(start)

	for _, p := range machines {
		failures = append(failures, p.wantCommitted("Action: claim", each))
	}
	if n > 1 && machines[1].do("taskboard", "claim", g[0].id) == nil {
		failures = append(failures, errors.New("two clones claimed one task, so nothing was arbitrated"))
	}
	return amount(float64(n*each)/took.Seconds(), "claims/s"), errors.Join(failures...)
}

// machines gives n equipped clones of a new bare remote, which know each other.
func (b *bench) machines(g graph, n int, postgres string) (machines []place, err error) {
	history := streamOf(g)
	if postgres != "" {
		history.commit("Name the board\n")
		history.file(".taskboard.yaml", fmt.Sprintf("format: 2\nbranch: main\ntimezone: UTC\narbiter: of-%d\n", n))
	}
	remote := b.home.in(filepath.Join(b.scratch, fmt.Sprintf("remote-%d.git", len(b.clones))))
	b.clones = append(b.clones, remote)
	if err := b.home.do("git", "init", "-q", "--bare", remote.dir); err != nil {
		return nil, err
	}
	if err := remote.load(history); err != nil {
		return nil, err
	}
	for range n {
		p, err := b.equipped(remote)
		if err != nil {
			return nil, err
		}
		if err := p.do("git", "remote", "add", "origin", remote.dir); err != nil {
			return nil, err
		}
		p.env = append(slices.Clone(p.env), "TASKBOARD_ARBITER="+postgres)
		machines = append(machines, p)
	}
	for _, p := range slices.Concat(machines, machines) {
		if err := p.do("taskboard", "sync"); err != nil {
			return nil, err
		}
	}
	return machines, nil
}
