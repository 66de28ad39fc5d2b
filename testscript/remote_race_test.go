package testscript

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

var (
	raceTasks = flag.Int("race.tasks", 16, "for how many tasks TestFourClonesRace races")
	raceSeed  = flag.Uint64("race.seed", 1, "its seed, which fixes each clone's moves but not how they interleave")
)

// cloneRace is four machines that work on one board through its git remote alone.
type cloneRace struct {
	top    world
	racers []*racer
	began  time.Time
	// jobs are the one-off tasks, and requests the approvals, each with a follow-up.
	jobs, requests []task.ID
	// order stamps what happens, across all machines.
	order atomic.Int64
}

// racer is one machine of the race. Only its own goroutine touches it until the race is over.
type racer struct {
	linkedClone
	race   *cloneRace
	random *rand.Rand
	skew   time.Duration
	// undecided are the requests that this machine's person has yet to answer.
	undecided  []task.ID
	approved   []task.ID
	rejections []rejection
	// calls are its successful claims and releases of the task "prize", and token is the one that it holds.
	calls         []leaseCall
	token         string
	kills, faults int
}

// rejection is one that was acknowledged.
type rejection struct {
	request task.ID
	// delivered is a stamp from after it reached the remote, or 0.
	delivered int64
}

// TestFourClonesRace has clones scan, sync, claim, approve and reject through git http-backend, while processes are killed
// and links fail. No occurrence may be dispatched twice, no follow-up may run unapproved or after its rejection has reached
// the arbiter, and the claims that succeeded must be linearizable. A dispatch that wins just before its scanner is killed
// or cut off is spent, so its task waits in the inbox with no agent started.
func TestFourClonesRace(t *testing.T) {
	t.Parallel()
	r := newCloneRace(t)
	var all sync.WaitGroup
	for _, m := range r.racers {
		all.Go(func() {
			for range max(12, *raceTasks/2) {
				m.move()
			}
		})
	}
	all.Wait()
	amidFaults := len(r.starts())
	r.comeToRest()

	r.expectOneDispatchEach()
	rejected, late := r.expectRejectionsToHold()
	r.expectOneBoard()
	var calls []leaseCall
	kills, faults := 0, 0
	for _, m := range r.racers {
		calls, kills, faults = append(calls, m.calls...), kills+m.kills, faults+m.faults
	}
	if !linearizable(calls) {
		t.Errorf("no order explains these claims and releases: %+v", calls)
	}
	if kills == 0 || faults == 0 || len(r.starts()) == 0 {
		t.Error("the race tried nothing")
	}
	t.Logf("%d kills and %d faults; %d agents started, %d of them amid the faults; %d rejections, %d too late; %d claims and releases",
		kills, faults, len(r.starts()), amidFaults, rejected, late, len(calls))
}

func newCloneRace(t *testing.T) *cloneRace {
	r := &cloneRace{top: newWorld(t), began: time.Now()}
	files := map[string]string{"prize.md": todoFile("prize", "")}
	for i := range *raceTasks {
		id := fmt.Sprintf("t%03d", i)
		if i%4 == 0 {
			r.requests = append(r.requests, task.ID(id))
			files[id+".md"] = todoFile(id, "type: approval\nthen: '@new:worker'\n")
		} else {
			r.jobs = append(r.jobs, task.ID(id))
			files[id+".md"] = todoFile(id, forWorker)
		}
	}
	hostBoard(r.top.clockAt(r.now()), "6s", files)
	clones := linkedClones(r.top.clockAt(r.now()), 4)
	// With no agent yet, this tick only asks the requests.
	clones[0].must("taskboard", "scan")
	clones[0].must("taskboard", "create", "Recurring", "--id", "tick", "--assignee", "@new:worker", "--cron", "*/20 * * * *", "--tz", "UTC")
	syncAll(clones...)
	for i, c := range clones {
		c.must("taskboard", "agent", "add", "worker", "--parallel", "2", "--", "sh", "-c",
			fmt.Sprintf("echo $TASKBOARD_TASK $TASKBOARD_RUN $RACE_STAMP >> '%s'", r.top.path("starts")))
		m := &racer{linkedClone: c, race: r, random: rand.New(rand.NewPCG(*raceSeed, uint64(i))), skew: time.Duration(i) * 20 * time.Minute}
		// Two people answer each request, at about the same time.
		for at, id := range r.requests {
			if at%4 == i || (at+1)%4 == i {
				m.undecided = append(m.undecided, id)
			}
		}
		r.racers = append(r.racers, m)
	}
	return r
}

func (r *cloneRace) now() time.Time {
	return time.Date(2030, 1, 7, 12, 1, 0, 0, time.UTC).Add(time.Since(r.began))
}

// next gives the world of the machine's next command. An agent that it starts notes the stamp.
func (m *racer) next() world {
	return m.clockAt(m.race.now().Add(m.skew)).with(fmt.Sprint("RACE_STAMP=", m.race.order.Add(1)))
}

func (m *racer) anyFault() linkFault {
	m.faults++
	faults := []linkFault{linkGone, linkGone, linkDiesAnswering, linkLosesAnswer, linkRefusesRef, linkSlow}
	return faults[m.random.IntN(len(faults))]
}

func (m *racer) move() {
	m.link.set(linkSound)
	if m.random.IntN(4) == 0 {
		m.link.set(m.anyFault())
	}
	switch dice := m.random.IntN(100); {
	case dice < 35:
		m.disturb(20, "scan", "--drain")
	case dice < 42:
		m.disturb(6, "sync")
	case dice < 60:
		m.sync()
	case dice < 82 && len(m.undecided) > 0:
		m.decide()
	default:
		m.contend()
	}
}

// try runs a command that may be refused, or find the remote gone.
func (m *racer) try(args ...string) result {
	r := m.next().run(append([]string{"taskboard"}, args...)...)
	if r.code != 0 && r.code != 1 && r.code != 3 {
		m.Errorf("%q: %+v", args, r)
	}
	return r
}

// disturb runs a command, and at one of its first requests to the remote breaks the link or, a
// moment later, kills it. Counting requests keeps those moments amid the work on any machine.
func (m *racer) disturb(within int64, args ...string) {
	var requests atomic.Int64
	at, delay := 1+m.random.Int64N(within), time.Duration(m.random.IntN(120))*time.Millisecond
	kills, fault := m.random.IntN(2) == 0, linkSound
	if !kills {
		fault = m.anyFault()
	}
	cmd := m.next().command(append([]string{"taskboard"}, args...)...)
	if err := cmd.Start(); err != nil {
		m.Error(err)
		return
	}
	m.link.onRequest(func(bool) {
		switch n := requests.Add(1); {
		case n == at && kills:
			time.AfterFunc(delay, func() { _ = cmd.Process.Signal(os.Kill) })
		case n == at:
			m.link.set(fault)
		case n == at+within/2:
			// No one scan may do all the work.
			m.link.set(linkGone)
		}
	})
	code := exitCode(cmd.Wait())
	m.link.onRequest(nil)
	if code == -1 {
		m.kills++
	} else if code != 0 && code != 1 {
		m.Errorf("%q: exit code %d", args, code)
	}
}

func (m *racer) sync() bool {
	r := m.try("sync")
	if r.code == 3 {
		m.Errorf("nobody edits a task, yet sync has a conflict: %s", r.stderr)
	}
	for i := range m.rejections {
		if r.code == 0 && r.stderr == "" && m.rejections[i].delivered == 0 {
			m.rejections[i].delivered = m.race.order.Add(1)
		}
	}
	return r.code == 0
}

func (m *racer) decide() {
	id := m.undecided[0]
	m.undecided = m.undecided[1:]
	if m.random.IntN(5) < 3 {
		if m.try("approve", string(id)).code == 0 {
			m.approved = append(m.approved, id)
		}
		return
	}
	r := m.try("reject", string(id), "-m", "No")
	if r.code != 0 {
		return
	}
	made := rejection{request: id}
	// One that is only kept, to be handed in later, comes with a warning.
	if r.stderr == "" {
		made.delivered = m.race.order.Add(1)
	}
	m.rejections = append(m.rejections, made)
}

// contend claims the prize, or releases it. A clone that is cut off or behind may be refused a free task, so only successes are noted.
func (m *racer) contend() {
	call := leaseCall{action: "claim", actor: "ann", ok: true, start: m.race.order.Add(1)}
	args := []string{"claim", "prize", "--as", "ann", "--json", "--lease", "24h"}
	if m.token != "" {
		call.action, call.token = "release", m.token
		args = []string{"release", "prize", "--as", "ann", "--json", "--token", m.token}
	}
	r := m.try(args...)
	call.end = m.race.order.Add(1)
	var shown api.Task
	if r.code != 0 {
		if m.token != "" {
			m.Errorf("the holder could not release: %+v", r)
		}
		return
	}
	if err := json.Unmarshal([]byte(r.stdout), &shown); err != nil {
		m.Error(err)
	}
	m.token = ""
	if shown.Claim != nil {
		call.token, m.token = shown.Claim.Token, shown.Claim.Token
	}
	m.calls = append(m.calls, call)
}

// comeToRest mends the links, and lets all tick and sync until a whole turn changes nothing and no work is left.
func (r *cloneRace) comeToRest() {
	tips := func() (all []string) {
		for _, m := range r.racers {
			all = append(all, m.must("git", "rev-parse", "HEAD"))
		}
		return slices.Compact(all)
	}
	var left []api.Row
	rested := eventually(func() bool {
		before, synced := tips(), true
		for _, m := range r.racers {
			m.link.set(linkSound)
			m.next().must("taskboard", "scan", "--drain")
			synced = m.sync() && synced
		}
		w := r.racers[0].next()
		left = slices.Concat(ask[api.List[api.Row]](w, "ready", "--limit", "0").Tasks, ask[api.List[api.Row]](w, "list", "--status", "in_progress").Tasks)
		left = slices.DeleteFunc(left, func(row api.Row) bool { return row.ID == "prize" })
		quiet := synced && len(before) == 1 && slices.Equal(before, tips())
		if quiet && len(left) > 0 {
			time.Sleep(3 * time.Second) // a dead claim has to be seen unchanged for a while
		}
		return quiet && len(left) == 0
	})
	if !rested {
		r.top.Fatalf("the clones never came to rest; left: %+v\n%s", left, r.racers[0].must("git", "log", "-p", "-6"))
	}
}

// agentStart is a line that an agent wrote.
type agentStart struct {
	task task.ID
	run  task.RunID
	// stamp is from before its scanner began.
	stamp int64
}

func (r *cloneRace) starts() (all []agentStart) {
	for line := range strings.Lines(r.top.read("starts")) {
		var s agentStart
		if _, err := fmt.Sscan(line, &s.task, &s.run, &s.stamp); err != nil {
			r.top.Fatalf("%q: %v", line, err)
		}
		all = append(all, s)
	}
	return all
}
