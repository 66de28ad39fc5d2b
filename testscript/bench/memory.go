package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// peakArg makes this program a launcher that measures one command's memory.
// A child's ru_maxrss starts at its parent's size, and the benchmark is large,
// so the command is started by a fresh, small process instead.
const peakArg = "__peak"

// printPeak prints the command's output, and then a line with its peak in bytes.
func printPeak(argv []string, stdout, stderr io.Writer) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	_, err := fmt.Fprintf(stdout, "\n%d\n", peak)
	return err
}

// peak gives the largest resident size of the command, or of a child that it waited for.
func (c contender) peak() (bytes int64, err error) {
	launcher, err := os.Executable()
	if err != nil {
		return 0, err
	}
	argv, check := c.argv(0), c.check
	if argv[0] == "taskboard" {
		argv = append([]string{filepath.Join(c.at.bin, argv[0])}, argv[1:]...)
	}
	c.argv = always(append([]string{launcher, peakArg}, argv...)...)
	c.check = func(round int, out string) (err error) {
		last := strings.LastIndexByte(out, '\n') + 1
		bytes, err = strconv.ParseInt(out[last:], 10, 64)
		if err != nil {
			return err
		}
		return check(round, out[:last])
	}
	_, err = c.sample(0)
	return bytes, err
}

func memory(b *bench, t *table) error {
	p, err := b.writable()
	if err != nil {
		return err
	}
	largest, err := b.board(b.largest())
	if err != nil {
		return err
	}
	floor, err := contender{at: p, argv: always("echo", "small"), check: prints("small")}.peak()
	if err != nil {
		return err
	}
	g := typical(b.size())
	n := len(g.ready())
	commands := append(readings(p, g),
		named{"`ready --json --limit 0`", contender{at: p, argv: always("taskboard", "ready", "--json", "--limit", "0"), check: lists(n, n)}},
		named{"`check`", checking(p, len(g))})
	commands = append(commands, changes(p, g)...)
	commands = append(commands, named{"indexing " + grouped(b.largest()) + " tasks", rebuilding(largest, b.largest())})
	for i, c := range commands {
		peak, err := c.peak()
		if err != nil {
			return err
		}
		if peak <= floor {
			return fmt.Errorf("%s took %d bytes and `echo` %d, so the figure is the launcher's", c.name, peak, floor)
		}
		goal := under(50, "MB")
		if i == len(commands)-1 {
			goal = under(300, "MB")
		}
		t.add(c.name, megabytes(peak), figure{}, goal)
	}
	t.note("Commands run on %s tasks. Each figure is the resident size of the command or of its largest child; `echo` measures %s this way.", grouped(len(g)), megabytes(floor).text)
	return nil
}
