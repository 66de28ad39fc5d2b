package gitsync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

const utcPolicy = "format: 2\nbranch: main\ntimezone: UTC\n"

func (f fixture) fastImport(stream string) {
	f.t.Helper()
	cmd := exec.Command("git", "-C", f.dir, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream)
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%v\n%s", err, out)
	}
}

func hashesOf(events []Event) (hashes []string) {
	for _, e := range events {
		hashes = append(hashes, e.Commit)
	}
	return hashes
}

// wantPages compares all of a log, and a random page, with git's.
func (f fixture) wantPages(what string, random *rand.Rand, want []string, read func(limit, offset int) ([]Event, int, error)) {
	f.t.Helper()
	for _, page := range [][2]int{{0, 0}, {1 + random.IntN(4), random.IntN(len(want) + 2)}} {
		events, total, err := read(page[0], page[1])
		f.check(err)
		part := want[min(page[1], len(want)):]
		if page[0] > 0 {
			part = part[:min(page[0], len(part))]
		}
		if got := hashesOf(events); total != len(want) || !slices.Equal(got, part) {
			f.t.Fatalf("%s, limit and offset %v: got %d in all and\n%.7q\ngit has %d and\n%.7q", what, page, total, got, len(want), part)
		}
	}
}

func (f fixture) wantLog(what string, random *rand.Rand) View {
	f.t.Helper()
	v := must(f.Import(f.t.Context()))
	f.wantPages(what, random, strings.Fields(f.git("rev-list", "main")), func(limit, offset int) ([]Event, int, error) {
		return f.History(f.t.Context(), v, limit, offset)
	})
	return v
}

// The branch jumps about in a tangle of merges, whose dates are often equal and sometimes wrong.
func TestHistoryHasGitsOrder(t *testing.T) {
	for seed := range uint64(3) {
		f, random := newFixture(t, utcPolicy), rand.New(rand.NewPCG(seed, 1))
		const commits = 90
		root := strings.TrimSpace(f.git("rev-parse", "main"))
		heads, at := []string{root, root, root}, time.Now().Unix()
		var stream strings.Builder
		for n := 1; n <= commits; n++ {
			at += int64(random.IntN(1 + int(seed)))
			date, own, other := at, random.IntN(len(heads)), random.IntN(len(heads))
			if random.IntN(8) == 0 {
				date += int64(random.IntN(21) - 10)
			}
			fmt.Fprintf(&stream, "commit refs/tangle/%03d\nmark :%[1]d\ncommitter a <a@example.com> %d +0000\ndata 3\n%03[1]d\nfrom %[3]s\n", n, date, heads[own])
			if heads[own] != heads[other] && random.IntN(2) == 0 {
				fmt.Fprintf(&stream, "merge %s\n", heads[other])
			}
			heads[own] = fmt.Sprint(":", n)
		}
		f.fastImport(stream.String())
		tips := strings.Fields(f.git("for-each-ref", "--format=%(objectname)", "refs/tangle"))
		for n := 0; n < commits; n = max(0, n+random.IntN(9)-2) {
			f.check(os.WriteFile(filepath.Join(f.dir, ".git/refs/heads/main"), []byte(tips[n]+"\n"), 0o666))
			f.wantLog(fmt.Sprintf("seed %d, commit %d", seed, n), random)
		}
	}
}

// story changes a board in every way that git allows. Each task's file has the task's id as its name, so that git can be asked for its commits.
type story struct {
	fixture
	random *rand.Rand
	n      int
}

// The file of the last is often saved without its id, and never moves.
func storyTasks() []string { return []string{"a", "b", "c", "loose"} }

func (s *story) pathOf(id string) string {
	return strings.TrimSpace(s.git("ls-files", ":(glob)**/"+id+".md"))
}

func (s *story) save(message string) {
	s.n++
	date := fmt.Sprint(1_800_000_000+s.n/3, " +0000")
	s.t.Setenv("GIT_AUTHOR_DATE", date)
	s.t.Setenv("GIT_COMMITTER_DATE", date)
	s.git("add", "-A")
	s.git("commit", "-q", "--allow-empty", "-m", message)
}

func (s *story) write(id, path string) {
	text := taskText(id, "") + fmt.Sprintln("Version", s.n)
	if id == "loose" && s.random.IntN(3) > 0 {
		text = strings.Replace(text, "id: loose\n", "", 1)
	}
	s.check(os.WriteFile(filepath.Join(s.dir, path), []byte(text), 0o666))
}

// change makes one commit about one of the tasks.
func (s *story) change(ids []string) {
	id := ids[s.random.IntN(len(ids))]
	path, message := s.pathOf(id), "By hand"
	board := func(action string) string { return fmt.Sprintf("%s %s\n\nTask: %[2]s\nAction: %[1]s\n", action, id) }
	switch kind := s.random.IntN(8); {
	case path == "":
		s.write(id, id+".md")
		if kind < 3 {
			message = board("create")
		}
	case kind < 2:
		s.write(id, path)
		message = board("done") + fmt.Sprintf("Run: r-%x\nOutcome: succeeded\nStarted: 2027-01-01T00:00:00Z\n", s.n)
	case kind < 5 || id == "loose":
		s.write(id, path)
	case kind == 5:
		s.git("rm", "-q", path)
	default:
		folder := fmt.Sprint("folder-", s.n)
		s.check(os.Mkdir(filepath.Join(s.dir, folder), 0o777))
		s.git("mv", path, folder)
		if kind == 6 {
			message = board("archive")
		}
	}
	s.save(message)
}

func (s *story) step() (what string) {
	ids := storyTasks()
	what = []string{"commit", "commit", "commit", "merge", "rebase", "reset", "amend", "rebuild"}[s.random.IntN(8)]
	switch what {
	case "merge", "rebase":
		s.git("checkout", "-q", "-B", "side")
		s.change(ids[:2])
		s.change(ids[:2])
		s.git("checkout", "-q", "main")
		s.change(ids[2:])
		s.wantLog("before the "+what, s.random)
		s.git("-c", "merge.directoryRenames=false", what, "-q", "side")
	case "reset":
		s.change(ids)
		s.change(ids)
		s.wantLog("before the reset", s.random)
		s.git("reset", "-q", "--hard", "HEAD~2")
	case "amend":
		s.change(ids)
		s.wantLog("before the amend", s.random)
		s.git("commit", "-q", "--amend", "--allow-empty", "-m", "Amended")
	case "rebuild":
		s.check(os.Remove(s.Home("board.db")))
	default:
		s.change(ids)
	}
	return what
}

// compare holds the whole log, each task's, and the receipts against git's.
func (s *story) compare(what string) {
	v := s.wantLog(what, s.random)
	format := "--format=%H,%(trailers:key=Action,valueonly,separator=),%(trailers:key=Task,valueonly,separator=),%(trailers:key=Run,valueonly,separator=)"
	commits := strings.Fields(s.git("log", format, "main"))
	for _, id := range storyTasks() {
		edits := s.git("log", "--full-history", "--no-merges", "--format=%H", "main", "--", ":(glob)**/"+id+".md")
		var want []string
		for _, line := range commits {
			f := strings.Split(line, ",")
			if f[2] == id || (f[1] == "" || f[1] == "archive") && strings.Contains(edits, f[0]) {
				want = append(want, f[0])
			}
			if f[2] == id && f[1] == "create" {
				break
			}
		}
		s.wantPages(what+", task "+id, s.random, want, func(limit, offset int) ([]Event, int, error) {
			return s.TaskHistory(s.t.Context(), v, task.Task{ID: task.ID(id), Path: id + ".md"}, limit, offset)
		})
	}
	for _, line := range commits {
		run := task.RunID(strings.Split(line, ",")[3])
		if run != "" && len(must(s.Read().Runs(store.RunFilter{ID: run}))) != 1 {
			s.t.Fatalf("%s: the receipt %s was not read", what, run)
		}
	}
}

func TestHistoryOfTasksIsGits(t *testing.T) {
	for seed := range uint64(2) {
		s := &story{fixture: newFixture(t, utcPolicy), random: rand.New(rand.NewPCG(seed, 2))}
		for n := range 20 {
			s.compare(fmt.Sprintf("seed %d, step %d, %s", seed, n, s.step()))
		}

		shallow := fixture{t: t, dir: t.TempDir()}
		shallow.git("clone", "-q", "--depth=6", "file://"+s.dir, ".")
		shallow.Clone = must(Open(t.Context(), shallow.dir, Options{Clock: time.Now, Log: slog.New(slog.DiscardHandler)}))
		t.Cleanup(func() { _ = shallow.Close() })
		s.fixture = shallow
		s.compare("in a shallow clone")
		for _, more := range []string{"--deepen=3", "--unshallow", "--depth=2"} {
			s.git("fetch", "-q", more)
			s.compare("after fetch " + more)
		}
	}
}

// indexed counts the commits in the index, without completing it.
func (f fixture) indexed() int { return int(must(f.Read().CountCommits())) }

func TestImportsKeepTheIndexComplete(t *testing.T) {
	f := newFixture(t, utcPolicy)
	f.check(f.ReadReceipts(t.Context(), must(f.Import(t.Context()))))
	f.commit("a.md", taskText("a", ""))
	f.check(f.claim("a"))
	f.check(f.WriteBack(t.Context()))
	if n := f.indexed(); n != 3 {
		t.Errorf("%d of 3 commits are indexed, so the next read would pay for these writes", n)
	}
}

func TestCatchingUpYieldsToWritersAndResumes(t *testing.T) {
	f := newFixture(t, utcPolicy)
	f.commit("a.md", taskText("a", ""))
	var stream strings.Builder
	stream.WriteString("reset refs/heads/main\nfrom refs/heads/main^0\n")
	for n := range pieceRows {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter a <a@example.com> %d +0000\ndata <<END\ncomment\n\nTask: a\nAction: comment\nEND\n", 1_800_000_000+n)
	}
	f.fastImport(stream.String())
	v := must(f.Import(t.Context()))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.progress = func(stage Stage, _, _ int) {
		if stage == Indexing {
			cancel()
		}
	}
	if err := f.ReadReceipts(ctx, v); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	kept, left := f.indexed(), 0
	f.progress = func(stage Stage, _, total int) {
		if stage == Indexing && left == 0 {
			left = total
			f.check(errors.Join(f.claim("a"), f.WriteBack(t.Context())))
		}
	}
	f.check(f.ReadReceipts(t.Context(), v))
	if kept == 0 || kept+left != pieceRows+2 || f.indexed() != pieceRows+3 {
		t.Errorf("the first try kept %d commits, the second read %d, and %d are indexed", kept, left, f.indexed())
	}
	f.wantLog("after resuming", rand.New(rand.NewPCG(1, 3)))
}

func TestHistoryReadsAnyEncoding(t *testing.T) {
	f := newFixture(t, utcPolicy)
	f.git("-c", "i18n.commitEncoding=ISO-8859-1", "commit", "-q", "--allow-empty", "-m", "Caf\xe9", "--author", "Ren\xe9 <r@example.com>")
	events, _, err := f.History(t.Context(), must(f.Import(t.Context())), 1, 0)
	if err != nil || events[0].Subject != "Café" || events[0].Author != "René" {
		t.Errorf("got %+v, %v", events, err)
	}
}

func TestRunsAreDatedByThePolicysZone(t *testing.T) {
	f := newFixture(t, utcPolicy)
	f.git("commit", "-q", "--allow-empty", "-m", "done\n\nTask: a\nAction: done\nRun: r-1\nOutcome: succeeded\nStarted: 2027-01-01T20:00:00Z")
	for _, c := range [][2]string{{"Asia/Tokyo", "2027-01-02"}, {"America/New_York", "2027-01-01"}} {
		f.commit(config.PolicyFile, strings.Replace(utcPolicy, "UTC", c[0], 1))
		f.check(f.ReadReceipts(t.Context(), must(f.Import(t.Context()))))
		if days := must(f.Read().SumRuns(store.RunFilter{}, store.ByDay)); len(days) != 1 || days[0].Day != c[1] {
			t.Errorf("in %s the days are %+v", c[0], days)
		}
	}
}

// A squash quotes the messages of the board's commits, and is a person's commit all the same.
func TestHistoryOfATaskHasASquash(t *testing.T) {
	f := newFixture(t, utcPolicy)
	f.commit("a.md", taskText("a", ""))
	f.commit("a.md", taskText("a", "priority: 1\n"))
	f.git("commit", "-q", "--amend", "-m", "comment a: A task\n\nTask: a\nAction: comment\n\nRaise its priority")
	v := must(f.Import(t.Context()))
	events, _, err := f.TaskHistory(t.Context(), v, task.Task{ID: "a", Path: "a.md"}, 0, 0)
	f.check(err)
	if got, want := hashesOf(events), strings.Fields(f.git("rev-list", "main", "--", "a.md")); !slices.Equal(got, want) {
		t.Errorf("got %.7q, and git has %.7q", got, want)
	}
}
