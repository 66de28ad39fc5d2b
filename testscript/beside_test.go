package testscript

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

var besideRounds = flag.Int("person-rounds", 2, "how often the person in TestBesideAPerson goes through all their git commands")

// gitPerson works with git in a board's folder, and tries again whatever git refuses.
type gitPerson struct {
	world
	// accepted are the files of the commits that git accepted. Each holds its own name.
	accepted []string
}

// insist runs a command until it succeeds, and after each failure the way back, if there is one.
func (p *gitPerson) insist(command, wayBack string) {
	p.Helper()
	var last result
	if !eventually(func() bool {
		last = p.run("sh", "-c", command)
		if last.code != 0 && wayBack != "" {
			p.insist(wayBack, "")
		}
		return last.code == 0
	}) {
		p.Fatalf("%s: %s%s", command, last.stdout, last.stderr)
	}
}

func (p *gitPerson) commitFile(flags string) {
	p.Helper()
	name := fmt.Sprintf("mine/%d.txt", len(p.accepted))
	p.write(name, name)
	p.insist("git add "+name+" && git commit -q "+flags, "")
	p.accepted = append(p.accepted, name)
}

func (p *gitPerson) round() {
	const abortRebase = "test ! -d .git/rebase-merge || git rebase --abort"
	p.commitFile("-m person")
	p.write("scratch.txt", fmt.Sprint(len(p.accepted)))
	p.commitFile("-a -m person")
	// An amend is refused if the board has committed meanwhile.
	p.commitFile("--amend --no-edit || git commit -q -m person")

	p.write("scratch.txt", "put aside")
	p.insist("git stash -q", "")
	p.insist("git stash pop -q || git stash clear", "")
	p.insist("git reset -q --hard", "")
	p.insist("git rebase -q --autostash --force-rebase HEAD~2", abortRebase)

	// A checkout of another branch that stalls across a landing carries that along as a staged change, which the person discards.
	p.insist("git checkout -q -B side && git reset -q --hard", "")
	p.commitFile("-m person")
	p.insist("git rebase -q main", abortRebase)
	p.insist("git checkout -q main", "")
	p.insist("git merge -q --no-edit side", "git reset -q --hard")
	p.insist("git gc -q", "")
}

// workBeside takes one task through all that an agent does. Git's state must never fail a command.
func (w world) workBeside(agent, id string) {
	for _, args := range [][]string{
		{"create", "Draft", "--id", id}, {"update", id, "--title", "Final " + id}, {"comment", id, "-m", "remark"},
		{"claim", id}, {"done", id, "-m", "result"},
	} {
		if r := w.run(slices.Concat([]string{"taskboard", "--as", agent}, args)...); r.code != 0 {
			w.Errorf("%q: exit code %d\n%s", args, r.code, r.stderr)
		}
	}
}

// TestBesideAPerson has agents write while a person loops over git's commands. No command of an agent may fail, and every
// accepted commit and every change of the board must be on the branch in the end.
func TestBesideAPerson(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.write("scratch.txt", "")
	w.must("sh", "-c", "echo 'limits: {tasks_per_run: 1000}' >> .taskboard.yaml") // a long run would meet the brake
	w.commit("Start")

	var agents sync.WaitGroup
	var personDone atomic.Bool
	made := make([][]string, 16)
	for i := range made {
		agents.Go(func() {
			for n := 0; n == 0 || !personDone.Load() && !t.Failed() && n < 2**besideRounds; n++ {
				id := fmt.Sprintf("t%d-%d", i, n)
				w.workBeside(fmt.Sprint("agent", i), id)
				made[i] = append(made[i], id)
			}
		})
	}
	person := &gitPerson{world: w}
	func() {
		defer agents.Wait()
		defer personDone.Store(true)
		for range *besideRounds {
			person.round()
		}
	}()

	if stored := ask[api.Stored](w, "reconcile"); stored.Pending {
		t.Errorf("still pending: %s", stored.PendingReason)
	}
	w.expectSound()
	w.expectSameAfterRebuild()
	w.must("git", "clone", "-q", ".", "../copy")
	committed := w.in("../copy")
	for _, name := range person.accepted {
		if committed.read(name) != name {
			t.Errorf("the person's commit of %s is lost", name)
		}
	}
	ids, rows := slices.Concat(made...), w.allRows()
	for _, id := range ids {
		i := slices.IndexFunc(rows, func(row api.Row) bool { return string(row.ID) == id })
		if i < 0 {
			t.Errorf("%s is lost", id)
			continue
		}
		file := committed.read(rows[i].Path)
		if rows[i].Title != "Final "+id || rows[i].Status != task.Done || strings.Count(file, "remark\n") != 1 || strings.Count(file, "result\n") < 1 {
			t.Errorf("a change to %s is lost:\n%s", id, file)
		}
	}
	if len(rows) != len(ids) {
		t.Errorf("%d tasks were created, and there are %d", len(ids), len(rows))
	}
	if t.Failed() {
		t.Log(w.must("git", "reflog", "--all"))
	}
	t.Logf("%d board writes beside %d commits of the person", 5*len(ids), len(person.accepted))
}

// TestAResetThatRacesWithALanding writes to the board after git has read HEAD
// and before it moves the branch: from the hook that follows its writing the index.
func TestAResetThatRacesWithALanding(t *testing.T) {
	t.Parallel()
	const (
		writes = "taskboard create Newborn --id new; taskboard update old --title 'New title'"
		hook   = `printf '#!/bin/sh\n%s || exit 0; rm "$0"; %s' "$when" "$WRITES" > .git/hooks/post-index-change; chmod +x .git/hooks/*; `
	)
	for name, script := range map[string]string{
		"hard":     "when=true; " + hook + "git reset -q --hard",
		"mixed":    "when=true; " + hook + "git reset -q main",
		"one back": "when=true; " + hook + "git reset -q --hard HEAD~1",
		"stash":    "when='test -e .git/refs/stash'; " + hook + "echo more >> note.txt; git stash -q",
		// No hook runs just before a rebase shows, so it is hidden instead.
		"rebase": "git rebase -q -f -x false HEAD~1; mv .git/rebase-merge .git/hidden; " + writes + "; mv .git/hidden .git/rebase-merge; git rebase --abort",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newBoard(t)
			w.must("taskboard", "create", "Old title", "--id", "old")
			w.write("note.txt", "mine")
			w.commit("Note")
			w.with("WRITES="+writes).must("sh", "-c", script)
			if log := w.must("git", "log", "--format=%s"); strings.Contains(log, "Newborn") {
				t.Fatalf("git kept the landing, so this shows nothing:\n%s", log)
			}

			titles := func() string {
				return ask[api.Task](w, "show", "new").Title + ", " + ask[api.Task](w, "show", "old").Title
			}
			if got := titles(); got != "Newborn, New title" {
				t.Errorf("after the reset: %s", got)
			}
			w.must("taskboard", "scan")
			w.expectSameAfterRebuild()
			_, err := os.Stat(w.path("note.txt"))
			if got, left := titles(), w.uncommitted(); got != "Newborn, New title" || left != "" || (err == nil) == (name == "one back") {
				t.Errorf("in the end: %s; note: %v; uncommitted:\n%s", got, err, left)
			}
			w.expectSound()
		})
	}
}

func TestAResetTakesBackYourOwnChanges(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	for _, target := range []string{"HEAD~1", "HEAD^", "@~", "main~1", w.must("git", "rev-parse", "HEAD")} {
		w.must("taskboard", "create", "Mistake")
		w.must("git", "reset", "-q", "--hard", target)
		w.must("taskboard", "scan")
		if list := ask[api.List[api.Row]](w, "list"); list.Total != 0 {
			t.Fatalf("after a reset to %s: %+v", target, list.Tasks)
		}
	}
}
