package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// format1Commit is the last one whose program wrote boards of format 1.
const format1Commit = "cd1d939cd0d6d04b370454d5b98452725fd0154b"

// buildFormat1 builds that program from the project's history, with the settings that built today's.
func (b *bench) buildFormat1() (program string, err error) {
	if !b.buildsFormat1 {
		return "", fmt.Errorf("%w: a quick run does not build the format 1 program", errSkipped)
	}
	// Git and Go get the caller's environment, which has their settings and caches.
	checkout := place{ctx: b.home.ctx, env: os.Environ()}
	checkout.dir, err = checkout.run("go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return "", err
	}
	if err := checkout.do("git", "cat-file", "-e", format1Commit); err != nil {
		return "", fmt.Errorf("%w: this checkout does not have the commit %.7s", errSkipped, format1Commit)
	}
	source := checkout.in(filepath.Join(b.scratch, "format1"))
	if err := os.MkdirAll(source.dir, 0o777); err != nil {
		return "", err
	}
	if err := checkout.do("git", "archive", "-o", source.path("source.tar"), format1Commit); err != nil {
		return "", err
	}
	if err := source.do("tar", "-xf", "source.tar"); err != nil {
		return "", err
	}
	return source.path("taskboard"), source.do("go", "build", "-o", "taskboard", "./cmd/taskboard")
}

// start times what every command and hook pays before it does anything.
func start(b *bench, t *table) error {
	earlier, absent := b.buildFormat1()
	many := bench{scale: scale{samples: b.starts, budget: patience}}
	times, err := many.race(
		contender{at: b.home, argv: always("taskboard", "--version"), check: prints("taskboard")},
		contender{at: b.home, absent: absent, argv: always(earlier, "--version"), check: prints("taskboard")},
	)
	if err != nil {
		return err
	}
	t.add("`--version`", t.time(times[0]), t.time(times[1]).of("the format 1 program"), atMost(1))
	if absent != nil {
		return nil
	}
	const parts = 4
	var ratios []string
	for part := range parts {
		from, to := part*b.starts/parts, (part+1)*b.starts/parts
		ratios = append(ratios, fmt.Sprintf("%.3f", median(times[0].samples[from:to]).Seconds()/median(times[1].samples[from:to]).Seconds()))
	}
	t.note("The baseline is the commit %.7s, built in the same way. The ratios in the four quarters of the run were %s.", format1Commit, strings.Join(ratios, ", "))
	return nil
}
