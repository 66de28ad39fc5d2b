package testscript

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync/arbiter"
	"taskboard/gitsync/git"
	"taskboard/store/task"
)

// refRig is a bare remote as the arbiter. Clones reach it through the scripts receive and upload, which log each call.
type refRig struct {
	keeperRig
	top world
}

func newRefRig(t *testing.T) refRig {
	r := refRig{keeperRig{T: t}, newWorld(t)}
	r.top.must("git", "init", "-q", "--bare", "-b", "main", "remote.git")
	r.script("receive", `exec git receive-pack "$@"`)
	r.script("upload", `exec git upload-pack "$@"`)
	r.open = func(clone string) arbiter.Keeper {
		if r.top.read(clone+"/.git/config") == "" {
			r.top.must("git", "init", "-q", "-b", "main", clone)
			r.configure(clone, "[remote \"origin\"]\nurl = ../remote.git\nreceivepack = sh ../receive\nuploadpack = sh ../upload\n")
		}
		repo, err := git.Open(r.top.path(clone))
		noError(r, err)
		t.Cleanup(func() { _ = repo.Close() })
		remote, err := repo.Remote(t.Context(), "", "main")
		noError(r, err)
		return arbiter.OpenGit(repo, remote)
	}
	return r
}

func (r refRig) script(name, body string) {
	r.top.write(name, fmt.Sprintf("#!/bin/sh\necho %s >> ../calls\n%s\n", name, body))
	noError(r, os.Chmod(r.top.path(name), 0o755))
}

func (r refRig) configure(clone, text string) {
	r.top.write(clone+"/.git/config", r.top.read(clone+"/.git/config")+text)
}

// calls gives those since it was last asked.
func (r refRig) calls() string {
	defer r.top.write("calls", "")
	return strings.Join(strings.Fields(r.top.read("calls")), " ")
}

func (r refRig) git(dir string, args ...string) string {
	return strings.TrimSpace(r.top.must(append([]string{"git", "-C", dir}, args...)...))
}

func (r refRig) commit(clone, message string) git.Hash {
	r.git(clone, "commit", "-q", "--allow-empty", "-m", message)
	return plumbing.NewHash(r.git(clone, "rev-parse", "HEAD"))
}

func (r refRig) fails(k arbiter.Keeper, want error, says string) {
	r.Helper()
	_, err := k.Propose(r.Context(), []arbiter.Proposal{claimBid("z", "ann")})
	for _, kind := range []error{arbiter.ErrUnreachable, arbiter.ErrRefused, arbiter.ErrUnreadable} {
		if errors.Is(err, kind) != errors.Is(want, kind) || !strings.Contains(fmt.Sprint(err), says) {
			r.Fatalf("got %v, want %v and %q", err, want, says)
		}
	}
}

func TestTheRefCostsOnePushAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	r := newRefRig(t)
	ann, me := r.open("ann"), arbiter.Clone{ID: "ann"}
	r.top.must("git", "init", "-q", "--bare", "second.git")
	r.script("ann/.git/hooks/pre-push", "exit 1")
	r.configure("ann", "mirror = true\nfetch = +refs/*:refs/copy/*\npushurl = ../second.git\npushurl = ../remote.git\n"+
		"[push]\ngpgSign = true\npushOption = ci.skip\nuseForceIfIncludes = true\ndefault = nothing\n")
	_, err := ann.Meet(t.Context(), me)
	noError(r, err)
	r.propose(r.open("ann"), "www", claimBid("a", "ann"), claimBid("b", "ann"), reportOf("c", task.Done, 1))
	r.equal("calls", r.calls(), "receive receive")

	_, err = ann.Meet(t.Context(), me)
	noError(r, err)
	r.lapsed(ann)
	r.propose(ann, "wl", reportOf("c", task.Done, 1), claimBid("a", "bob"))
	r.equal("calls of an idle board", r.calls(), "upload upload upload")

	r.propose(r.open("bob"), "w", claimBid("d", "bob"))
	r.calls()
	r.propose(ann, "w", claimBid("e", "ann"))
	r.equal("calls after another clone's push", r.calls(), "receive upload receive")

	r.equal("commits in the ref", r.git("remote.git", "rev-list", "--count", arbiter.Ref), "1")
	r.equal("refs elsewhere", r.git("ann", "for-each-ref")+r.git("second.git", "for-each-ref"), "")
	r.equal("objects in the clone", r.top.must("find", "ann/.git/objects", "ann/.git/taskboard/scratch", "-type", "f"), "")
	r.git("remote.git", "fsck", "--strict")
	r.git("remote.git", "gc", "-q", "--prune=now")
	r.top.write("ann/.git/taskboard/arbiter.json", "{")
	r.propose(ann, "lw", claimBid("d", "ann"), claimBid("f", "ann"))
}

func TestALostAnswerIsLookedUpInTheRef(t *testing.T) {
	t.Parallel()
	r := newRefRig(t)
	ann, bob := r.open("ann"), r.open("bob")
	// The hook ends the server once the ref has moved, and holds the clone up until another has pushed on top.
	r.top.write("remote.git/hooks/reference-transaction", "#!/bin/sh\n[ $1 = committed ] && rm ../cut || exit 0\nuntil [ -e ../go ]; do sleep 0.02; done\nkill -9 $PPID\n")
	noError(r, os.Chmod(r.top.path("remote.git/hooks/reference-transaction"), 0o755))
	r.top.write("cut", "x")
	answered := make(chan bool)
	go func() {
		answers, err := ann.Propose(t.Context(), []arbiter.Proposal{claimBid("a", "ann")})
		answered <- err == nil && answers[0].Won
	}()
	r.top.await("the push is taken", func() bool { return r.top.read("cut") == "" })
	r.propose(bob, "lw", claimBid("a", "bob"), claimBid("b", "bob"))
	r.top.write("go", "")
	r.equal("ann has won", <-answered, true)
	r.equal("pushes, two of them bob's", strings.Count(r.calls(), "receive"), 3)

	// A push that never arrived is sent again.
	r.script("receive", `[ -e ../dropped ] && exec git receive-pack "$@"; touch ../dropped; exit 1`)
	r.propose(ann, "w", claimBid("c", "ann"))
	r.equal("calls", r.calls(), "receive upload receive")
}

func TestARemoteThatRefusesIsToldFromOneThatIsAway(t *testing.T) {
	t.Parallel()
	r := newRefRig(t)
	ann := r.open("ann")
	r.script("remote.git/hooks/pre-receive", "exit 1")
	r.fails(ann, arbiter.ErrRefused, "pre-receive hook declined")
	noError(r, os.Remove(r.top.path("remote.git/hooks/pre-receive")))

	r.script("receive", "echo This key may only read >&2; exit 1")
	r.fails(ann, arbiter.ErrRefused, "may only read")
	r.script("upload", "echo No route >&2; exit 1")
	r.fails(ann, arbiter.ErrUnreachable, "No route")
}

func TestTheRefIsReadAsData(t *testing.T) {
	t.Parallel()
	r := newRefRig(t)
	ann := r.open("ann")
	r.open("writer")
	entry := func(id, marks string) string {
		return fmt.Sprintf(`{"format":1,"tasks":{%q:{"marks":{%s}}}}`, id, marks)
	}
	r.commit("writer", "No file")
	r.git("writer", "push", "-q", "origin", "HEAD:"+arbiter.Ref)
	r.fails(ann, arbiter.ErrUnreadable, "no such file")
	for text, says := range map[string]string{
		`{"format":2,"tasks":[]}`:                        "upgrade taskboard",
		`<html>`:                                         "--delete " + arbiter.Ref,
		`{"format":1,"floor":"--all"}`:                   "floor",
		`{"format":1,"clones":[{"id":"\u001b[2J"}]}`:     `the clone "\x1b[2J"`,
		entry("../a", `"status":"todo"`):                 "not valid",
		entry("a", `"status":"odd"`):                     "not valid",
		entry("a", `"status":"in_progress","run":"../"`): "not valid",
	} {
		r.top.write("writer/arbiter.json", text)
		r.git("writer", "add", ".")
		written := r.commit("writer", "Write")
		r.git("writer", "push", "-q", "origin", "HEAD:"+arbiter.Ref)
		r.fails(ann, arbiter.ErrUnreadable, says)
		r.equal("the ref", r.git("remote.git", "rev-parse", arbiter.Ref), written.String())
	}
	r.git("writer", "push", "-q", "origin", "--delete", arbiter.Ref)
	r.propose(ann, "w", claimBid("a", "ann"))

	// A ref that is removed comes back with what the next clone saw last.
	r.git("writer", "push", "-q", "origin", "--delete", arbiter.Ref)
	r.propose(ann, "l", claimBid("a", "bob"))
	r.propose(r.open("ann"), "w", claimBid("b", "ann"))
	r.propose(r.open("bob"), "l", claimBid("a", "bob"))
}

func TestEntriesLeaveTheRefOnlyAboveAFloor(t *testing.T) {
	t.Parallel()
	r := newRefRig(t)
	ann, bob := r.open("ann"), r.open("bob")
	old := r.commit("ann", "Plan")
	r.git("ann", "push", "-q", "origin", "main")
	r.git("bob", "pull", "-q", "origin", "main")
	running := claimBid("running", "bob")
	proposals := []arbiter.Proposal{running, reportOf("unpushed", task.Done, 2)}
	for i := range arbiter.Slack {
		proposals = append(proposals, reportOf(task.ID(fmt.Sprint("t", i)), task.Done, 2))
	}
	r.propose(ann, strings.Repeat("w", len(proposals)), proposals...)
	floor := r.commit("ann", "Finish")
	r.git("ann", "push", "-q", "origin", "main")
	r.calls()
	noError(r, ann.Prune(t.Context(), floor, func(id task.ID, _ task.Marks) bool { return id == "t0" }))
	r.equal("calls for one entry", r.calls(), "")
	pushed := func(id task.ID, _ task.Marks) bool { return id != "unpushed" }
	noError(r, ann.Prune(t.Context(), floor, pushed))
	r.equal("entries left", strings.Count(r.git("remote.git", "show", arbiter.Ref+":arbiter.json"), `"marks"`), 2)

	renewal, late := running, runBid("t1", "bob", time.Hour)
	renewal.From, late.Kind = running.To, arbiter.Report
	r.propose(bob, "bbw", claimBid("t0", "bob"), late, renewal)
	r.equal("a run that was ended and pruned holds", r.holds(bob, late), false)
	noError(r, bob.Prune(t.Context(), old, pushed))
	r.git("bob", "pull", "-q", "origin", "main")
	readBefore := claimBid("t0", "bob")
	readBefore.Base = old
	r.propose(bob, "bw", readBefore, claimBid("new", "bob"))

	// A rewritten branch would otherwise leave every clone behind for good.
	r.git("bob", "reset", "-q", "--hard", old.String())
	rewritten := r.commit("bob", "Finish in other words")
	r.git("bob", "push", "-q", "--force", "origin", "main")
	r.propose(bob, "b", claimBid("newer", "bob"))
	noError(r, bob.Prune(t.Context(), rewritten, pushed))
	r.propose(bob, "w", claimBid("newer", "bob"))
}
