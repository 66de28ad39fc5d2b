package testscript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// nightMachine is a clone with its `serve`, its person and its faults. One goroutine makes all its moves.
type nightMachine struct {
	linkedClone
	night  *night
	index  int
	random *rand.Rand
	deck   []func()
	moves  int
	// ahead catches up with the night's only when `serve` starts, so that all the machine's processes have one clock.
	ahead   time.Duration
	serve   *nightServe
	trigger api.Trigger

	// full says that the disk is, and outage for how many more moves the link has a fault.
	full   bool
	outage int
	// spans follow the time that each command takes on this machine, under its present load.
	spans map[string]time.Duration

	queue []*nightOrder
	// token is that of its claim of the prize.
	token string
	// person works on the board. typed are the tasks that they committed, and siteEdits what they left in the site's checkout.
	person    *shopPerson
	typed     []task.ID
	siteEdits string
}

// nightServe is one life of a machine's `serve`.
type nightServe struct {
	cmd    *exec.Cmd
	origin string
	ended  chan struct{}
}

// nightRunner runs a taskboard command.
type nightRunner func(args ...string) result

func newNightMachine(n *night, index int, clone linkedClone) *nightMachine {
	clone.world = clone.with(fmt.Sprint("MACHINE=machine", index), "XDG_STATE_HOME="+clone.path("../state"))
	m := &nightMachine{
		linkedClone: clone, night: n, index: index, random: rand.New(rand.NewPCG(*nightSeed, uint64(index+1))),
		spans: map[string]time.Duration{}, person: &shopPerson{world: clone.world, files: map[string]string{}},
	}
	m.equip()
	return m
}

// now gives the world of the machine's next command.
func (m *nightMachine) now() world { return m.clockAt(m.night.timeAt(m.ahead)) }

// live makes moves until the night is over, and leaves the machine sound, with nothing running.
func (m *nightMachine) live() {
	m.startServe()
	defer func() {
		m.mendLink()
		_ = m.serve.cmd.Process.Kill()
		<-m.serve.ended
	}()
	for !m.night.over() {
		m.reviveServe()
		m.outage--
		if m.outage == 0 {
			m.mendLink()
		}
		m.move()
	}
}

// move plays the next of a shuffled deck, so that no kind of move is long in coming.
func (m *nightMachine) move() {
	if len(m.deck) == 0 {
		m.deal()
	}
	next := m.deck[0]
	m.deck = m.deck[1:]
	next()
}

// deal leaves out the faults that have happened once the night has had its kills, so that the work which it still lacks gets through.
// Only the scanner is always killed, since that puts the machine's clock forward.
func (m *nightMachine) deal() {
	attend, comment := func() { m.attend(m.risk) }, func() { m.comment(m.risk) }
	m.deck = []func(){m.killServe, m.supply, m.supply, attend, attend, attend, comment, m.deliver, m.deliver, m.contend, m.editBoard, m.editCode}
	missing, early := m.night.missing(), m.night.kills() < *nightKills
	add := func(kind string, moves ...func()) {
		if early || slices.Contains(missing, kind) {
			m.deck = append(m.deck, moves...)
		} else {
			m.deck = append(m.deck, func() { m.awaitWork() })
		}
	}
	add("kills of a scanner with an agent at work", m.killServe)
	add("kills of an agent", m.killAgent, m.killAgent)
	add("kills of a sync", m.sync, m.sync)
	add("requests lost on the network", m.breakLink)
	add("commits by hand on the board", m.editBoard)
	if m.index == 0 {
		add("commits by hand in the code", m.editCode, m.editCode)
		add("writes refused on the full disk", m.fillDisk)
	}
	m.random.Shuffle(len(m.deck), func(i, j int) { m.deck[i], m.deck[j] = m.deck[j], m.deck[i] })
}

// try runs a command that may be refused, or meet a fault.
func (m *nightMachine) try(args ...string) result {
	return m.judge(args, m.now().run(append([]string{"taskboard"}, args...)...))
}

func (m *nightMachine) judge(args []string, r result) result {
	if r.code != 0 && r.code != 1 && r.code != 3 && r.code != -1 {
		m.Errorf("%q: %+v", args, r)
	}
	return r
}

// risk is try, but every third command is killed at a random moment, unless it has ended by then.
func (m *nightMachine) risk(args ...string) result {
	if m.random.IntN(3) > 0 {
		return m.try(args...)
	}
	return m.kill("a command", args...)
}

func (m *nightMachine) kill(victim string, args ...string) result {
	var stdout, stderr bytes.Buffer
	cmd := m.now().command(append([]string{"taskboard"}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	noError(m, cmd.Start())
	span, start := max(m.spans[args[0]], 40*time.Millisecond), time.Now()
	timer := time.AfterFunc(time.Duration(m.random.Float64()*float64(span)), func() { _ = cmd.Process.Kill() })
	code := exitCode(cmd.Wait())
	timer.Stop()
	m.spans[args[0]] = time.Since(start)
	if code == -1 {
		m.spans[args[0]] = span + span/2
		m.night.countKill(victim)
	}
	return m.judge(args, result{code, stdout.String(), stderr.String()})
}

// stored says whether a write that needs no network was acknowledged. Only a kill or the full disk may keep it from that.
func (m *nightMachine) stored(r result) bool {
	if r.code == 1 && m.full && namesFullDisk.MatchString(r.stderr) {
		m.night.count("writes refused on the full disk", 1)
	} else if r.code > 0 {
		m.Errorf("a write fails, with the disk full %t: %+v", m.full, r)
	}
	return r.code == 0
}

// look asks a question, which no fault may leave unanswered.
func (m *nightMachine) look(answer any, args ...string) bool {
	r := m.try(append(args, "--json")...)
	if r.code != 0 || json.Unmarshal([]byte(r.stdout), answer) != nil {
		m.Errorf("%q: %+v", args, r)
		return false
	}
	return true
}

func (m *nightMachine) sync() {
	if r := m.kill("a sync", "sync"); r.code == 3 {
		m.Errorf("no two people edit one thing, yet sync has a conflict: %s", r.stderr)
	}
}

// startServe tells every other scanner to die at a named step, which a kill from outside would seldom hit.
func (m *nightMachine) startServe() {
	m.ahead = m.night.pass(0)
	w := m.now()
	if m.random.IntN(2) == 0 {
		w = w.with("TASKBOARD_KILL_AT=" + m.night.steps[m.random.IntN(len(m.night.steps))])
	}
	log, err := os.OpenFile(m.night.top.path(m.logName()), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o666)
	noError(m, err)
	defer func() { _ = log.Close() }()
	s := &nightServe{cmd: w.command("taskboard", "--json", "serve", "--web", "0", "--sync", "--sync-every", "4s"), ended: make(chan struct{})}
	s.cmd.Stderr = log
	out, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	noError(m, err)
	var printed struct{ URL string }
	_ = json.NewDecoder(out).Decode(&printed) // it may die first
	s.origin, _, _ = strings.Cut(printed.URL, "/?token=")
	go func() {
		_ = s.cmd.Wait()
		close(s.ended)
	}()
	m.serve = s
}

func (m *nightMachine) logName() string { return fmt.Sprintf("machine%d.log", m.index) }

func (m *nightMachine) serveLog() string {
	log := m.night.top.read(m.logName())
	return log[max(0, len(log)-2000):]
}

func (s *nightServe) alive() bool {
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

// reviveServe starts `serve` again if it has died. Only a kill may end it, or a full disk as it starts.
func (m *nightMachine) reviveServe() {
	if m.serve.alive() {
		return
	}
	if m.serve.cmd.ProcessState.String() == "signal: killed" {
		m.night.countKill("a scanner")
	} else if !namesFullDisk.MatchString(m.serveLog()) {
		m.Errorf("serve ended with %v\n%s", m.serve.cmd.ProcessState, m.serveLog())
	}
	if m.index == 0 && !m.full && m.random.IntN(4) == 0 {
		m.obstructLandings()
	}
	m.startServe()
}

// obstructLandings has the person edit a file that agents change too. That is safe only while no landing is under way, or half done.
func (m *nightMachine) obstructLandings() {
	p := m.night.shop.person
	if !p.listDirty && p.run("find", ".git", "-name", "intent").stdout == "" {
		p.editList()
		m.night.count("edits in the way of landings", 1)
	}
}

// agentAtWork gives the agent that started last on this machine, if it is alive. Its environment proves that the pid is still its own.
func (m *nightMachine) agentAtWork() *os.Process {
	var pid int
	var run string
	if _, err := fmt.Sscan(m.night.top.read(fmt.Sprintf("machine%d.agent", m.index)), &pid, &run); err != nil {
		return nil
	}
	agent, err := os.FindProcess(pid)
	if err != nil {
		return nil
	}
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if !bytes.Contains(env, []byte("TASKBOARD_RUN="+run+"\x00")) {
		return nil
	}
	return agent
}

// awaitWork gives the scanner a while to start an agent: longer on a machine on which `sync` is slow.
func (m *nightMachine) awaitWork() *os.Process {
	for end := time.Now().Add(min(time.Second+m.spans["sync"], 5*time.Second)); time.Now().Before(end); {
		agent := m.agentAtWork()
		if agent != nil || !m.serve.alive() {
			return agent
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}

func (m *nightMachine) pauseUpTo(most time.Duration) {
	time.Sleep(time.Duration(m.random.Int64N(int64(most))))
}

func (m *nightMachine) killAgent() {
	if m.awaitWork() == nil {
		return
	}
	m.pauseUpTo(200 * time.Millisecond)
	agent := m.agentAtWork()
	if agent != nil && agent.Kill() == nil {
		m.night.countKill("an agent")
	}
}

// killServe strikes during a run or soon after, when its work is checked, landed and recorded; or else during a delivery.
func (m *nightMachine) killServe() {
	serve := m.serve
	if m.random.IntN(5) == 0 {
		time.AfterFunc(time.Duration(m.random.IntN(40))*time.Millisecond, func() { _ = serve.cmd.Process.Kill() })
		m.deliver()
	} else {
		m.awaitWork()
		if m.random.IntN(2) == 0 {
			m.pauseUpTo(time.Second)
		}
		if m.agentAtWork() != nil && serve.alive() {
			m.night.count("kills of a scanner with an agent at work", 1)
		}
		_ = serve.cmd.Process.Kill()
	}
	<-serve.ended
	m.reviveServe()
}

// breakLink cuts the machine off from the board's remote and the site's alike, or makes the way to them unreliable.
func (m *nightMachine) breakLink() {
	faults := []linkFault{linkGone, linkGone, linkGone, linkDiesAnswering, linkLosesAnswer, linkRefusesRef, linkSlow}
	fault := faults[m.random.IntN(len(faults))]
	m.mendLink()
	m.outage = 2 + m.random.IntN(4)
	m.link.set(fault)
	if fault == linkGone {
		m.link.onRequest(func(bool) { m.night.count("requests lost on the network", 1) })
	}
}

func (m *nightMachine) mendLink() {
	m.outage = 0
	m.link.onRequest(nil)
	m.link.set(linkSound)
}

// fillDisk leaves no room, amid a run if there is one, and then a few pages. People's own files wait until there is room again.
func (m *nightMachine) fillDisk() {
	m.awaitWork()
	m.full = true
	m.run("sh", "-c", "cat /dev/zero > ../filler")
	m.comment(m.try)
	m.must("truncate", "-s", fmt.Sprintf("-%dK", 4*m.random.IntN(30)), "../filler")
	moves := []func(){m.supply, m.deliver, m.sync, m.killServe, func() { m.attend(m.try) }, func() { m.pauseUpTo(time.Second) }}
	for range 2 {
		moves[m.random.IntN(len(moves))]()
	}
	m.must("rm", "../filler")
	m.full = false
}
