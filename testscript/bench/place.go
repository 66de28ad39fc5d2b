package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// errSkipped is wrapped by the error of another board that is absent or too slow.
var errSkipped = errors.New("skipped")

// patience ends a run in which something hangs.
const patience = 10 * time.Minute

// place is a folder in which commands run.
type place struct {
	ctx      context.Context
	dir, bin string
	env      []string
	// limit, unless it is 0, is how long a command may take before it is skipped.
	limit time.Duration
}

func (p place) in(dir string) place {
	p.dir = dir
	return p
}

func (p place) path(name string) string { return filepath.Join(p.dir, name) }

func (p place) write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(p.path(name)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(p.path(name), []byte(text), 0o666)
}

func (p place) command(ctx context.Context, argv ...string) *exec.Cmd {
	program := argv[0]
	if program == "taskboard" {
		program = filepath.Join(p.bin, program)
	}
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, p.env
	// npm's launcher leaves the work to a child, which must end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// timed runs a command that has to succeed, from its start to the end of its output.
func (p place) timed(argv ...string) (stdout string, took time.Duration, err error) {
	limit := patience
	if p.limit > 0 {
		limit = p.limit
	}
	ctx, cancel := context.WithTimeout(p.ctx, limit)
	defer cancel()
	var out, diagnostics bytes.Buffer
	cmd := p.command(ctx, argv...)
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	start := time.Now()
	err = cmd.Run()
	took = time.Since(start)
	switch {
	case err != nil && p.limit > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("%w: `%s` was stopped after %v", errSkipped, strings.Join(argv, " "), limit)
	case err != nil:
		err = fmt.Errorf("%.200q: %w: %.1000s", argv, err, diagnostics.String())
	}
	return strings.TrimSpace(out.String()), took, err
}

func (p place) run(argv ...string) (string, error) {
	out, _, err := p.timed(argv...)
	return out, err
}

func (p place) do(argv ...string) error {
	_, err := p.run(argv...)
	return err
}

// committed counts the tasks named by the commits that hold this trailer line.
func (p place) committed(trailer string) (int, error) {
	out, err := p.run("git", "log", "--grep=^"+trailer+"$", "--format=%(trailers:key=Task,valueonly)")
	return len(strings.Fields(out)), err
}

func (p place) wantCommitted(trailer string, want int) error {
	got, err := p.committed(trailer)
	if err == nil && got != want {
		err = fmt.Errorf("%d changes are committed with %q, not %d", got, trailer, want)
	}
	return err
}

// contender is a command to be timed. Its functions are given the number of the round.
type contender struct {
	at   place
	argv func(round int) []string
	// before, if there is one, and check are not timed. check sees that the command did its job.
	before func(round int) error
	check  func(round int, stdout string) error
	// call, if there is one, is timed in place of the command.
	call func() (string, error)
	// absent is why there is nothing to time, if that is so.
	absent error
}

func always(argv ...string) func(int) []string { return func(int) []string { return argv } }

func prints(text string) func(int, string) error {
	return func(_ int, out string) error {
		if !strings.Contains(out, text) {
			return fmt.Errorf("%q is not in its output: %.300s", text, out)
		}
		return nil
	}
}

// timing is a contender's samples, or why it has none.
type timing struct {
	samples []time.Duration
	skipped error
}

func (c contender) timed(round int) (out string, took time.Duration, err error) {
	if c.call == nil {
		return c.at.timed(c.argv(round)...)
	}
	start := time.Now()
	out, err = c.call()
	return out, time.Since(start), err
}

func (c contender) sample(round int) (time.Duration, error) {
	if c.before != nil {
		if err := c.before(round); err != nil {
			return 0, err
		}
	}
	out, took, err := c.timed(round)
	if err != nil {
		return 0, err
	}
	if err := c.check(round, out); err != nil {
		return 0, fmt.Errorf("%q did not do its job: %w", c.argv(round), err)
	}
	return took, nil
}

// race times the contenders in turn, round after round, so that all meet the
// same noise. The first round only warms up, unless it uses up the budget.
func (b *bench) race(contenders ...contender) ([]timing, error) {
	timings := make([]timing, len(contenders))
	spent := make([]time.Duration, len(contenders))
	for round := range b.samples + 1 {
		for i, c := range contenders {
			t := &timings[i]
			if t.skipped != nil || round > 0 && spent[i] >= b.budget {
				continue
			}
			took, err := time.Duration(0), c.absent
			if err == nil {
				took, err = c.sample(round)
			}
			if errors.Is(err, errSkipped) {
				*t = timing{skipped: err}
				continue
			} else if err != nil {
				return nil, err
			}
			spent[i] += took
			if round > 0 || spent[i] >= b.budget {
				t.samples = append(t.samples, took)
			}
		}
	}
	return timings, nil
}

func median[T time.Duration | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
