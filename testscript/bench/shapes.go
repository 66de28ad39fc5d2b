package main

import (
	"errors"
	"fmt"
	"slices"
)

// growth is how much larger a shape's second size is than its first.
const growth = 10

// The rows of a shape's table.
const (
	rowShow    = "`show` of the first task"
	rowReady   = "`ready`, first page"
	rowWhy     = "`why` of the last task"
	rowLog     = "`log`, first page"
	rowLogOne  = "`log` of the first task"
	rowCheck   = "`check`"
	rowDone    = "`done` of the first task"
	rowAbove   = "`update`: a new blocker for the first task"
	rowBelow   = "`update`: the last task as a new blocker"
	rowRebuild = "building the index"
)

// shape is a kind of board that could make commands slow.
type shape struct {
	name, unit string
	size       int
	// build gives the board with n of the unit, and its history. The task at 0
	// is the first, and the one at last the last. The final one has no links.
	build func(n int) (g graph, s *stream, last int)
	// growing lists the rows whose job grows with the shape.
	growing []string
}

func chain(b *bench, t *table) error {
	t.note("Both boards have %s tasks. Each task of the chain waits for the one before it.", grouped(b.chain+1))
	return b.compare(t, shape{"chain", "in the chain", b.chain, func(n int) (graph, *stream, int) {
		g := unlinked(b.chain + 1)
		for i := 1; i < n; i++ {
			g[i].blockers = []int{i - 1}
		}
		return g, streamOf(g), n - 1
	}, []string{rowAbove, rowBelow}})
}

func dependants(b *bench, t *table) error {
	t.note("Both boards have %s tasks. All dependants wait for the first task.", grouped(b.dependants+2))
	return b.compare(t, shape{"dependants", "dependants", b.dependants, func(n int) (graph, *stream, int) {
		g := unlinked(b.dependants + 2)
		for i := 1; i <= n; i++ {
			g[i].blockers = []int{0}
		}
		return g, streamOf(g), n
	}, []string{rowShow, rowDone, rowAbove}})
}

func (b *bench) compare(t *table, sh shape) error {
	var boards [][]named
	for _, n := range []int{sh.size / growth, sh.size} {
		g, s, last := sh.build(n)
		source, err := b.repository(fmt.Sprintf("%s-%d", sh.name, n), s)
		if err != nil {
			return err
		}
		p, err := b.equipped(source)
		if err != nil {
			return err
		}
		boards = append(boards, probes(p, g, last))
	}
	// Thirty rows of the full number of samples would take minutes, and growth needs less precision.
	brief := *b
	brief.samples, brief.budget = min(b.samples, 5), b.budget/2
	for i, small := range boards[0] {
		times, err := brief.race(small.contender, boards[1][i].contender)
		if err != nil {
			return err
		}
		goal := atMost(2)
		if slices.Contains(sh.growing, small.name) {
			goal = atMost(1.2 * growth)
		}
		t.add(small.name, t.time(times[1]), t.time(times[0]), goal)
	}
	t.note("Taskboard's figure is with %s %s, and the baseline is Taskboard with %s.", grouped(sh.size), sh.unit, grouped(sh.size/growth))
	return nil
}

func checking(p place, tasks int) contender {
	return contender{at: p, argv: always("taskboard", "check", "--json"), check: prints(fmt.Sprintf(`"checked":%d,`, tasks))}
}

// again is writing, for a change that is taken back before it is made once more.
func again(p place, undo []string, action string, args ...string) contender {
	c := writing(p, action, always(args...))
	mark := c.before
	c.before = func(round int) (err error) {
		if round > 0 {
			err = p.do(append([]string{"taskboard"}, undo...)...)
		}
		return errors.Join(err, mark(round))
	}
	return c
}

// probes gives the commands that a shape could slow down. Each leaves the board fit for those after it.
func probes(p place, g graph, at int) []named {
	first, last, spare := g[0].id, g[at].id, g[len(g)-1].id
	blocking := func(id, blocker string) contender {
		c := writing(p, "update", always(id, "--add-blocked-by", blocker))
		committed := c.check
		c.check = func(round int, out string) error {
			return errors.Join(committed(round, out), p.do("taskboard", "update", id, "--remove-blocked-by", blocker))
		}
		return c
	}
	return []named{
		{rowShow, contender{at: p, argv: always("taskboard", "show", first, "--json"), check: prints(g[0].body)}},
		{rowReady, contender{at: p, argv: always("taskboard", "ready", "--json"), check: firstPage(len(g.ready()))}},
		{rowWhy, contender{at: p, argv: always("taskboard", "why", last, "--json"), check: prints(last)}},
		{rowLog, contender{at: p, argv: always("taskboard", "log", "--json"), check: prints(`"commit":`)}},
		{rowLogOne, contender{at: p, argv: always("taskboard", "log", first, "--json"), check: prints(first)}},
		{rowCheck, checking(p, len(g))},
		{rowRebuild, rebuilding(p, len(g))},
		{rowAbove, blocking(first, spare)},
		{rowBelow, blocking(spare, last)},
		{rowDone, again(p, []string{"reopen", first, "-m", "Once more."}, "done", first)},
	}
}
