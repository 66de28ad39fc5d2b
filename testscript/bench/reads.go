package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// pageSize is the number of rows that a list gives by default.
const pageSize = 50

// lists checks that JSON output has so many tasks, of so many in all.
func lists(rows, total int) func(int, string) error {
	return func(_ int, out string) error {
		var list struct {
			Tasks []struct{}
			Total int
		}
		if err := json.Unmarshal([]byte(out), &list); err != nil {
			return err
		}
		if len(list.Tasks) != rows || list.Total != total {
			return fmt.Errorf("it gave %d of %d tasks, not %d of %d", len(list.Tasks), list.Total, rows, total)
		}
		return nil
	}
}

func firstPage(total int) func(int, string) error { return lists(min(total, pageSize), total) }

// repeats checks that the output has a text so many times.
func repeats(text string, want int) func(int, string) error {
	return func(_ int, out string) error {
		if got := strings.Count(out, text); got != want {
			return fmt.Errorf("%s is %d times in its output, not %d", text, got, want)
		}
		return nil
	}
}

// rebuilding is the first command after the database was lost.
func rebuilding(p place, tasks int) contender {
	return contender{at: p, before: func(int) error { return p.dropIndex() }, argv: always("taskboard", "list", "--all", "--limit", "1", "--json"), check: lists(1, tasks)}
}

func index(b *bench, t *table) error {
	contenders := []contender{b.taskwarriorImport()}
	for _, n := range b.sizes {
		p, err := b.board(n)
		if err != nil {
			return err
		}
		contenders = append(contenders, rebuilding(p, n))
	}
	times, err := b.race(append(contenders, b.beadsImport())...)
	if err != nil {
		return err
	}
	judged := t.time(times[1+slices.Index(b.sizes, b.size())])
	for i, n := range b.sizes {
		switch measure, ours := grouped(n)+" tasks", t.time(times[1+i]); {
		case n < b.size():
			t.add(measure, ours, figure{}, target{})
		case n == b.size():
			t.add(measure, ours, t.time(times[0]).of("`task import`"), atMost(1))
			t.add(measure, ours, t.time(times[len(contenders)]).of("`bd import`"), target{})
		default:
			t.add(measure, ours, judged.of(grouped(b.size())+" tasks"), atMost(1.2*float64(n)/float64(b.size())))
		}
	}
	return firstScans(b, t)
}

// firstScans times what a rebuild leaves to the first command that needs the history. Later sections thus find it done.
func firstScans(b *bench, t *table) error {
	for _, n := range b.sizes {
		p, err := b.board(n)
		if err != nil {
			return err
		}
		_, took, err := p.timed("taskboard", "scan")
		if err != nil {
			return err
		}
		t.add("then the first `scan`, which reads the history, "+grouped(n)+" tasks", t.time(timing{samples: []time.Duration{took}}), figure{}, target{})
	}
	return nil
}

func ready(b *bench, t *table) error {
	ours, err := b.board(b.size())
	if err != nil {
		return err
	}
	warrior, noWarrior := b.filled("task", b.taskwarriorImport())
	issues, noBeads := b.filledBeads()
	backlog, noBacklog := b.backlog()
	n := len(typical(b.size()).ready())
	times, err := b.race(
		contender{at: ours, argv: always("taskboard", "ready", "--json", "--limit", "0"), check: lists(n, n)},
		contender{at: warrior, absent: noWarrior, argv: always("task", "+READY", "export"), check: repeats(`"uuid":`, n)},
		contender{at: backlog, absent: noBacklog, argv: always("backlog", "task", "list", "--ready", "--json"), check: repeats(`"id":`, n)},
		contender{at: issues, absent: noBeads, argv: always("bd", "ready", "--json", "--limit", fmt.Sprint(b.size())), check: listsIssues(n)},
	)
	if err != nil {
		return err
	}
	const measure = "`ready --json --limit 0`"
	t.add(measure, t.time(times[0]), t.time(times[1]).of("`task +READY export`"), atMost(1.0/20))
	t.add(measure, t.time(times[0]), t.time(times[2]).of("`backlog task list --ready --json`"), target{})
	t.add(measure, t.time(times[0]), t.time(times[3]).of("`bd ready --json`"), target{})
	t.note("Each program that ran listed %s ready tasks of %s. Taskwarrior and beads also give their bodies.", grouped(n), grouped(b.size()))
	return nil
}

// named is a contender with its row's name.
type named struct {
	name string
	contender
}

func readings(p place, g graph) []named {
	shown, found := g[len(g)/2], 0
	for _, it := range g {
		found += strings.Count(it.body, searched)
	}
	return []named{
		{"`show`", contender{at: p, argv: always("taskboard", "show", shown.id, "--json"), check: prints(shown.body)}},
		{"`ready`, first page", contender{at: p, argv: always("taskboard", "ready", "--json"), check: firstPage(len(g.ready()))}},
		{"search, first page", contender{at: p, argv: always("taskboard", "list", searched, "--json"), check: firstPage(found)}},
		{"idle `scan`", contender{at: p, argv: always("taskboard", "scan", "--json"), check: prints(`"runs":[]`)}},
	}
}

func reads(b *bench, t *table) error {
	contenders := []contender{{at: b.home, argv: always("taskboard", "--version"), check: prints("taskboard")}}
	var kinds []named
	for _, n := range b.sizes {
		p, err := b.board(n)
		if err != nil {
			return err
		}
		kinds = readings(p, typical(n))
		for _, kind := range kinds {
			contenders = append(contenders, kind.contender)
		}
	}
	times, err := b.race(contenders...)
	if err != nil {
		return err
	}
	at := func(n, kind int) figure { return t.time(times[1+slices.Index(b.sizes, n)*len(kinds)+kind]) }
	for i, kind := range kinds {
		t.add(kind.name+", "+grouped(b.size())+" tasks", at(b.size(), i), t.time(times[0]).of("`--version`"), atMost(2))
	}
	for i, kind := range kinds {
		if len(b.sizes) > 1 {
			t.add(kind.name+", "+grouped(b.largest())+" tasks", at(b.largest(), i), at(b.smallest(), i).of(grouped(b.smallest())+" tasks"), atMost(1.5))
		}
	}
	t.note("All with `--json`. The search is for a word that 1%% of the bodies hold.")
	return nil
}
