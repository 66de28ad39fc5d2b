package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// wakePatience is longer than the scanner's tick, so that a missed signal shows as a figure.
const wakePatience = 90 * time.Second

// served is a board with a running `serve`, whose agent writes its task's id into a pipe.
type served struct {
	place
	pipe  *os.File
	lines *bufio.Reader
	runs  int
}

func serve(b *bench, t *table) error {
	p, err := b.writable()
	if err != nil {
		return err
	}
	name := p.path(".git/started")
	err = errors.Join(syscall.Mkfifo(name, 0o600), p.do("taskboard", "agent", "add", "probe", "--", "sh", "-c", `echo "$TASKBOARD_TASK" >"$0"`, name))
	if err != nil {
		return err
	}
	// Being a writer too keeps the pipe from ending with each agent.
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = pipe.Close() }()
	defer context.AfterFunc(p.ctx, func() { _ = pipe.Close() })()

	var log bytes.Buffer
	cmd := p.command(p.ctx, "taskboard", "serve")
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return err
	}
	s := &served{place: p, pipe: pipe, lines: bufio.NewReader(pipe)}
	err = s.latencies(b, t)
	if err == nil {
		err = s.idle(b, t, cmd.Process.Pid)
	}
	if err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
		return fmt.Errorf("%w\nserve said: %.2000s", err, log.String())
	}
	return nil
}

func (s *served) latencies(b *bench, t *table) error {
	g := typical(b.size())
	free := g.ready()
	var fromStart, fromEnd [2]timing
	for round := range b.samples + 1 {
		committed, waiting, blocker := fmt.Sprint("committed-", round), fmt.Sprint("waiting-", round), g[free[round]].id
		err := errors.Join(
			s.do("taskboard", "create", "Wait", "--id", waiting, "--assignee", "@probe", "--blocked-by", blocker), s.rest(),
			s.write(committed+".md", "---\nid: "+committed+"\ntitle: Start\nstatus: todo\nassignee: \"@probe\"\n---\n"), s.do("git", "add", committed+".md"))
		if err != nil {
			return err
		}
		for i, cause := range []struct {
			id   string
			argv []string
		}{{committed, []string{"git", "commit", "-q", "-m", "Add a task"}}, {waiting, []string{"taskboard", "done", blocker}}} {
			total, command, err := s.wake(cause.id, cause.argv)
			if err != nil {
				return err
			}
			if round > 0 {
				fromStart[i].samples, fromEnd[i].samples = append(fromStart[i].samples, total), append(fromEnd[i].samples, total-command)
			}
		}
	}
	for i, cause := range []string{"`git commit` of a task", "`done` of its blocker"} {
		t.add("from the start of "+cause+" to the agent's", t.time(fromStart[i]), figure{}, under(250, "ms"))
		t.add("the same, from that command's return", t.time(fromEnd[i]), figure{}, under(250, "ms"))
	}
	t.note("%s tasks. A negative time means that the agent started before the command returned.", grouped(len(g)))
	return nil
}

// wake runs a command that makes a task due. It gives the time until the agent started, and until the command returned.
func (s *served) wake(id string, argv []string) (total, command time.Duration, err error) {
	ended := make(chan error)
	start := time.Now()
	go func() {
		_, took, err := s.timed(argv...)
		command = took
		ended <- err
	}()
	_ = s.pipe.SetReadDeadline(start.Add(wakePatience))
	line, err := s.lines.ReadString('\n')
	total = time.Since(start)
	err = errors.Join(<-ended, err)
	if err != nil || line != id+"\n" {
		return 0, 0, errors.Join(fmt.Errorf("the agent was to start for %s, and wrote %q", id, line), err)
	}
	s.runs++
	return total, command, s.rest()
}

// rest waits until every run so far is committed and git is free.
func (s *served) rest() error {
	for deadline := time.Now().Add(wakePatience); ; {
		time.Sleep(25 * time.Millisecond)
		err := s.wantCommitted("Outcome: succeeded", s.runs)
		if _, free := os.Stat(s.path(".git/index.lock")); err == nil && free == nil {
			err = errors.New("git's index stays locked")
		}
		if err == nil || time.Now().After(deadline) || s.ctx.Err() != nil {
			return err
		}
	}
}

// cpuTime gives what a process and the children that it waited for have used.
func cpuTime(pid int) (used time.Duration, err error) {
	const tick = 10 * time.Millisecond // Linux reports in these, whatever its own clock
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	for _, field := range afterName[11:15] {
		ticks, err := strconv.Atoi(field)
		if err != nil {
			return 0, err
		}
		used += time.Duration(ticks) * tick
	}
	return used, nil
}

func (s *served) idle(b *bench, t *table, pid int) error {
	if runtime.GOOS != "linux" {
		t.note("Idle memory and CPU were skipped: they are read from Linux's /proc.")
		return nil
	}
	if err := s.awaitRepack(); err != nil {
		return err
	}
	// The tick that follows the last run is work, not idling.
	time.Sleep(b.idle / 30)
	before, first := cpuTime(pid)
	start := time.Now()
	select {
	case <-time.After(b.idle):
	case <-s.ctx.Done():
	}
	after, second := cpuTime(pid)
	var kB int64
	_, err := fmt.Sscan(procField(fmt.Sprintf("/proc/%d/status", pid), "VmRSS"), &kB)
	if err := errors.Join(first, second, err); err != nil {
		return err
	}
	t.add("idle: resident memory", megabytes(kB*1024), figure{}, under(60, "MB"))
	t.add("idle: CPU", amount(100*(after-before).Seconds()/time.Since(start).Seconds(), "%"), figure{}, under(0.5, "%"))
	t.note("Idling is measured for %v after those runs, as a share of one core.", b.idle)
	return nil
}
