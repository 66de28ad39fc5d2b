package testscript

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"taskboard/store/task"
)

var (
	nightKills = flag.Int("night.kills", 40, "how many kills TestOneLongNight makes at least")
	nightSeed  = flag.Uint64("night.seed", 1, "its seed, which fixes each machine's dice but not how the machines interleave")
	nightKeep  = flag.String("night.keep", "", "a folder, by its full path, that gets its boards, repositories, ledger and logs")
)

// nightKinds must each happen. The night goes on past its kills until they have.
var nightKinds = []string{
	"kills of a scanner", "kills of a scanner with an agent at work", "kills of a command", "kills of a sync", "kills of an agent",
	"requests lost on the network", "writes refused on the full disk",
	"landings", "pushed landings", "conflicts", "failed tests", "failed verifications",
	"rests", "second attempts", "budget stops",
	"follow-ups of a one-off plan", "follow-ups of a recurring plan", "deliveries", "repeated deliveries", "pulled claims",
	"commits by hand on the board", "commits by hand in the code", "pushes by a colleague",
}

// night is two machines that serve one board through its git remote. Both work on the code repository "site", whose
// target is on that host too. The first has a small disk, and the repository "shop", whose target is checked out.
type night struct {
	top      world
	machines []*nightMachine
	// shop.code is the first machine's checkout, and site.code a colleague's.
	shop, site *shop
	began      time.Time
	// steps are those at which a scanner may be told to die.
	steps []string

	mu       sync.Mutex
	reported time.Time
	// ahead is how far the clock has been put forward, so that rests end and schedules fall due.
	ahead   time.Duration
	tally   map[string]int
	batches int
	orders  []*nightOrder
	// comments says of each comment whether it was acknowledged.
	comments map[string]bool
	// deliveries has, for each, the tasks that its answers named.
	deliveries [][]task.ID
	// prizeHeld says that someone's claim of the task "prize" was acknowledged, and they have not begun to release it.
	prizeHeld bool
}

// currentTest lets all of a night's worlds report to the subtest that is running.
type currentTest struct{ testing.TB }

// TestOneLongNight has all kinds of work and of fault happen at once, lets the machines come to rest, and then checks
// each invariant. Work is ordered as it runs low, so it grows with the kills. It needs Linux's user namespaces.
func TestOneLongNight(t *testing.T) {
	dir := os.Getenv("TASKBOARD_TEST_NIGHT")
	if dir == "" {
		t.Parallel()
		restartBesideASmallDisk(t)
		return
	}
	current := &currentTest{t}
	top := newWorld(current)
	top.dir = dir
	n := newNight(top, stepsOf(t, "arbiter", "build", "code", "dispatch", "land", "sync", "writeback"))
	if *nightKeep != "" {
		defer top.run("cp", "-a", dir, *nightKeep)
	}
	check := func(name string, expect func()) {
		t.Run(name, func(sub *testing.T) {
			current.TB = sub
			defer func() { current.TB = t }()
			expect()
		})
	}

	n.onBoth((*nightMachine).live)
	t.Logf("the night took %v", time.Since(n.began).Round(time.Second))
	n.dawn()
	check("9 every stop is visible", n.expectStopsExplained)
	if !t.Failed() {
		n.morning()
	}
	t.Logf("at rest after %v", time.Since(n.began).Round(time.Second))

	e := n.gatherEvidence()
	check("1 one claim and one dispatch", e.expectOneDispatch)
	check("2 no start before the blockers", e.expectBlockersFirst)
	check("3 no run unasked", e.expectNoRunUnasked)
	check("4 nothing acknowledged is lost", e.expectNothingLost)
	check("5 a person's git is unharmed", e.expectPeoplesWorkKept)
	check("6 git alone rebuilds the board", e.expectGitSuffices)
	check("7 nothing from git is executed", e.expectNothingExecuted)
	check("8 done means checked", e.expectDoneChecked)
	check("every task is closed or explained", e.expectAllAccountedFor)

	counts := n.counts()
	t.Logf("%d kills, %d tasks, %d agents started", n.kills(), len(e.rows), len(e.starts))
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[kind], kind)
	}
	if missing := n.missing(); len(missing) > 0 {
		t.Errorf("the night had no %s", strings.Join(missing, ", no "))
	}
}

// restartBesideASmallDisk runs the test again, in a process that sees the first machine's disk.
func restartBesideASmallDisk(t *testing.T) {
	top := newWorld(t)
	top.must("mkdir", "machine0")
	enter := top.in("machine0").mountDisk(32 + *nightKills/4)
	self, err := os.Executable()
	noError(t, err)
	source, err := os.Getwd()
	noError(t, err)
	argv := slices.Concat(enter, []string{"sh", "-c", `cd "$0" && exec "$@"`, source, self, "-test.run=^TestOneLongNight$", "-test.v"})
	for _, name := range []string{"test.timeout", "night.kills", "night.seed", "night.keep"} {
		argv = append(argv, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	cmd := top.with("TASKBOARD_TEST_NIGHT="+top.dir, "TASKBOARD_TEST_BIN="+binDir).command(argv...)
	cmd.Stdout = t.Output()
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); err != nil {
		t.Error(err)
	}
}

func newNight(top world, steps []string) *night {
	n := &night{top: top.with("NIGHT=" + top.dir), steps: steps, began: time.Now(), tally: map[string]int{}, comments: map[string]bool{}}
	top = n.top.clockAt(n.timeAt(0))
	// Housekeeping in the background would outlive the test.
	top.must("git", "config", "--global", "maintenance.auto", "false")
	top.must("git", "config", "--global", "receive.autoGC", "false")
	n.writeScripts()
	hostBoard(top, "6s", nightFiles())
	n.openRepositories()
	for i, clone := range linkedClones(top, 2) {
		n.machines = append(n.machines, newNightMachine(n, i, clone))
	}
	n.planEvening()
	return n
}

func (n *night) timeAt(ahead time.Duration) time.Time {
	return time.Date(2030, 1, 7, 0, 25, 0, 0, time.UTC).Add(time.Since(n.began) + ahead)
}

// pass puts the clock forward, and says how far ahead it is then.
func (n *night) pass(d time.Duration) time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ahead += d
	return n.ahead
}

func (n *night) onBoth(do func(*nightMachine)) {
	var both sync.WaitGroup
	for _, m := range n.machines {
		both.Go(func() { do(m) })
	}
	both.Wait()
}

func (n *night) count(kind string, times int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tally[kind] += times
}

// countKill is for a kill that found its process alive. Each takes two minutes of the night.
func (n *night) countKill(victim string) {
	n.count("kills of "+victim, 1)
	n.pass(2 * time.Minute)
}

func (n *night) kills() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.tally["kills of a scanner"] + n.tally["kills of a command"] + n.tally["kills of a sync"] + n.tally["kills of an agent"]
}

// counts adds to the tally what the ledger and the code's history show.
func (n *night) counts() map[string]int {
	n.mu.Lock()
	counts := maps.Clone(n.tally)
	n.mu.Unlock()
	approvals := map[task.ID]task.ID{}
	for _, line := range n.ledger() {
		switch line.what {
		case "approve":
			approvals[task.FollowUp(line.task)] = line.task
		case "limited":
			counts["rests"]++
		case "tests-failed":
			counts["failed tests"]++
		case "unverified":
			counts["failed verifications"]++
		case "end":
			if kindOf(line.task) == "flaky" {
				counts["second attempts"]++
			} else if kindOf(approvals[line.task]) == "plan" {
				counts["follow-ups of a one-off plan"]++
			} else if approvals[line.task] != "" {
				counts["follow-ups of a recurring plan"]++
			}
		}
	}
	events := n.shop.read("../events") + n.site.read("../events")
	counts["conflicts"], counts["changes that broke only together"] = strings.Count(events, "conflict"), strings.Count(events, "together")
	landings := func(repo world) int {
		return len(strings.Fields(repo.must("git", "log", "--format=%h", "--author=^coder", "main")))
	}
	counts["landings"], counts["pushed landings"] = landings(n.shop.code), landings(n.top.in("site.git"))
	return counts
}

func (n *night) missing() []string {
	counts := n.counts()
	return slices.DeleteFunc(slices.Clone(nightKinds), func(kind string) bool { return counts[kind] > 0 })
}

// over also logs how far the night has come, now and then.
func (n *night) over() bool {
	kills := n.kills()
	n.mu.Lock()
	report := kills > 0 && time.Since(n.reported) > 30*time.Second
	if report {
		n.reported = time.Now()
	}
	n.mu.Unlock()
	if report {
		n.top.Logf("%v: %d kills; still to happen: %q", time.Since(n.began).Round(time.Second), kills, n.missing())
	}
	return n.top.Failed() || kills >= *nightKills+200 || kills >= *nightKills && len(n.missing()) == 0
}

// dawn ends what would go on for ever, and lets the machines do all that they can with nobody's help.
func (n *night) dawn() {
	n.onBoth(func(m *nightMachine) {
		for len(m.queue) > 0 && !m.Failed() {
			m.placeOrder(m.try)
		}
		if m.token != "" {
			m.contend()
		}
	})
	n.site.person.pushToColleagues()
	n.shop.person.commitList()
	m := n.machines[0]
	for _, id := range []string{"rounds", "tick", "gated", "prize"} {
		// A cancel loses to a state that this clone has yet to see.
		m.await(id+" is canceled", func() bool {
			if m.try("update", id, "--status", "canceled").code == 0 {
				return true
			}
			n.turn()
			return false
		})
	}
	n.comeToRest()
}

// morning has the people do what their inboxes ask, until those ask for nothing that can help.
func (n *night) morning() {
	for round := 0; round < 20; round++ {
		n.shop.person.commitList()
		acted := false
		for _, m := range n.machines {
			acted = m.attend(m.try) || acted
		}
		if !acted || !n.comeToRest() {
			return
		}
	}
}

// turn is an hour in which each machine does what is due, and syncs. It gives their tips.
func (n *night) turn() (tips [2]string) {
	ahead := n.pass(time.Hour)
	n.onBoth(func(m *nightMachine) {
		m.ahead = ahead
		m.now().must("taskboard", "scan", "--drain")
	})
	for _, i := range []int{0, 1, 0} {
		n.machines[i].now().must("taskboard", "sync")
		tips[i] = n.machines[i].must("git", "rev-parse", "HEAD")
	}
	return tips
}

// comeToRest takes turns until one changes nothing, and all open work is explained. It gives up when nothing has
// changed for twice as long as a dead claim has to be seen unchanged.
func (n *night) comeToRest() bool {
	var before [2]string
	for changed, idle, turns := time.Now(), 0, 0; turns < 200 && (idle < 5 || time.Since(changed) < time.Minute); turns++ {
		tips := n.turn()
		if tips != before || tips[0] != tips[1] {
			before, changed, idle = tips, time.Now(), 0
			continue
		}
		if len(n.unexplained()) == 0 {
			return true
		}
		idle++
		time.Sleep(2 * time.Second)
	}
	return false
}

// ledgerLine is one that an agent, a check or a person wrote. The ledger is off the small disk, and no part of any board.
type ledgerLine struct {
	what string
	task task.ID
	run  task.RunID
	// more is whatever else the line says.
	more string
}

func (n *night) ledger() (lines []ledgerLine) {
	for text := range strings.Lines(n.top.read("ledger")) {
		words := append(strings.SplitN(strings.TrimSpace(text), " ", 4), "", "", "")
		lines = append(lines, ledgerLine{words[0], task.ID(words[1]), task.RunID(words[2]), words[3]})
	}
	return lines
}

func (n *night) note(what string, id task.ID) {
	f, err := os.OpenFile(n.top.path("ledger"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = fmt.Fprintln(f, what, id)
		_ = f.Close()
	}
	if err != nil {
		n.top.Error(err)
	}
}

// kindOf gives the first word of an id, which tells agents and checks what the task is.
func kindOf(id task.ID) string {
	kind, _, _ := strings.Cut(string(id), "-")
	return kind
}
