package gitsync

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"taskboard/store"
	"taskboard/store/task"
)

// claimedFixture has the task a, whose claim is not committed yet.
func claimedFixture(t *testing.T) fixture {
	f := newFixture(t, "format: 2\n")
	f.commit("a.md", taskText("a", ""))
	f.check(f.claim("a"))
	return f
}

// damaged gives the board again, with the first page of a table overwritten.
func (f fixture) damaged(table string) fixture {
	f.check(f.Close()) // which moves the log into the file
	db := must(sql.Open("sqlite3", f.Home("board.db")))
	var page, size int
	f.check(db.QueryRow("SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?", table).Scan(&page, &size))
	f.check(db.Close())
	data := must(os.ReadFile(f.Home("board.db")))
	copy(data[(page-1)*size:], strings.Repeat("x", size))
	f.check(os.WriteFile(f.Home("board.db"), data, 0o666))
	return f.opened()
}

// recovering does work as a front end does.
func (f fixture) recovering(work func() error) error { return f.Recover(f.t.Context(), work(), work) }

func (f fixture) seesClaim() error {
	t, err := f.Read().Find("a")
	if err == nil && t.Marks.Status != task.InProgress {
		return fmt.Errorf("the claimed task reads as %q, %q", t.ID, t.Marks.Status)
	}
	return err
}

func (f fixture) keptFiles() []string {
	return must(filepath.Glob(f.Home("board.db.damaged-*[0-9]")))
}

func TestRecoverPassesOnAnyOtherError(t *testing.T) {
	f, other := claimedFixture(t), errors.New("no damage")
	if err := f.Recover(t.Context(), other, nil); !errors.Is(err, other) {
		t.Fatalf("it became %v", err)
	}
}

func TestManyMeetTheSameDamage(t *testing.T) {
	const crowd = 12
	for range 5 {
		f := claimedFixture(t).damaged("comments")
		clones := []fixture{f, f.opened(), f.opened()}
		var readers, writers sync.WaitGroup
		failures := make([]error, crowd+len(clones))
		var written atomic.Bool
		for i, f := range clones {
			readers.Go(func() {
				for failures[crowd+i] == nil && !written.Load() {
					failures[crowd+i] = f.recovering(f.seesClaim)
					runtime.Gosched()
				}
			})
		}
		for i := range crowd {
			f := clones[i%len(clones)]
			writers.Go(func() {
				failures[i] = errors.Join(f.recovering(func() error {
					return f.Write(t.Context(), func(tx *Tx) error {
						a, err := tx.Get("a")
						if err == nil {
							_, err = tx.Apply(a, task.Event{Action: task.ActionComment, Actor: task.Actor{Name: "bot"}, Text: fmt.Sprintf("remark %d.", i)})
						}
						return err
					})
				}), f.WriteBack(t.Context()))
			})
		}
		writers.Wait()
		written.Store(true)
		readers.Wait()

		f.check(errors.Join(failures...))
		if kept := f.keptFiles(); len(kept) != 1 {
			t.Fatalf("kept %q", kept)
		}
		file := f.git("show", "HEAD:a.md")
		for i := range crowd {
			if strings.Count(file, fmt.Sprintf("remark %d.", i)) != 1 || !strings.Contains(file, "status: in_progress") {
				t.Fatalf("the claim or remark %d is lost or doubled:\n%s", i, file)
			}
		}
	}
}

func TestARepairThatFailsLosesNoPendingChange(t *testing.T) {
	f := claimedFixture(t).damaged("tasks")
	f.git("branch", "-m", "away")
	if err := f.recovering(f.seesClaim); err == nil || !strings.Contains(err.Error(), "does not exist here") || f.keptFiles() != nil {
		t.Fatalf("without its branch the board gave %v, and kept %q", err, f.keptFiles())
	}
	f.git("branch", "-m", "main")
	f.check(f.recovering(f.seesClaim))
	f.wantCommitted("a.md", "status: in_progress")
}

func TestARepairWhileGitIsBusyLeavesTheChangePending(t *testing.T) {
	f := claimedFixture(t).damaged("tasks")
	merging := filepath.Join(f.dir, ".git", "MERGE_HEAD")
	f.check(os.WriteFile(merging, []byte(f.git("rev-parse", "HEAD")), 0o666))
	f.check(f.recovering(f.seesClaim))
	if owed := must(f.Read().Outbox()); len(owed) != 1 || owed[0].Actor.Name != "bot" || len(f.keptFiles()) != 1 {
		t.Fatalf("the outbox holds %+v, and %q was kept", owed, f.keptFiles())
	}
	f.check(os.Remove(merging))
	f.check(f.WriteBack(t.Context()))
	f.wantCommitted("a.md", "status: in_progress")
}

func TestADeletedDatabaseIsNotTakenForAnEmptyBoard(t *testing.T) {
	f := claimedFixture(t)
	f.check(f.WriteBack(t.Context()))
	earlier := must(f.Import(t.Context()))
	f.check(os.Remove(f.Home("board.db")))

	for name, reader := range map[string]store.Reader{"a new reader": f.Read(), "an earlier view": earlier.Reader} {
		if a, err := reader.Find("a"); err == nil {
			t.Errorf("%s found %q", name, a.ID)
		}
	}
	f.check(f.recovering(f.seesClaim))
	if kept := f.keptFiles(); kept != nil {
		t.Errorf("kept %q", kept)
	}
}

func TestARepairCarriesOverWhatOnlyAnOpenConnectionCanRead(t *testing.T) {
	f := claimedFixture(t)
	f.check(f.Close())
	f = f.opened()
	must(f.Read().Outbox())
	// Another process writes, since closing the file here would drop SQLite's locks.
	f.check(exec.Command("dd", "if=/dev/zero", "of="+f.Home("board.db"), "bs=100", "count=1", "conv=notrunc").Run())

	f.check(f.repair(t.Context()))
	if kept := f.keptFiles(); len(kept) != 1 {
		t.Fatalf("kept %q", kept)
	}
	f.wantCommitted("a.md", "status: in_progress")
}

func TestACommitStandsAgainstAnOlderChangeThatARepairCarriesOver(t *testing.T) {
	f := claimedFixture(t)
	f.check(f.Write(t.Context(), func(tx *Tx) error {
		a := must(tx.Get("a"))
		spec := a.Spec
		spec.Priority = 1
		_, err := tx.Update(a, spec, task.Actor{Name: "bot"})
		return err
	}))
	f = f.damaged("tasks")
	f.commit("a.md", taskText("a", "priority: 5\n"))
	f.check(f.recovering(f.seesClaim))
	f.wantCommitted("a.md", "priority: 5")
	f.wantCommitted("a.md", "A commit came before bot's change of `priority`")
}
