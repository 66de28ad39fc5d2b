package testscript

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const databasePage = 4096

func garbageBytes(n int) []byte { return bytes.Repeat([]byte{0xa5}, n) }

// databaseDamage gives the ways to damage a database, as functions of its bytes. Nil deletes the file.
func databaseDamage() map[string]func([]byte) []byte {
	const page = databasePage
	return map[string]func([]byte) []byte{
		"header": func(db []byte) []byte { return slices.Concat(garbageBytes(100), db[100:]) },
		"middle": func(db []byte) []byte {
			return slices.Concat(db[:2*page], garbageBytes(len(db)-3*page), db[len(db)-page:])
		},
		"truncated": func(db []byte) []byte { return db[:len(db)/3] },
		"emptied":   func([]byte) []byte { return []byte{} },
		"deleted":   func([]byte) []byte { return nil },
	}
}

// damageDatabase changes the file in place, and returns what it holds now.
func (w world) damageDatabase(damage func([]byte) []byte) []byte {
	const name = ".git/taskboard/board.db"
	damaged := damage([]byte(w.read(name)))
	if damaged == nil {
		w.must("rm", name)
	} else {
		w.write(name, string(damaged))
	}
	return damaged
}

// damageInUse lets damage change the file so that a running process meets that at its next reading of the pages.
func (w world) damageInUse(damage func(*sql.Tx, *os.File)) {
	path := w.path(".git/taskboard/board.db")
	// Closing the file would drop SQLite's locks, so it is closed last.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	noError(w, err)
	db, err := sql.Open("sqlite3", path+"?_txlock=immediate")
	noError(w, err)

	// A page in the log would hide the damage, so the write lock is taken while the log is empty.
	var tx *sql.Tx
	for {
		_, err = db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
		noError(w, err)
		tx, err = db.Begin()
		noError(w, err)
		log, err := os.Stat(path + "-wal")
		noError(w, err)
		if log.Size() == 0 {
			break
		}
		noError(w, tx.Rollback())
	}
	// A write makes running processes forget the pages that they have cached.
	_, err = tx.Exec("INSERT INTO meta VALUES ('damaged', '')")
	noError(w, err)
	damage(tx, file)
	noError(w, errors.Join(tx.Commit(), db.Close(), file.Close()))
}

// damageTable overwrites the first page of a table and of each of its indexes.
func (w world) damageTable(table string) {
	w.damageInUse(func(tx *sql.Tx, file *os.File) {
		var list string
		noError(w, tx.QueryRow("SELECT json_group_array(rootpage) FROM sqlite_schema WHERE tbl_name = ? AND rootpage > 0", table).Scan(&list))
		var pages []int64
		noError(w, json.Unmarshal([]byte(list), &pages))
		for _, page := range pages {
			_, err := file.WriteAt(garbageBytes(databasePage), (page-1)*databasePage)
			noError(w, err)
		}
	})
}

// usedBoard has a finished run, a claim, a comment and a blocked task.
func usedBoard(t *testing.T) world {
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "worker", "--", "sh", "-c", "echo $TASKBOARD_TASK >> ran; echo result")
	w.must("taskboard", "create", "Ran", "--id", "ran", "--assignee", "@worker")
	w.must("taskboard", "create", "Held", "--id", "held")
	w.must("taskboard", "create", "Waits", "--id", "waits", "--blocked-by", "held")
	w.must("taskboard", "claim", "held", "--as", "puller")
	w.must("taskboard", "scan")
	return w
}

func TestADamagedDatabaseIsRebuiltAndKept(t *testing.T) {
	t.Parallel()
	original := usedBoard(t)
	before := original.must("taskboard", "list", "--all", "--json")
	for name, damage := range databaseDamage() {
		for _, first := range [][]string{{"list"}, {"comment", "held", "-m", "still here"}, {"scan"}} {
			t.Run(name+"/"+first[0], func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.must("cp", "-Rp", original.path("..")+"/.", ".")
				w = w.in("tasks")
				damaged := w.damageDatabase(damage)

				r := w.run(append([]string{"taskboard"}, first...)...)
				if r.code != 0 {
					t.Fatalf("exit code %d\n%s", r.code, r.stderr)
				}
				if kept, _ := filepath.Glob(w.path(".git/taskboard/board.db.damaged-*[0-9]")); len(damaged) > 0 {
					if len(kept) != 1 || !strings.Contains(r.stderr, filepath.Base(kept[0])) {
						t.Fatalf("kept %q, and said\n%s", kept, r.stderr)
					}
					if data, _ := os.ReadFile(kept[0]); !bytes.Equal(data, damaged) {
						t.Error("the kept file is not the damaged one")
					}
				}
				w.must("taskboard", "scan")
				if after := w.must("taskboard", "list", "--all", "--json"); after != before {
					t.Errorf("the board was\n%s\nand is\n%s", before, after)
				}
				w.expectOneRun("ran")
				if n := w.countComments("held", "still here"); (n == 1) != (first[0] == "comment") {
					t.Errorf("%d comments", n)
				}
			})
		}
	}
}

// TestDamageToAnyPageLosesNoWrite includes the pages that only the commit reads, after the change is stored.
func TestDamageToAnyPageLosesNoWrite(t *testing.T) {
	t.Parallel()
	original := newBoard(t)
	original.must("taskboard", "create", "Old", "--id", "old")
	for at := databasePage; at < len(original.read(".git/taskboard/board.db")); at += databasePage {
		w := newWorld(t)
		w.must("cp", "-Rp", original.dir+"/.", ".")
		w.damageDatabase(func(db []byte) []byte {
			return slices.Concat(db[:at], garbageBytes(databasePage), db[at+databasePage:])
		})
		r := w.run("taskboard", "create", "New", "--id", "new", "--blocked-by", "old")
		if files, _ := filepath.Glob(w.path("new*.md")); r.code != 0 || len(files) != 1 || strings.Contains(r.stderr, "saved;") {
			t.Errorf("page %d: files %q after %+v", at/databasePage, files, r)
		}
	}
}

func TestCommandsAtOnceMeetTheSameDamage(t *testing.T) {
	t.Parallel()
	for name, damage := range databaseDamage() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := usedBoard(t)
			w.damageDatabase(damage)
			var commands [][]string
			for i := range 4 {
				commands = append(commands, []string{"taskboard", "show", "held"}, []string{"taskboard", "comment", "held", "-m", fmt.Sprint("remark ", i)})
			}
			var all sync.WaitGroup
			for _, command := range commands {
				all.Go(func() {
					if r := w.run(command...); r.code != 0 || strings.Contains(r.stderr, "saved;") || strings.Contains(r.stderr, "cannot be used") {
						t.Errorf("%q: %+v", command, r)
					}
				})
			}
			all.Wait()
			if kept, _ := filepath.Glob(w.path(".git/taskboard/board.db.damaged-*[0-9]")); len(kept) > 1 {
				t.Errorf("kept %q", kept)
			}
			for i := range 4 {
				if n := w.countComments("held", fmt.Sprint("remark ", i)); n != 1 {
					t.Errorf("remark %d is there %d times", i, n)
				}
			}
			w.expectSameAfterRebuild()
		})
	}
}

func TestPendingChangesCountAfterARepairWhileGitIsBusy(t *testing.T) {
	t.Parallel()
	w := usedBoard(t)
	w.must("taskboard", "create", "Stuck", "--id", "stuck")
	w.write(".git/MERGE_HEAD", w.must("git", "rev-parse", "HEAD"))
	w.must("taskboard", "create", "New", "--id", "new", "--blocked-by", "waits")
	w.must("taskboard", "update", "new", "--priority", "1")
	w.must("taskboard", "update", "waits", "--title", "Renamed", "--blocked-by", "stuck")
	w.must("taskboard", "update", "stuck", "--status", "blocked", "-m", "no key")
	w.must("taskboard", "done", "held", "--as", "puller", "-m", "finished")
	w.must("taskboard", "comment", "new", "-m", "remark")
	state := func() string {
		return fmt.Sprint(w.must("taskboard", "list", "--all", "--json"), w.must("taskboard", "why", "stuck"), w.show("new").Comments, w.show("held").Comments)
	}
	before := state()

	w.damageTable("tasks")
	if after := state(); after != before {
		t.Errorf("the board was\n%s\nand is\n%s", before, after)
	}
	if kept, _ := filepath.Glob(w.path(".git/taskboard/board.db.damaged-*[0-9]")); len(kept) != 1 || w.exists("new-new.md") {
		t.Fatalf("git was not busy during a repair; kept %q", kept)
	}
	w.must("rm", ".git/MERGE_HEAD")
	w.must("taskboard", "scan")
	if after := state(); after != before || !w.exists("new-new.md") {
		t.Errorf("the board was\n%s\nand is committed as\n%s", before, after)
	}
	w.expectSameAfterRebuild()
}

func TestServeOutlivesItsDatabase(t *testing.T) {
	t.Parallel()
	for name, damage := range databaseDamage() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := usedBoard(t)
			serve := w.command("taskboard", "serve")
			var log bytes.Buffer
			serve.Stderr = &log
			noError(t, serve.Start())
			defer func() {
				_ = serve.Process.Signal(syscall.SIGTERM)
				if err := serve.Wait(); err != nil || t.Failed() {
					t.Errorf("serve: %v\n%s", err, &log)
				}
			}()
			// Only git is watched, so that no other command does the repair for serve.
			awaitDone := func(id string) {
				if !eventually(func() bool { return w.must("git", "log", "--oneline", "--grep=^done "+id) != "" }) {
					t.Fatalf("%s never ran", id)
				}
			}
			w.must("taskboard", "create", "First", "--id", "first", "--assignee", "@worker")
			awaitDone("first")

			// Damage that showed only later could take the second task's pending result with it.
			w.damageInUse(func(_ *sql.Tx, file *os.File) {
				sound, err := io.ReadAll(file)
				noError(t, err)
				damaged := damage(sound)
				if damaged == nil {
					noError(t, os.Remove(file.Name()))
					return
				}
				_, err = file.WriteAt(damaged, 0)
				noError(t, errors.Join(err, file.Truncate(int64(len(damaged)))))
			})
			w.write("second.md", "---\nid: second\ntitle: Second\nstatus: todo\nassignee: \"@worker\"\n---\n")
			(&gitPerson{world: w}).insist("git add second.md && git -c core.hooksPath=/dev/null commit -q -m Second second.md", "")
			awaitDone("second")
			w.must("taskboard", "reconcile")
			w.must("taskboard", "create", "Third", "--id", "third", "--assignee", "@worker")
			awaitDone("third")
			for _, id := range []string{"ran", "first", "second", "third"} {
				w.expectOneRun(id)
			}
		})
	}
}

func TestANewerDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	w := usedBoard(t)
	const userVersion = 60 // its offset in SQLite's header
	newer := w.damageDatabase(func(db []byte) []byte {
		return slices.Concat(db[:userVersion], []byte{0, 0, 3, 231}, db[userVersion+4:])
	})
	for _, args := range [][]string{{"list"}, {"create", "More"}, {"scan"}, {"reconcile"}} {
		if r := w.run(append([]string{"taskboard"}, args...)...); r.code != 1 || !strings.Contains(r.stderr, "newer format 999") || !strings.Contains(r.stderr, "upgrade taskboard") {
			t.Errorf("%q: %+v", args, r)
		}
	}
	w.write("more.md", "---\ntitle: By hand\n---\n")
	w.commit("A person can still commit")
	w.must("taskboard", "check")
	if w.read(".git/taskboard/board.db") != string(newer) {
		t.Error("the database was changed")
	}
}

func TestAReadOnlyRepository(t *testing.T) {
	t.Parallel()
	w := usedBoard(t)
	var unprivileged []string
	if os.Geteuid() == 0 {
		// In a user namespace of its own, root obeys the permissions of its files.
		unprivileged = []string{"unshare", "--user"}
		if w.run("unshare", "--user", "true").code != 0 {
			lacking(w, "a user other than root, or `unshare --user`")
		}
	}
	try := func(args ...string) result {
		return w.run(slices.Concat(unprivileged, []string{filepath.Join(binDir, "taskboard")}, args)...)
	}
	before := w.must("taskboard", "list", "--all", "--json")
	w.must("chmod", "-R", "a-w", ".git")
	t.Cleanup(func() { w.must("chmod", "-R", "u+w", ".git") })

	if r := try("list", "--all", "--json"); r.code != 0 || strings.TrimSpace(r.stdout) != before {
		t.Errorf("list: %+v", r)
	}
	for _, args := range [][]string{{"show", "held"}, {"why", "waits"}, {"ready"}, {"inbox"}, {"log"}, {"runs"}, {"check"}} {
		if r := try(args...); r.code != 0 {
			t.Errorf("%q: %+v", args, r)
		}
	}
	for _, args := range [][]string{{"create", "More"}, {"done", "held", "--as", "puller"}, {"scan"}} {
		if r := try(args...); r.code != 1 || !strings.Contains(r.stderr, ".git/taskboard") || !strings.Contains(r.stderr, "permission denied") {
			t.Errorf("%q: %+v", args, r)
		}
	}

	// With only the sidecar writable, a change is stored and its commit waits.
	w.must("chmod", "-R", "u+w", ".git/taskboard")
	if r := try("done", "held", "--as", "puller"); r.code != 0 || !strings.Contains(r.stderr, "pending") || !strings.Contains(r.stderr, "permission denied") {
		t.Errorf("done: %+v", r)
	}
	w.must("chmod", "-R", "u+w", ".git")
	w.must("taskboard", "scan")
	w.expectSameAfterRebuild()
	if status := ask[api.Task](w, "show", "held").Status; status != task.Done {
		t.Errorf("the task is %s", status)
	}
	w.expectSound()
}

// mountDisk mounts a file system of that many MiB on the folder. Only commands that begin with enter see it.
func (w world) mountDisk(size int) (enter []string) {
	holder := w.command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c",
		fmt.Sprintf(`mount -t tmpfs -o size=%dm none "$PWD" && cd "$PWD" && echo mounted && exec cat`, size))
	stdin, _ := holder.StdinPipe()
	stdout, _ := holder.StdoutPipe()
	if holder.Start() == nil {
		w.Cleanup(func() { _, _ = stdin.Close(), holder.Wait() })
	}
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "mounted\n" {
		lacking(w, "Linux's `unshare` and `nsenter`, and leave to make a user namespace")
	}
	return []string{"nsenter", "--target", strconv.Itoa(holder.Process.Pid), "--user", "--mount", "--preserve-credentials"}
}

// smallDisk mounts a file system of 4 MiB that only the returned function's commands see, and runs them there.
func (w world) smallDisk() (inside func(script string) result) {
	enter := w.mountDisk(4)
	return func(script string) result {
		return w.run(slices.Concat(enter, []string{"sh", "-c", `cd "$0" && ` + script, w.dir})...)
	}
}

// namesFullDisk matches how the system, SQLite and git say so.
var namesFullDisk = regexp.MustCompile(`(?i)no space left|disk is full|out of diskspace`)

// TestAFullDisk leaves ever more room, so that the disk fills at one point of a write after another.
func TestAFullDisk(t *testing.T) {
	t.Parallel()
	out := newWorld(t)
	inside := newWorld(t).smallDisk()
	must := func(script string) string {
		r := inside(script)
		if r.code != 0 {
			t.Fatalf("%s: exit code %d\n%s", script, r.code, r.stderr)
		}
		return r.stdout
	}
	must("taskboard init tasks && taskboard create Old --id old && echo mine >> $(ls tasks/*.md)")

	want, refused := []task.ID{"old"}, 0
	for pages, committed := 0, false; !committed; pages += 3 {
		id := fmt.Sprint("new", pages)
		r := inside(fmt.Sprintf("cat /dev/zero > filler 2>/dev/null; truncate -s -%dK filler && taskboard create New --id %s", 4*pages, id))
		committed = r.code == 0 && !strings.Contains(r.stderr, "pending")
		if r.code > 1 || !committed && !namesFullDisk.MatchString(r.stderr) {
			t.Fatalf("with %d pages free: %+v", pages, r)
		}
		if r.code == 0 {
			want = append(want, task.ID(id))
		} else {
			refused++
		}
		if shown := must("taskboard show old; test ! -e tasks/.git/index.lock && rm filler"); !strings.Contains(shown, "Old") {
			t.Fatalf("with %d pages free, show says %q", pages, shown)
		}
		if r.code == 0 {
			must("taskboard scan")
		}
	}

	must("cp -Rp tasks " + out.dir)
	w := out.in("tasks")
	w.expectSound()
	w.expectSameAfterRebuild()
	var got []task.ID
	for _, row := range ask[api.List[api.Row]](w, "list", "--limit", "0").Tasks {
		got = append(got, row.ID)
	}
	slices.Sort(got)
	if refused == 0 || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%d writes were refused; acknowledged %v, and the board has %v", refused, want, got)
	}
	if edits := w.uncommitted(); !strings.HasSuffix(edits, "+mine") {
		t.Errorf("uncommitted:\n%s", edits)
	}
	t.Logf("%d writes were refused, %d acknowledged", refused, len(want)-1)
}
