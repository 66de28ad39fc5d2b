package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// bench is one run of the benchmark.
type bench struct {
	scale
	// scratch goes when the run ends. cache is inside it unless -keep names one.
	scratch, cache string
	// home is an empty folder, with the environment that every process gets.
	home place
	// boards are the generated boards that this run has indexed, by name.
	boards map[string]place
	clones []place
	// loaded holds how giving each other board its tasks went, once that was tried.
	loaded map[string]error
	// bd is nil until a section has asked for beads.
	bd *beads
}

func newBench(ctx context.Context, o options) (b *bench, err error) {
	b = &bench{scale: o.scale, boards: map[string]place{}, loaded: map[string]error{}}
	b.cache, err = filepath.Abs(cmp.Or(o.keep, os.TempDir()))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(b.cache, 0o777); err != nil {
		return nil, err
	}
	// Clones lie beside the boards, so that all are on one file system.
	b.scratch, err = os.MkdirTemp(b.cache, "taskboard-bench-")
	if err != nil {
		return nil, err
	}
	if o.keep == "" {
		b.cache = b.scratch
	}
	bin, home := filepath.Join(b.cache, "bin"), filepath.Join(b.scratch, "home")
	b.home = place{ctx: ctx, dir: home, bin: bin, env: []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + home, "TZ=UTC", "GIT_CONFIG_NOSYSTEM=1",
		// Beads must start no process that outlives a command, and report to nobody.
		"BEADS_AUTO_START_DAEMON=false", "BEADS_DOLT_AUTO_START=0", "BD_DISABLE_METRICS=1", "DOLT_DISABLE_EVENT_FLUSH=1",
	}}
	err = b.home.write(".gitconfig", "[user]\nname = bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n")
	if err == nil {
		build := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(bin, "taskboard"), "taskboard/cmd/taskboard")
		if out, failed := build.CombinedOutput(); failed != nil {
			err = fmt.Errorf("cannot build taskboard; run this inside its checkout: %w\n%s", failed, out)
		}
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.scratch))
	}
	return b, nil
}

// setting says how, on what and beside what the figures were taken.
func (b *bench) setting(args []string) string {
	version := func(argv ...string) string {
		out, err := b.home.run(argv...)
		if err != nil {
			return "not installed"
		}
		return strings.TrimPrefix(out, argv[0]+" version ")
	}
	system, _ := b.home.run("uname", "-srm")
	var kB float64
	_, _ = fmt.Sscan(procField("/proc/meminfo", "MemTotal"), &kB)
	hardware := fmt.Sprintf("%d cores", runtime.NumCPU())
	if kB > 0 {
		hardware += fmt.Sprintf(" of %s, %.0f GiB", cmp.Or(procField("/proc/cpuinfo", "model name"), runtime.GOARCH), kB/(1<<20))
	}
	// A folder of this machine is no part of the method.
	shown := []string{"go run ./testscript/bench"}
	for i := 0; i < len(args); i++ {
		if name, _, inline := strings.Cut(strings.TrimLeft(args[i], "-"), "="); name != "keep" {
			shown = append(shown, args[i])
		} else if !inline {
			i++
		}
	}
	return fmt.Sprintf("| Setting | |\n|---|---|\n| Command | `%s` |\n| Date | %s |\n| Hardware | %s |\n| System | %s |\n| Versions | %s, git %s, Taskwarrior %s, Backlog.md %s, beads %s |\n",
		strings.Join(shown, " "), time.Now().Format(time.DateOnly), hardware, system,
		runtime.Version(), version("git", "--version"), version("task", "--version"), version("backlog", "--version"), version("bd", "version"))
}

// procField gives the value of the first "name: value" line of a file under /proc, or "".
func procField(path, name string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
