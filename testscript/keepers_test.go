package testscript

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"taskboard/gitsync/arbiter"
	"taskboard/store/task"
)

// keeperRig is one board's arbiter.
type keeperRig struct {
	*testing.T
	// open gives a clone's keeper, as a new process would have it.
	open func(clone string) arbiter.Keeper
}

// TestKeepers holds every keeper to the one contract.
func TestKeepers(t *testing.T) {
	t.Parallel()
	behaviours := map[string]func(keeperRig){
		"one-winner": keepsOneWinner, "batch": keepsABatch, "reports": keepsReports,
		"decisions": keepsDecisions, "leases": keepsLeases, "clones": keepsClones,
	}
	suite := func(t *testing.T, rig func(*testing.T) keeperRig) {
		for name, behaves := range behaviours {
			t.Run(name, func(t *testing.T) { behaves(rig(t)) })
		}
	}
	t.Run("git", func(t *testing.T) {
		suite(t, func(t *testing.T) keeperRig { return newRefRig(t).keeperRig })
	})
	t.Run("postgres", func(t *testing.T) {
		pg := startPostgres(t)
		t.Run("pooled", func(t *testing.T) {
			port := startPgBouncer(t, pg)
			suite(t, func(t *testing.T) keeperRig { return postgresRig(t, port) })
		})
		t.Run("direct", func(t *testing.T) {
			suite(t, func(t *testing.T) keeperRig { return postgresRig(t, pg.port) })
		})
		t.Run("format-1", func(t *testing.T) { readsRowsOfFormat1(postgresRig(t, pg.port), pg.port) })
	})
}

func keeperURL(port int) string {
	return fmt.Sprintf("postgres://keeper:%s@127.0.0.1:%d/postgres?sslmode=disable", arbiterPassword, port)
}

func postgresRig(t *testing.T, port int) keeperRig {
	board := t.Name()
	return keeperRig{t, func(string) arbiter.Keeper {
		k, err := arbiter.Open(keeperURL(port), board)
		noError(t, err)
		t.Cleanup(k.Close)
		return k
	}}
}

// startPgBouncer has all clients share two connections, taking turns by the transaction.
func startPgBouncer(t *testing.T, pg *postgres) (port int) {
	program := installed(t, "pgbouncer", "/usr/sbin/pgbouncer")
	port = freePort(t)
	noError(t, os.WriteFile(filepath.Join(pg.dir, "users"), fmt.Appendf(nil, "%q %q\n", "keeper", arbiterPassword), 0o644))
	noError(t, os.WriteFile(filepath.Join(pg.dir, "pooler.ini"), fmt.Appendf(nil, `[databases]
postgres = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = plain
auth_file = users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`, pg.port, port), 0o644))
	pooler := exec.Command(program, "pooler.ini")
	pooler.Dir, pooler.SysProcAttr = pg.dir, &syscall.SysProcAttr{Credential: pg.owner}
	noError(t, pooler.Start())
	t.Cleanup(func() { _, _ = pooler.Process.Kill(), pooler.Wait() })
	if !eventually(func() bool {
		conn, err := pgx.Connect(t.Context(), keeperURL(port))
		return err == nil && conn.Close(t.Context()) == nil
	}) {
		t.Fatal("PgBouncer did not start")
	}
	return port
}

func (r keeperRig) equal(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// propose wants each proposal to win (w), lose (l) or be behind (b).
func (r keeperRig) propose(k arbiter.Keeper, want string, proposals ...arbiter.Proposal) []arbiter.Answer {
	r.Helper()
	answers, err := k.Propose(r.Context(), proposals)
	noError(r, err)
	got := ""
	for _, a := range answers {
		got += map[[2]bool]string{{true, false}: "w", {false, false}: "l", {false, true}: "b"}[[2]bool{a.Won, a.Behind}]
	}
	r.equal("the answers", got, want)
	return answers
}

func (r keeperRig) entry(k arbiter.Keeper, id task.ID) arbiter.Entry {
	r.Helper()
	entries, err := k.Look(r.Context(), id)
	noError(r, err)
	return entries[id]
}

func (r keeperRig) holds(k arbiter.Keeper, p arbiter.Proposal) bool {
	r.Helper()
	held, err := k.Renew(r.Context(), p.Task, p.To.Run, time.Hour)
	noError(r, err)
	return held
}

func (r keeperRig) lapsed(k arbiter.Keeper) []arbiter.Lease {
	r.Helper()
	leases, err := k.Lapsed(r.Context(), time.Hour)
	noError(r, err)
	return leases
}

func claimBid(id task.ID, who string) arbiter.Proposal {
	return arbiter.Proposal{
		Task: id, From: task.Marks{Status: task.Todo}, To: task.Marks{Status: task.InProgress, Step: 1, Holder: who, Clone: who},
		Lease: time.Hour, By: arbiter.Winner{Actor: who, Action: task.ActionClaim, Clone: who, Machine: who + "'s laptop"},
	}
}

func runBid(id task.ID, who string, lease time.Duration) arbiter.Proposal {
	p := claimBid(id, who)
	p.To.Run, p.Lease = task.RunID(fmt.Sprintf("r-%x", rand.Text()[:6])), lease
	p.Run = &task.Run{ID: p.To.Run, Task: id, Agent: who, Clone: who, Outcome: task.Running, Started: time.Unix(1e9, 0).UTC()}
	return p
}

func reportOf(id task.ID, status task.Status, step int) arbiter.Proposal {
	return arbiter.Proposal{Kind: arbiter.Report, Task: id, To: task.Marks{Status: status, Step: step}}
}

// The bids are equal in every byte, which is the hard case for git.
func keepsOneWinner(r keeperRig) {
	const rounds = 3
	var wins [rounds]atomic.Int32
	var racers sync.WaitGroup
	for _, clone := range []string{"ann", "ann", "bob", "cy"} {
		k := r.open(clone)
		racers.Go(func() {
			for i := range rounds {
				answers, err := k.Propose(r.Context(), []arbiter.Proposal{claimBid(task.ID(fmt.Sprint("t", i)), "worker")})
				if err != nil {
					r.Error(err)
				} else if answers[0].Won {
					wins[i].Add(1)
				}
			}
		})
	}
	racers.Wait()
	for i := range rounds {
		r.equal("winners", wins[i].Load(), int32(1))
	}
}

func keepsABatch(r keeperRig) {
	ann, bob := r.open("ann"), r.open("bob")
	first := runBid("a", "ann", time.Hour)
	r.propose(ann, "w", first)
	answers := r.propose(bob, "lwl", claimBid("a", "bob"), claimBid("b", "bob"), claimBid("b", "cy"))
	r.equal("what the loser is told", answers[0], arbiter.Answer{Known: first.To, By: first.By})
	r.equal("the entry", r.entry(bob, "a"), arbiter.Entry{Marks: first.To, Run: first.Run, By: first.By})
	r.equal("the holder of b", r.entry(ann, "b").Marks.Holder, "bob")
	r.equal("an unknown task", r.entry(ann, "c"), arbiter.Entry{})
}

func keepsReports(r keeperRig) {
	ann, bob := r.open("ann"), r.open("bob")
	claim, again := claimBid("a", "ann"), claimBid("a", "bob")
	r.propose(ann, "w", claim)
	r.propose(bob, "l", again)
	back := arbiter.Proposal{Kind: arbiter.Withdrawal, Task: "a", From: claim.To, To: claim.From}
	r.propose(ann, "w", back)
	// What bob saw last says that he loses.
	r.propose(bob, "w", again)
	r.propose(ann, "l", back)
	edited := reportOf("b", task.InProgress, 1)
	edited.To.Run = "../x"
	r.propose(bob, "wll", reportOf("a", task.Done, 2), reportOf("a", task.Todo, 1), edited)
	r.equal("the entry", r.entry(ann, "a"), arbiter.Entry{Marks: task.Marks{Status: task.Done, Step: 2}, By: again.By})
}

func keepsDecisions(r keeperRig) {
	ann, bob := r.open("ann"), r.open("bob")
	decide := func(who string, action task.Action, from task.Marks, to task.Status) arbiter.Proposal {
		by := arbiter.Winner{Actor: who, Action: action, Clone: who, Machine: "desk", Version: "v-" + who}
		return arbiter.Proposal{Task: "a", From: from, To: from.Decided(to, task.Spec{}), By: by}
	}
	review := task.Marks{Status: task.InReview, Step: 2}
	approve := decide("ann", task.ActionApprove, review, task.Done)
	r.propose(ann, "w", approve)
	r.equal("who won", r.propose(bob, "l", decide("bob", task.ActionReject, review, task.Todo))[0].By, approve.By)

	// A follow-up is tied to its approval, and falls with it.
	stands := arbiter.Proposal{Task: "a", From: approve.To, To: approve.To, Tied: true}
	r.propose(ann, "ww", claimBid("first", "ann"), stands)
	r.equal("who won", r.entry(bob, "a").By, approve.By)
	r.propose(bob, "w", decide("bob", task.ActionCancel, approve.To, task.Canceled))
	answers := r.propose(ann, "llw", claimBid("second", "ann"), stands, claimBid("other", "ann"))
	r.equal("what beat the approval", answers[1].By.Action, task.ActionCancel)
	r.equal("the follow-up", r.entry(bob, "second"), arbiter.Entry{})
}

func keepsLeases(r keeperRig) {
	ann := r.open("ann")
	dead, live, ended := runBid("dead", "ann", time.Millisecond), runBid("live", "ann", time.Millisecond), runBid("ended", "ann", time.Millisecond)
	r.propose(ann, "wwww", dead, live, ended, reportOf("ended", task.Done, 2))
	r.equal("a live run holds", r.holds(ann, live), true)
	r.equal("an ended run holds", r.holds(ann, ended), false)
	r.equal("a stranger holds", r.holds(ann, runBid("live", "bob", 0)), false)
	var leases []arbiter.Lease
	// Each look is by a new keeper, as with a scan that cron starts.
	eventually(func() bool {
		leases = r.lapsed(r.open("bob"))
		return len(leases) > 0
	})
	r.equal("lapsed", leases, []arbiter.Lease{{Task: "dead", Entry: arbiter.Entry{Marks: dead.To, Run: dead.Run, By: dead.By}}})
	r.equal("lapsed again within the grace", len(r.lapsed(ann)), 0)
	r.propose(ann, "w", arbiter.Proposal{Kind: arbiter.Report, Task: "dead", To: dead.To})
	r.equal("a lapsed run holds", r.holds(ann, dead), false)
}

func keepsClones(r keeperRig) {
	meet := func(k arbiter.Keeper, me arbiter.Clone, want ...arbiter.Clone) {
		r.Helper()
		clones, err := k.Meet(r.Context(), me)
		noError(r, err)
		r.equal("the clones", clones, want)
		r.equal("the clones last met", k.Met(), want)
	}
	here, there := r.open("ann"), r.open("bob")
	ann, bob := arbiter.Clone{ID: "ann", Machine: "desk", Alone: true}, arbiter.Clone{ID: "bob", Machine: "laptop", Seen: []string{"ann"}}
	meet(here, ann, ann)
	meet(there, bob, ann, bob)
	ann.Alone, ann.Seen = false, []string{"bob"}
	meet(here, ann, ann, bob)
	noError(r, there.Forget(r.Context(), "ann"))
	meet(there, arbiter.Clone{}, bob)
	meet(here, ann, ann, bob)
}

func readsRowsOfFormat1(r keeperRig, port int) {
	k := r.open("ann")
	r.entry(k, "a") // makes the table
	conn, err := pgx.Connect(r.Context(), keeperURL(port))
	noError(r, err)
	defer func() { _ = conn.Close(r.Context()) }()
	_, err = conn.Exec(r.Context(), `INSERT INTO taskboard_claims_1 (board, task, marks, run, lease_until) VALUES
		($1, 'a', '{"status":"in_progress","step":1,"holder":"w","clone":"c","run":"r-1"}', '{"id":"r-1","task":"a","agent":"w"}', now() - interval '1s'),
		($1, 'b', '{"status":"done","step":2}', '{"id":"r-2","task":"b","agent":"w"}', NULL)`, r.Name())
	noError(r, err)
	r.propose(k, "ll", claimBid("a", "ann"), claimBid("b", "ann"))
	r.equal("the ended task", r.entry(k, "b"), arbiter.Entry{Marks: task.Marks{Status: task.Done, Step: 2}})
	r.equal("lapsed", r.lapsed(k), []arbiter.Lease{{Task: "a", Entry: arbiter.Entry{
		Marks: task.Marks{Status: task.InProgress, Step: 1, Holder: "w", Clone: "c", Run: "r-1"}, Run: &task.Run{ID: "r-1", Task: "a", Agent: "w"},
	}}})
}
