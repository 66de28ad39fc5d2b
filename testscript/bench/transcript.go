package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

func transcripts(b *bench, t *table) error {
	source, err := b.board(b.smallest())
	if err != nil {
		return err
	}
	p, err := b.equipped(source)
	if err != nil {
		return err
	}
	delays, err := followed(p, b.samples)
	if err != nil {
		return err
	}
	t.add("from an agent's line to `transcript -f`, the slowest", millis(slices.Max(delays)), figure{}, under(250, "ms"))

	size := megabytes(b.flood).text
	for i, flood := range [][2]string{{"short lines", "yes flood"}, {"one line", "cat /dev/zero"}} {
		id := fmt.Sprint("flood-", i)
		script := fmt.Sprintf("%s | head -c %d; echo the-very-$((1+1))nd-end", flood[1], b.flood)
		err := errors.Join(p.do("taskboard", "agent", "add", id, "--", "sh", "-c", script), p.do("taskboard", "create", "Flood", "--id", id, "--assignee", "@"+id))
		if err != nil {
			return err
		}
		peak, err := contender{at: p, argv: always("taskboard", "scan"), check: prints("succeeded")}.peak()
		if err != nil {
			return err
		}
		if _, err := (contender{at: p, argv: always("taskboard", "transcript", id), check: prints("the-very-2nd-end\n")}).sample(0); err != nil {
			return err
		}
		t.add("`scan`'s memory under "+size+" as "+flood[0], megabytes(peak), figure{}, under(100, "MB"))
	}
	largest, err := largestIn(p.path(".git/taskboard/logs"))
	t.add("the largest transcript on disk", megabytes(largest), figure{}, under(10, "MB"))
	t.note("The agent is given %d lines through a pipe and prints each; the time is from giving one to reading it from `transcript -f`, whose median is %s. "+
		"Each flood's transcript is checked for its last line.", len(delays), millis(median(delays)).text)
	return err
}

// followed times n lines on their way through an agent to `transcript -f`.
func followed(p place, n int) (delays []time.Duration, err error) {
	name := p.path(".git/lines")
	err = errors.Join(syscall.Mkfifo(name, 0o600),
		p.do("taskboard", "agent", "add", "echo", "--", "cat", name), p.do("taskboard", "create", "Echo", "--id", "echo", "--assignee", "@echo"))
	if err != nil {
		return nil, err
	}
	scan := p.command(p.ctx, "taskboard", "scan")
	if err := scan.Start(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scan.Wait()) }()
	// This returns once the agent has opened the other end. Closing it ends the run.
	pipe, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = pipe.Close() }()
	follow := p.command(p.ctx, "taskboard", "transcript", "echo", "-f")
	stdout, err := follow.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := follow.Start(); err != nil {
		return nil, err
	}
	shown := bufio.NewScanner(stdout)
	for round := range n + 1 {
		// Uneven pauses meet the follower at every point of its own rhythm.
		time.Sleep(time.Duration(round*7%50) * time.Millisecond)
		line, start := fmt.Sprint("ping-", round), time.Now()
		if _, err := fmt.Fprintln(pipe, line); err != nil {
			return nil, err
		}
		for !strings.HasSuffix(shown.Text(), line) {
			if !shown.Scan() {
				return nil, errors.Join(fmt.Errorf("`transcript -f` ended before %s", line), follow.Wait())
			}
		}
		delays = append(delays, time.Since(start))
	}
	// The first line has also waited for the follower to start.
	return delays[1:], errors.Join(pipe.Close(), follow.Wait())
}

func largestIn(dir string) (largest int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return 0, err
		}
		largest = max(largest, info.Size())
	}
	return largest, err
}
