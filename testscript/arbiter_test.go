package testscript

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const arbiterPassword = "s3cret-passw0rd"

// postgres is a real server on loopback.
type postgres struct {
	*testing.T
	bin, dir string
	port     int
	owner    *syscall.Credential
	server   *exec.Cmd
}

func startPostgres(t *testing.T) *postgres {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil && found == nil {
		found = []string{onPath}
	}
	if len(found) == 0 {
		lacking(t, "PostgreSQL (initdb)")
	}
	dir, err := os.MkdirTemp("/tmp", "taskboard-pg-")
	noError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	pg := &postgres{T: t, bin: filepath.Dir(found[len(found)-1]), dir: dir, port: freePort(t)}
	noError(pg, os.WriteFile(filepath.Join(dir, "password"), []byte(arbiterPassword), 0o644))
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		noError(pg, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		pg.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		noError(pg, os.Chown(dir, uid, gid))
	}
	if out, err := pg.command("initdb", "-D", "data", "-U", "keeper", "--pwfile=password", "-A", "password", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	t.Cleanup(pg.crash)
	pg.start()
	return pg
}

func (pg *postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(pg.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = pg.dir, &syscall.SysProcAttr{Credential: pg.owner}
	return cmd
}

func (pg *postgres) start() {
	port := strconv.Itoa(pg.port)
	pg.server = pg.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "")
	noError(pg, pg.server.Start())
	if !eventually(func() bool {
		return pg.command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "keeper").Run() == nil
	}) {
		pg.Fatal("PostgreSQL did not start")
	}
}

// crash stops the server without a checkpoint, so that it has to recover.
func (pg *postgres) crash() {
	_ = pg.server.Process.Signal(syscall.SIGQUIT)
	_ = pg.server.Wait()
}

func (pg *postgres) variable() string {
	return fmt.Sprintf("TASKBOARD_ARBITER=postgres://keeper:%s@127.0.0.1:%d/postgres?sslmode=disable", arbiterPassword, pg.port)
}

// arbitratedClones makes a board with an arbiter and these files, and n equipped clones of it.
func arbitratedClones(t *testing.T, pg *postgres, n int, lease string, files map[string]string) (top world, clones []world) {
	top = newWorld(t)
	top.must("taskboard", "init", "seed")
	seed := top.in("seed")
	seed.write(".taskboard.yaml", "format: 1\narbiter: "+strings.ToLower(filepath.Base(t.Name()))+"\nlimits:\n  run_lease: "+lease+"\n")
	for name, text := range files {
		seed.write(name, text)
	}
	seed.commit("Plan")
	top.must("git", "clone", "-q", "--bare", "seed", "remote.git")
	for i := range n {
		dir := fmt.Sprintf("machine%d/tasks", i)
		top.must("git", "clone", "-q", "remote.git", dir)
		top.must("taskboard", "init", dir)
		clones = append(clones, top.in(dir).with(pg.variable()))
	}
	return top, clones
}

func todoFile(id, more string) string {
	return fmt.Sprintf("---\nid: %s\ntitle: Task %[1]s\nstatus: todo\n%s---\n", id, more)
}

func TestArbiter(t *testing.T) {
	t.Parallel()
	pg := startPostgres(t)

	t.Run("one-claim-across-clones", func(t *testing.T) {
		_, clones := arbitratedClones(t, pg, 2, "6s", map[string]string{"a.md": todoFile("a", "priority: 5\n"), "b.md": todoFile("b", "")})
		here, there := clones[0], clones[1]
		here.with("TASKBOARD_ARBITER=").exits(1, "has no connection", "taskboard", "claim", "a")
		here.with(strings.Replace(pg.variable(), "keeper", "stranger", 1)).exits(1, "login was refused", "taskboard", "claim")
		here.with("TASKBOARD_ARBITER=postgres://keeper:"+arbiterPassword+"@127.0.0.1:port/").exits(2, "cannot be read", "taskboard", "claim")

		here.must("taskboard", "claim", "a", "--as", "ann")
		there.exits(3, "in another clone it is in_progress", "taskboard", "claim", "a", "--as", "bob")
		if got := ask[api.Task](there, "claim", "--as", "bob", "--lease", "1s"); got.ID != "b" {
			t.Fatalf("claimed %s", got.ID)
		}
		// A release frees the task everywhere, and any clone ends a lease that has run out, with no sync.
		here.must("taskboard", "release", "a", "--as", "ann")
		there.must("taskboard", "claim", "a", "--as", "bob")
		here.await("the lease on b runs out", func() bool { return here.run("taskboard", "claim", "b", "--as", "ann").code == 0 })
		there.exits(3, "in another clone", "taskboard", "renew", "b", "--as", "bob")
		if why := there.must("taskboard", "why", "b"); !strings.Contains(why, "in another clone it is in_progress") {
			t.Errorf("why b: %s", why)
		}
		there.exits(3, "kept as a comment", "taskboard", "done", "b", "--as", "bob", "-m", "Too late")
		// A lease is on the arbiter's clock, so it cannot be renewed without it.
		here.with("TASKBOARD_ARBITER=").exits(1, "has no connection", "taskboard", "renew", "b", "--as", "ann")
		here.must("taskboard", "renew", "b", "--as", "ann")
		here.must("taskboard", "update", "b", "--as", "ann", "--status", "blocked", "-m", "No key")
		there.exits(3, "in another clone it is blocked", "taskboard", "done", "b", "--as", "bob")
		// An ending needs no arbiter.
		there.with("TASKBOARD_ARBITER=").must("taskboard", "done", "a", "--as", "bob")
	})

	t.Run("a-dead-winner-is-on-record", func(t *testing.T) {
		top, clones := arbitratedClones(t, pg, 2, "6s", map[string]string{"a.md": todoFile("a", "assignee: '@worker'\n")})
		for _, c := range clones {
			c.must("taskboard", "agent", "add", "worker", "--", "touch", top.path("ran"))
		}
		clones[0].with("TASKBOARD_KILL_AT=arbiter.won").exits(-1, "", "taskboard", "scan")
		clones[1].await("the lease runs out", func() bool {
			clones[1].must("taskboard", "scan")
			return ask[api.Runs](clones[1], "runs").Total > 0
		})
		clones[0].must("taskboard", "scan")
		inbox := ask[api.List[api.Entry]](clones[1], "inbox")
		if _, err := os.Stat(top.path("ran")); err == nil || inbox.Total != 1 || inbox.Tasks[0].Kind != task.NeedsRerun {
			t.Errorf("the agent ran: %v; inbox: %+v", err == nil, inbox)
		}
	})

	t.Run("no-renewal-stops-the-agent", func(t *testing.T) {
		// The run is stopped after half a lease with no renewal, which must leave it time to start.
		_, clones := arbitratedClones(t, pg, 1, "20s", map[string]string{"a.md": todoFile("a", "assignee: '@worker'\n")})
		w := clones[0]
		w.must("taskboard", "agent", "add", "worker", "--", "sh", "-c", "env; echo > started; exec sleep 600")
		scan := w.background("taskboard", "scan")
		w.await("the agent starts", func() bool { return w.read("../started") != "" })
		pg.crash()
		noError(pg, scan.Wait())
		if run := ask[api.Runs](w, "runs").Runs[0]; run.Outcome != task.Interrupted || !strings.Contains(run.Detail, "could not be renewed") {
			t.Errorf("%+v", run)
		}
		if !slices.ContainsFunc(ask[api.List[api.Entry]](w, "inbox").Tasks, func(e api.Entry) bool { return e.Kind == task.NeedsSync }) {
			t.Error("the inbox does not say that the arbiter is down")
		}
		pg.start()
		// The agent printed its environment.
		if history := w.must("git", "log", "-p"); !strings.Contains(history, "TASKBOARD_RUN=") || strings.Contains(history, arbiterPassword) {
			t.Errorf("history:\n%s", history)
		}
	})

	t.Run("four-clones-drain", func(t *testing.T) { drainTogether(t, pg) })
}

// drainTogether has four clones drain 500 tasks and a recurring one. On the
// way one runner is killed and PostgreSQL crashes.
func drainTogether(t *testing.T, pg *postgres) {
	const n = 500
	files := map[string]string{"tick.md": todoFile("tick", "assignee: '@worker'\npriority: 5\nwhen: {kind: every, value: 2s, tz: UTC}\n")}
	for i := range n {
		id := fmt.Sprintf("t%03d", i)
		files[id+".md"] = todoFile(id, "assignee: '@worker'\n")
	}
	top, clones := arbitratedClones(t, pg, 4, "6s", files)
	// The first machine's agent hangs once it is told to, so that its runner is killed in mid-run.
	top.write("agent", "#!/bin/sh\necho $TASKBOARD_RUN >> "+top.path("starts")+"\nif [ -e hang ]; then echo > hanging; sleep 600; fi\n")
	starts := func() []string { return strings.Fields(top.read("starts")) }
	var runners []*exec.Cmd
	for _, c := range clones {
		c.must("taskboard", "agent", "add", "worker", "--", top.path("agent"))
		runners = append(runners, c.background("taskboard", "serve", "--sync", "--sync-every", "3s"))
	}

	top.await("a fifth has started", func() bool { return len(starts()) > n/5 })
	top.write("machine0/hang", "")
	top.await("the first agent hangs", func() bool { return top.read("machine0/hanging") != "" })
	noError(pg, runners[0].Process.Kill())
	top.await("half has started", func() bool { return len(starts()) > n/2 })
	pg.crash()
	pg.start()
	w := clones[1]
	top.await("another machine ends the dead runner's lease", func() bool {
		return slices.ContainsFunc(ask[api.Runs](w, "runs", "--limit", "0").Runs, func(r api.Run) bool { return strings.Contains(r.Detail, "ran out") })
	})
	// What the dead runner finished and never pushed waits for it: nobody else may do it again.
	top.await("the first machine syncs", func() bool { return clones[0].run("taskboard", "sync").code == 0 })
	top.await("every task has had its run", func() bool {
		oneOff := func(row api.Row) bool { return row.ID != "tick" }
		return !slices.ContainsFunc(ask[api.List[api.Row]](w, "ready").Tasks, oneOff) && ask[api.List[api.Row]](w, "list", "--status", "in_progress").Total == 0
	})
	for _, runner := range runners[1:] {
		noError(pg, runner.Process.Signal(syscall.SIGTERM))
		noError(pg, runner.Wait())
	}
	for range 2 {
		for _, c := range clones {
			c.must("taskboard", "sync")
			c.awaitRepack()
		}
	}

	receipts, occurrences, outcomes := map[string]task.Outcome{}, map[string]int{}, map[task.Outcome]int{}
	ticks := 0
	for _, run := range ask[api.Runs](w, "runs", "--limit", "0").Runs {
		if run.Outcome == task.Missed {
			continue
		}
		receipts[string(run.ID)] = run.Outcome
		outcomes[run.Outcome]++
		if run.Task == "tick" {
			ticks++
		}
		key := string(run.Task) + " " + run.Occurrence
		occurrences[key]++
		if occurrences[key] > 1 {
			t.Errorf("%s was dispatched twice", key)
		}
	}
	for _, run := range starts() {
		if receipts[run] != task.Succeeded && receipts[run] != task.Interrupted {
			t.Errorf("run %s started, and its receipt says %q", run, receipts[run])
		}
	}
	if len(occurrences)-ticks != n || ticks == 0 || outcomes[task.Interrupted] == 0 || outcomes[task.Succeeded] > len(starts()) {
		t.Errorf("%d one-offs and %d ticks have receipts, for %d starts: %v", len(occurrences)-ticks, ticks, len(starts()), outcomes)
	}
	t.Logf("%d ticks; %v", ticks, outcomes)
	if r := top.run("grep", "-rl", arbiterPassword, "."); r.code != 1 {
		t.Errorf("the password is in:\n%s", r.stdout)
	}
}
