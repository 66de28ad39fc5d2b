package testscript

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const forWorker = "assignee: '@new:worker'\n"

// hireWorker registers an agent that notes its task in top's file "starts", and then waits for as long as the file "hold" exists.
func hireWorker(top world, clones ...linkedClone) {
	script := fmt.Sprintf("echo $TASKBOARD_TASK >> '%s'; while [ -e '%s' ]; do sleep 0.1; done", top.path("starts"), top.path("hold"))
	for _, c := range clones {
		c.must("taskboard", "agent", "add", "worker", "--parallel", "4", "--", "sh", "-c", script)
	}
}

func (w world) expectStarts(want ...string) {
	w.Helper()
	if got := slices.Sorted(strings.FieldsSeq(w.read("starts"))); !slices.Equal(got, want) {
		w.Fatalf("agents started for %q, want %q", got, want)
	}
}

func (w world) inboxHas(kind task.Need) bool {
	return slices.ContainsFunc(ask[api.List[api.Entry]](w, "inbox").Tasks, func(e api.Entry) bool { return e.Kind == kind })
}

func TestPushesToTheRemoteAreFew(t *testing.T) {
	t.Parallel()
	top, files := newWorld(t), map[string]string{"p.md": todoFile("p", ""), "q.md": todoFile("q", "")}
	for _, id := range []string{"a", "b", "c", "d"} {
		files[id+".md"] = todoFile(id, forWorker)
	}
	hostBoard(top, "1h", files)
	clones := linkedClones(top, 2)
	here, there := clones[0], clones[1]
	expectPushes := func(c linkedClone, what string, want int) {
		t.Helper()
		if got := c.link.count().pushes; got != want {
			t.Errorf("%s took %d pushes, want %d", what, got, want)
		}
	}

	here.must("taskboard", "claim", "p")
	expectPushes(here, "a claim", 1)
	there.must("taskboard", "claim", "q")
	expectPushes(there, "a claim after another clone's", 1)
	here.must("taskboard", "done", "p")
	there.must("taskboard", "done", "q")

	hireWorker(top, here)
	top.write("hold", "")
	here.link.count()
	scan := here.background("taskboard", "scan", "--jobs", "4")
	top.await("four agents start", func() bool { return len(strings.Fields(top.read("starts"))) == 4 })
	expectPushes(here, "a tick of four tasks", 1)
	top.must("rm", "hold")
	noError(t, scan.Wait())

	syncAll(here, there)
	for _, c := range clones {
		c.must("taskboard", "scan")
	}
	syncAll(here, there)
	for _, c := range clones {
		c.link.count()
		for _, read := range [][]string{{"show", "a"}, {"list"}, {"ready"}} {
			c.must(append([]string{"taskboard"}, read...)...)
		}
		if got := c.link.count().requests; got != 0 {
			t.Errorf("reading took %d requests", got)
		}
		tomorrow := c.clockAt(time.Now().Add(24 * time.Hour))
		tomorrow.must("taskboard", "scan")
		tomorrow.must("taskboard", "sync")
		expectPushes(c, "an idle board", 0)
	}
}

func TestASlowRemoteHoldsUpOnlyTheClaim(t *testing.T) {
	t.Parallel()
	top := newWorld(t)
	hostBoard(top, "1h", map[string]string{"a.md": todoFile("a", ""), "b.md": todoFile("b", "")})
	clones := linkedClones(top, 2)
	slow, quick := clones[0], clones[1]
	arrived, release := make(chan struct{}), make(chan struct{})
	letThrough := sync.OnceFunc(func() { close(release) })
	defer letThrough()
	stall := sync.OnceFunc(func() { close(arrived); <-release })
	slow.link.onRequest(func(arbiterPush bool) {
		if arbiterPush {
			stall()
		}
	})
	ended := make(chan result, 1)
	go func() { ended <- slow.run("taskboard", "claim", "a", "--as", "ann") }()
	select {
	case <-arrived:
	case r := <-ended:
		t.Fatalf("the claim made no push: %+v", r)
	}

	slow.must("taskboard", "comment", "b", "-m", "No lock is held meanwhile")
	quick.must("taskboard", "claim", "a", "--as", "bob")
	letThrough()
	// On a busy machine it may have given up waiting.
	if r := <-ended; r.code != 3 && r.code != 1 {
		t.Errorf("the overtaken claim: %+v", r)
	}
	slow.exits(3, "bob", "taskboard", "claim", "a", "--as", "ann")
}

func TestACloneThatIsCutOffStartsNothing(t *testing.T) {
	t.Parallel()
	for _, fault := range []linkFault{linkGone, linkRefusesRef} {
		t.Run(string(fault), func(t *testing.T) {
			top := newWorld(t)
			hostBoard(top, "1h", map[string]string{"a.md": todoFile("a", forWorker), "p.md": todoFile("p", "")})
			c := linkedClones(top, 2)[0]
			hireWorker(top, c)
			c.link.set(fault)
			c.exits(1, "arbiter", "taskboard", "claim", "p")
			c.run("taskboard", "scan")
			top.expectStarts()
			if !c.inboxHas(task.NeedsSync) {
				t.Error("the inbox does not say why nothing starts")
			}

			c.link.set(linkSound)
			later := c.clockAt(time.Now().Add(2 * time.Minute))
			later.must("taskboard", "scan")
			top.expectStarts("a")
			if later.inboxHas(task.NeedsSync) {
				t.Error("the inbox still says that nothing starts")
			}
		})
	}
}

func TestALoneCloneGoesOnAndANewcomerWaitsForIt(t *testing.T) {
	t.Parallel()
	for _, fault := range []linkFault{linkGone, linkRefusesRef} {
		t.Run(string(fault), func(t *testing.T) {
			top := newWorld(t)
			hostBoard(top, "1h", map[string]string{"a.md": todoFile("a", forWorker), "p.md": todoFile("p", ""), "q.md": todoFile("q", "")})
			lone := linkedClones(top, 1)[0]
			hireWorker(top, lone)
			lone.link.set(fault)
			now := time.Now()
			lone.clockAt(now).must("taskboard", "claim", "p")
			lone.link.count()
			lone.clockAt(now.Add(10*time.Second)).must("taskboard", "scan")
			top.expectStarts("a")
			if got := lone.link.count().requests; got != 0 {
				t.Errorf("it tried the network again within a minute, with %d requests", got)
			}

			newcomer := joinBoard(top, "newcomer")
			hireWorker(top, newcomer)
			newcomer.must("taskboard", "sync")
			newcomer.run("taskboard", "scan")
			top.expectStarts("a")
			if !newcomer.inboxHas(task.NeedsSync) {
				t.Error("the newcomer's inbox does not say why nothing starts")
			}

			lone.link.set(linkSound)
			lone.clockAt(now.Add(2*time.Minute)).must("taskboard", "sync")
			newcomer.must("taskboard", "scan")
			top.expectStarts("a")
			newcomer.exits(3, "", "taskboard", "claim", "p")
			newcomer.must("taskboard", "sync")
			newcomer.must("taskboard", "claim", "q")
		})
	}
}

func TestARejectionThatTheRemoteRefusesIsKeptAndSaidToBe(t *testing.T) {
	t.Parallel()
	top := newWorld(t)
	hostBoard(top, "1h", nil)
	clones := linkedClones(top, 2)
	here, there := clones[0], clones[1]
	hireWorker(top, there)
	there.must("taskboard", "create", "Buy", "--id", "buy", "--type", "approval", "--then", "@new:worker")
	syncAll(there, here)

	here.link.set(linkRefusesRef)
	here.exits(0, "arbiter", "taskboard", "reject", "buy", "-m", "No", "--as", "pat")
	here.exits(0, "has not reached the arbiter", "taskboard", "sync")
	here.link.set(linkSound)
	here.must("taskboard", "sync")
	there.exits(3, "in another clone it is canceled", "taskboard", "approve", "buy")
	there.must("taskboard", "scan")
	top.expectStarts()
}

func TestLosingTheRemoteStopsNoRun(t *testing.T) {
	t.Parallel()
	top := newWorld(t)
	hostBoard(top, "6s", map[string]string{"a.md": todoFile("a", forWorker)})
	clones := linkedClones(top, 2)
	here, there := clones[0], clones[1]
	hireWorker(top, clones...)
	top.write("hold", "")
	scan := here.background("taskboard", "scan")
	top.await("the agent starts", func() bool { return top.read("starts") != "" })
	here.link.set(linkGone)
	there.await("the other clone takes the run for dead", func() bool {
		time.Sleep(3 * time.Second)
		there.must("taskboard", "scan")
		return there.inboxHas(task.NeedsRerun)
	})
	top.must("rm", "hold")
	_ = scan.Wait() // it may say that the remote is gone
	if run := ask[api.Runs](here.world, "runs").Runs[0]; run.Outcome != task.Succeeded {
		t.Errorf("the run did not end well: %+v", run)
	}

	here.link.set(linkSound)
	syncAll(clones...)
	for _, c := range clones {
		c.must("taskboard", "scan")
		if got := ask[api.Task](c.world, "show", "a").Status; got != task.Done {
			t.Errorf("in %s the task is %s", c.dir, got)
		}
	}
	top.expectStarts("a")
}

func TestAPushWhoseAnswerIsLost(t *testing.T) {
	t.Parallel()
	top := newWorld(t)
	hostBoard(top, "6s", map[string]string{"a.md": todoFile("a", forWorker), "p.md": todoFile("p", "")})
	clones := linkedClones(top, 2)
	here, there := clones[0], clones[1]

	// While the remote can be asked, the claimer finds out that it has won.
	here.link.set(linkLosesAnswer)
	here.must("taskboard", "claim", "p", "--as", "ann")
	there.exits(3, "ann", "taskboard", "claim", "p", "--as", "bob")

	// Otherwise nobody starts the task on that win, and it does not stay in limbo.
	hireWorker(top, clones...)
	here.link.set(linkDiesAnswering)
	here.run("taskboard", "scan")
	there.await("the other clone takes the run for dead", func() bool {
		there.must("taskboard", "scan")
		time.Sleep(3 * time.Second)
		return there.inboxHas(task.NeedsRerun)
	})
	here.link.set(linkSound)
	here.must("taskboard", "scan")
	top.expectStarts()
}

func TestClocksAnHourApart(t *testing.T) {
	t.Parallel()
	top, noon := newWorld(t), time.Date(2030, 1, 7, 12, 0, 30, 0, time.UTC)
	hostBoard(top.clockAt(noon.Add(-time.Minute)), "2m", map[string]string{"p.md": todoFile("p", ""), "q.md": todoFile("q", "")})
	clones := linkedClones(top.clockAt(noon.Add(-time.Minute)), 2)
	hireWorker(top, clones...)
	clones[0].must("taskboard", "create", "Hourly", "--id", "hourly", "--assignee", "@new:worker", "--cron", "0 * * * *", "--tz", "UTC")
	syncAll(clones...)
	behind, ahead := clones[0].clockAt(noon), clones[1].clockAt(noon.Add(time.Hour))

	// By the other's clock, one lease ended long ago and the other has not begun.
	behind.must("taskboard", "claim", "p", "--as", "ann", "--lease", "10m")
	ahead.must("taskboard", "claim", "q", "--as", "bob", "--lease", "10m")
	for range 2 {
		for _, w := range []world{ahead, behind} {
			w.must("taskboard", "scan")
			w.must("taskboard", "sync")
		}
		ahead.exits(3, "ann", "taskboard", "claim", "p", "--as", "bob")
		behind.exits(3, "bob", "taskboard", "claim", "q", "--as", "ann")
	}
	behind.must("taskboard", "done", "p", "--as", "ann")
	ahead.must("taskboard", "done", "q", "--as", "bob")

	// The clone that is ahead has run one o'clock's occurrence, which stays spent when the other gets there.
	clones[0].clockAt(noon.Add(time.Hour)).must("taskboard", "scan")
	top.expectStarts("hourly")
}

// gitDaemon serves top's remote.git with a `git daemon` for each connection, and gives its URL.
func gitDaemon(top world) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	noError(top, err)
	var serving sync.WaitGroup
	top.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	serving.Go(func() {
		for {
			connection, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer func() { _ = connection.Close() }()
				socket, err := connection.File()
				if err != nil {
					top.Error(err)
					return
				}
				defer func() { _ = socket.Close() }()
				daemon := top.command("git", "daemon", "--inetd", "--log-destination=none", "--export-all", "--enable=receive-pack", "--base-path="+top.dir)
				daemon.Stdin, daemon.Stdout = socket, socket
				_ = daemon.Run() // its client reports a failure
			})
		}
	})
	return "git://" + listener.Addr().String() + "/remote.git"
}

func TestClonesRaceThroughGitDaemon(t *testing.T) {
	t.Parallel()
	top, ids, files := newWorld(t), []string{"a", "b", "c", "d", "e", "f"}, map[string]string{}
	for _, id := range ids {
		files[id+".md"] = todoFile(id, forWorker)
	}
	hostBoard(top, "1h", files)
	clones, url := linkedClones(top, 2), gitDaemon(top)
	for _, c := range clones {
		c.must("git", "remote", "set-url", "origin", url)
	}
	hireWorker(top, clones...)
	var scans sync.WaitGroup
	for _, c := range clones {
		scans.Go(func() {
			if r := c.run("taskboard", "scan", "--drain"); r.code != 0 {
				t.Errorf("%+v", r)
			}
		})
	}
	scans.Wait()
	top.expectStarts(ids...)
	syncAll(clones...)
	for _, c := range clones {
		if open := ask[api.List[api.Row]](c.world, "list"); open.Total != 0 || c.link.count().requests != 0 {
			t.Errorf("it went by HTTP, or left these open: %v", open.Tasks)
		}
	}
}
