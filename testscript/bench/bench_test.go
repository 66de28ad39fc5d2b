package main

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	// The binary is built outside the test cache's sight; this makes any change of the product void cached results.
	_ "taskboard/cmd/cli"
)

func TestQuickRunReportsEverySection(t *testing.T) {
	out, err := benchCommand(t, "-quick").Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Fatalf("%v\n%s%s", err, out, exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	tables := strings.Split(string(out), "\n### ")[1:]
	if len(tables) != len(sections()) {
		t.Fatalf("%d tables for %d sections:\n%s", len(tables), len(sections()), out)
	}
	for i, s := range sections() {
		_, rows, _ := strings.Cut(tables[i], "---|\n")
		cells := strings.Split(rows, " | ")
		if !strings.HasPrefix(tables[i], s.title) || len(cells) < 6 || !strings.ContainsAny(cells[1], "123456789") {
			t.Errorf("%s reports no figure:\n%s", s.name, tables[i])
		}
	}
}

func benchCommand(t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "go", append([]string{"run", "."}, args...)...)
}

func TestVerdicts(t *testing.T) {
	ms := func(n float64) figure { return amount(n, "ms") }
	for _, c := range []struct {
		ours, baseline figure
		goal           target
		want           string
	}{
		{ms(8), ms(10), atMost(0.8), "| m | 8 ms | 10 ms | 0.80× | at most 0.8× | met |"},
		{ms(8.1), ms(10), atMost(0.8), "| m | 8.10 ms | 10 ms | 0.81× | at most 0.8× | **missed** |"},
		{ms(50), ms(2000), atMost(0.05), "| m | 50 ms | 2,000 ms | 0.025× (1/40) | at most 0.05× | met |"},
		{ms(29), ms(10), atLeast(3), "| m | 29 ms | 10 ms | 2.90× | at least 3× | **missed** |"},
		{ms(250), figure{}, under(250, "ms"), "| m | 250 ms |  |  | under 250 ms | **missed** |"},
		{ms(1), figure{text: "skipped"}, atLeast(1), "| m | 1 ms | skipped |  | at least 1× | not measured |"},
	} {
		var got table
		got.add("m", c.ours, c.baseline, c.goal)
		if got.rows[0] != c.want+"\n" {
			t.Errorf("got  %swant %s", got.rows[0], c.want)
		}
	}
}

func TestRaceSkipsTheSlowAndRefusesTheIdle(t *testing.T) {
	b, here := &bench{scale: scale{samples: 3, budget: time.Hour}}, place{ctx: t.Context(), dir: t.TempDir()}
	limited := here
	limited.limit = time.Millisecond
	times, err := b.race(contender{at: here, argv: always("echo", "done"), check: prints("done")}, contender{at: limited, argv: always("sleep", "600")})
	if err != nil || len(times[0].samples) != 3 || !errors.Is(times[1].skipped, errSkipped) {
		t.Errorf("got %v, %v; want three samples and a skip", times, err)
	}
	if _, err := b.race(contender{at: here, argv: always("true"), check: prints("done")}); err == nil {
		t.Error("a command that did nothing was timed")
	}
}

func TestTypicalGraph(t *testing.T) {
	g := typical(1000)
	if ready := len(g.ready()); ready != 700 {
		t.Errorf("%d tasks have no blocker, want 700", ready)
	}
	if !bytes.Equal(streamOf(g).Bytes(), streamOf(typical(1000)).Bytes()) {
		t.Error("two generations differ")
	}
	for _, it := range g {
		if len(it.body) != 300 || len(it.blockers) > 2 {
			t.Fatalf("%s has a body of %d bytes and %d blockers", it.id, len(it.body), len(it.blockers))
		}
	}
}

func TestBadFlags(t *testing.T) {
	for _, line := range []string{"-only reads,nothing", "-sizes 1000,many", "-sizes 5", "reads"} {
		if _, err := parse(strings.Fields(line), io.Discard); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}
