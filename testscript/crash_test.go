package testscript

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

var (
	randomKills = flag.Int("kills", 27, "how many kills TestKillAtRandomMoments makes")
	killSeed    = flag.Uint64("kill-seed", 1, "the seed of their moments")
)

// namedSteps finds the name of every proc.Step in the product's source.
func namedSteps(t *testing.T) (steps []string) {
	call := regexp.MustCompile(`\bproc\.Step\((.*?)\)`)
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, err := os.ReadFile(path)
		for _, match := range call.FindAllSubmatch(source, -1) {
			step, err := strconv.Unquote(string(match[1]))
			if err != nil {
				return fmt.Errorf("%s: the name in %s must be a literal", path, match[0])
			}
			steps = append(steps, step)
		}
		return err
	})
	if err != nil || len(steps) == 0 {
		t.Fatalf("found %d steps: %v", len(steps), err)
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// TestKillAtEveryNamedStep sends SIGKILL at each proc.Step in the source, beside a person's staged and unstaged edits,
// and fails if there is one that it does not reach. The steps of the arbiter and of code work have tests of their own.
func TestKillAtEveryNamedStep(t *testing.T) {
	t.Parallel()
	victims := crashVictims(t)
	for _, step := range namedSteps(t) {
		family, _, _ := strings.Cut(step, ".")
		if family == "arbiter" {
			continue // the arbiter's own tests have the server that these need
		}
		if family == "code" {
			continue // TestACrowdInOneRepository has the repository that these need
		}
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			kills := 0
			for _, v := range victims {
				if !slices.Contains(v.steps, family) {
					continue
				}
				t.Run(v.name, func(t *testing.T) {
					c := v.stage(t)
					r := c.with("TASKBOARD_KILL_AT=" + step).run(v.argv...)
					if wasKilled(r) {
						kills++
					}
					c.recovers(r, kills%2 == 0)
				})
			}
			if kills == 0 {
				t.Error("no command reaches this step; add one to crashVictims")
			}
		})
	}
}

// TestKillAtRandomMoments counts only the kills that found their process alive.
func TestKillAtRandomMoments(t *testing.T) {
	t.Parallel()
	victims := crashVictims(t)
	for i, v := range victims {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*killSeed, uint64(i)))
			// span follows the time that the command takes on this machine, under its present load.
			span, kills := 50*time.Millisecond, 0
			for want := (*randomKills + i) / len(victims); kills < want && !t.Failed(); {
				delay, locked := time.Duration(random.Float64()*float64(span)), random.IntN(2) == 0
				t.Run(delay.String(), func(t *testing.T) {
					c := v.stage(t)
					r, took := c.killAfter(delay)
					if wasKilled(r) {
						kills, span = kills+1, span+span/8
					} else {
						span = min(span, took)
					}
					c.recovers(r, locked)
					if wasKilled(r) && !t.Failed() {
						t.Logf("recovered from kill %d of %d", kills, want)
					}
				})
			}
		})
	}
}

func TestAKilledScannerLeavesNoAgentBehind(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "stubborn", "--", "sh", "-c", `trap "" TERM; exec 9>alive; sleep 600 & echo started >> ran; wait`)
	w.must("taskboard", "create", "Endless", "--id", "endless", "--assignee", "@stubborn")
	agentsGone := w.watchAgents()
	scanner := w.command("taskboard", "serve")
	noError(t, scanner.Start())
	running := eventually(func() bool { return w.read("../ran") != "" }) && !agentsGone()
	_, _ = scanner.Process.Kill(), scanner.Wait()
	if !running || !eventually(agentsGone) {
		t.Fatalf("the agent ran: %t; it has ended: %t", running, agentsGone())
	}

	w.awaitNoRun()
	w.must("taskboard", "scan")
	if runs := ask[api.Runs](w, "runs").Runs; len(runs) != 1 || runs[0].Outcome != task.Interrupted || w.read("../ran") != "started\n" {
		t.Errorf("runs: %+v", runs)
	}
	if inbox := ask[api.List[api.Entry]](w, "inbox"); inbox.Total != 1 {
		t.Errorf("inbox: %+v", inbox)
	}
	w.expectSound()
}

// wasKilled also recognises git's report of a killed hook.
func wasKilled(r result) bool {
	return r.code == -1 || strings.Contains(r.stderr, "died of signal 9")
}

// crashSite is one copy of a victim's workspace.
type crashSite struct {
	world
	victim     *crashVictim
	agentsGone func() bool
}

// stage copies the victim's workspace, which is prepared once.
func (v *crashVictim) stage(t *testing.T) crashSite {
	v.once.Do(func() {
		v.template.TB = t
		v.prepareTemplate()
	})
	w := newWorld(t)
	w.must("cp", "-Rp", v.template.dir+"/.", ".")
	w = w.in("tasks").with(crashClock(1))
	return crashSite{w, v, w.watchAgents()}
}

// killAfter runs the victim, and kills it, or its hook, that long after its start.
func (c crashSite) killAfter(delay time.Duration) (_ result, took time.Duration) {
	cmd := c.command(c.victim.argv...)
	pipe, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	noError(c, err)
	target, stderr := cmd.Process, bufio.NewReader(pipe)
	if c.victim.hook != "" {
		var pid int
		if _, err := fmt.Fscanf(stderr, "hook %d\n", &pid); err != nil {
			c.Fatalf("the hook did not give its pid: %v", err)
		}
		target, _ = os.FindProcess(pid)
	}
	start := time.Now()
	var killer sync.WaitGroup
	ended := make(chan struct{})
	killer.Go(func() {
		select {
		case <-time.After(delay):
			_ = target.Kill()
		case <-ended:
		}
	})
	text, _ := io.ReadAll(stderr)
	code := exitCode(cmd.Wait())
	close(ended)
	killer.Wait()
	return result{code: code, stderr: string(text)}, time.Since(start)
}

// recovers holds the board to its promises after the victim ended with r.
// With locked, the first command after that meets someone else's git.
func (c crashSite) recovers(r result, locked bool) {
	v := c.victim
	c.world = c.with(crashClock(1 + v.daysLater))
	if r.code != 0 && !wasKilled(r) {
		c.Fatalf("exit code %d\n%s", r.code, r.stderr)
	}
	if !eventually(c.agentsGone) {
		c.Fatal("an agent outlives its scanner")
	}
	remarks := 1
	if locked {
		c.besideForeignLocks(func() { c.must("taskboard", "comment", "bystander", "-m", "after the kill") })
		remarks++
	}
	c.awaitNoRun()
	if n := v.count(c.world); n > 1 || n == 0 && r.code == 0 {
		c.Fatalf("after exit code %d the change is there %d times", r.code, n)
	} else if n == 0 || v.repeatable {
		// A killed sync's push lives on, and may still hold the remote's lock.
		c.await("the remote is unlocked", func() bool {
			locks, _ := filepath.Glob(c.path("../remote.git/refs/heads/*.lock"))
			return locks == nil
		})
		c.must(v.argv...)
	}
	if stored := ask[api.Stored](c.world, "comment", "bystander", "-m", "after the kill"); stored.Pending {
		c.Errorf("still pending: %s", stored.PendingReason)
	}
	if !eventually(c.agentsGone) {
		c.Fatal("an agent outlives its run")
	}

	c.expectSound()
	if edits := c.uncommitted(); edits != v.edits {
		c.Errorf("the person's uncommitted work was\n%s\nand is\n%s", v.edits, edits)
	}
	if subjects := strings.Split(c.must("git", "log", "--format=%s", "--invert-grep", "--grep=^Task: bystander"), "\n"); len(subjects) != len(slices.Compact(slices.Sorted(slices.Values(subjects)))) {
		c.Errorf("a commit was made twice: %q", subjects)
	}
	// All that follows is read from git alone.
	c.expectSameAfterRebuild()
	if n := v.count(c.world); n != 1 {
		c.Errorf("in the end the change is there %d times", n)
	}
	if before, after := c.countComments("bystander", "before the kill"), c.countComments("bystander", "after the kill"); before != 1 || after != remarks {
		c.Errorf("of 1 and %d acknowledged comments there are %d and %d", remarks, before, after)
	}
	if v.verify != nil {
		v.verify(c.world)
	}
}

// besideForeignLocks takes those of git's locks that are free, and expects do to leave them alone.
func (c crashSite) besideForeignLocks(do func()) {
	var taken []string
	for _, name := range []string{".git/index.lock", ".git/HEAD.lock", ".git/refs/heads/main.lock"} {
		if f, err := os.OpenFile(c.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			_ = f.Close()
			taken = append(taken, name)
		}
	}
	do()
	for _, name := range taken {
		if err := os.Remove(c.path(name)); err != nil {
			c.Errorf("someone else's lock is gone: %v", err)
		}
	}
}
