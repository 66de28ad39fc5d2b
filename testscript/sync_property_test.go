package testscript

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

var (
	syncSeeds = flag.Int("sync.seeds", 1, "how many seeds TestClonesConverge tries")
	syncFirst = flag.Int("sync.first", 1, "its first seed")
	syncSteps = flag.Int("sync.steps", 60, "how many operations each seed makes")
)

// A syncStory is a random history of three clones that has no true conflict:
// each clone edits a key of its own, and a task that may be deleted is never redefined.
type syncStory struct {
	*testing.T
	rand   *rand.Rand
	clones []world
	now    time.Time
	step   int
	// said holds every comment that was acknowledged.
	said             map[task.ID][]string
	created, deleted []task.ID
}

// TestClonesConverge wants all clones at rest with the same board as a fresh one, no comment lost, and no deleted task back.
func TestClonesConverge(t *testing.T) {
	t.Parallel()
	for seed := *syncFirst; seed < *syncFirst+*syncSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := &syncStory{
				T: t, rand: rand.New(rand.NewPCG(uint64(seed), 0)), clones: newClones(t, 3),
				now: time.Date(2030, 1, 31, 20, 1, 0, 0, time.UTC), said: map[task.ID][]string{},
			}
			for i := range s.clones {
				s.clones[i].must("taskboard", "agent", "add", "bot", "--", "sh", "-c", "echo result of $TASKBOARD_RUN")
			}
			for ; s.step < 4; s.step++ {
				s.create(0)
			}
			for i := range s.clones {
				s.do(i, "taskboard", "sync")
			}
			for ; s.step < *syncSteps; s.step++ {
				s.now = s.now.Add(time.Duration(s.rand.IntN(4)) * 10 * time.Minute)
				s.act(s.rand.IntN(len(s.clones)))
			}
			s.comeToRest()
			s.compare()
		})
	}
}

func (s *syncStory) at(i int) world {
	return s.clones[i].clockAt(s.now)
}

// do runs what has to succeed.
func (s *syncStory) do(i int, argv ...string) {
	s.Helper()
	s.Logf("%s c%d %q: %s", s.now.Format("15:04"), i, argv, s.at(i).must(argv...))
}

// try runs what the board may refuse.
func (s *syncStory) try(i int, args ...string) bool {
	s.Helper()
	r := s.at(i).run(append([]string{"taskboard"}, args...)...)
	s.Logf("%s c%d %q: %d %s%s", s.now.Format("15:04"), i, args, r.code, r.stdout, r.stderr)
	if r.code != 0 && r.code != 3 {
		s.FailNow()
	}
	return r.code == 0
}

func (s *syncStory) oneOf(choices ...string) string { return choices[s.rand.IntN(len(choices))] }

func (s *syncStory) create(i int) {
	id, kind := fmt.Sprint(s.oneOf("keep", "keep", "doomed"), s.step), s.rand.IntN(9)
	switch kind {
	case 3:
		id = fmt.Sprint("ask", s.step) // its follow-up names it as a blocker, so it cannot be deleted
	case 8:
		s.edit(i, id+".md", "---\ntitle: No id\nstatus: todo\nassignee: @bot\n---\n")
		return
	}
	s.created = append(s.created, task.ID(id))
	args := []string{"taskboard", "create", "Task", "--id", id}
	switch kind {
	case 0:
		args = append(args, "--assignee", "@bot")
	case 1:
		args = append(args, "--assignee", "@bot", "--cron", "0 * * * *", "--tz", "UTC")
	case 2:
		args = append(args, "--assignee", "@bot", "--require-approval")
	case 3:
		args = append(args, "--type", "approval", "--then", "@bot")
	case 4:
		if blocker := s.pick(i); strings.HasPrefix(string(blocker.ID), "keep") && ask[api.Task](s.at(i), "show", string(blocker.ID)).When == nil {
			args = append(args, "--assignee", "@bot", "--blocked-by", string(blocker.ID))
		}
	case 5, 6:
		// Every clone likes the same name.
		name := "note.md"
		if s.at(i).read(name) != "" {
			name = id + ".md"
		}
		s.edit(i, name, fmt.Sprintf("---\nid: %s\ntitle: By hand\nstatus: %s\nassignee: %s\n---\n", id, s.oneOf("todo", "backlog", "in_progress"), s.oneOf("", "@bot")))
		return
	}
	s.do(i, args...)
}

// pick gives one of the clone's tasks, or the zero row.
func (s *syncStory) pick(i int) api.Row {
	rows := s.rows(s.at(i))
	if len(rows) == 0 {
		return api.Row{}
	}
	return rows[s.rand.IntN(len(rows))]
}

func (s *syncStory) rows(w world) []api.Row {
	rows := slices.DeleteFunc(w.allRows(), func(r api.Row) bool { return r.Archived })
	slices.SortFunc(rows, func(a, b api.Row) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return rows
}

func (s *syncStory) edit(i int, name, text string) {
	s.Logf("%s c%d writes %s:\n%s", s.now.Format("15:04"), i, name, text)
	s.at(i).write(name, text)
	s.at(i).must("git", "add", "-A")
	s.at(i).must("git", "commit", "-q", "--allow-empty", "-m", "By hand")
}

func (s *syncStory) act(i int) {
	switch n := s.rand.IntN(100); {
	case n < 24:
		s.do(i, "taskboard", "sync")
	case n < 27:
		if r := s.at(i).run("git", "pull", "-q", "origin", "main"); r.code != 0 {
			s.do(i, "git", "merge", "--abort")
		} else if r := s.at(i).run("taskboard", "check"); r.code != 0 {
			s.Fatalf("git pull made a faulty board: %s", r.stderr)
		}
		s.Logf("c%d git pull", i)
	case n < 35:
		s.do(i, "taskboard", "scan")
	case n < 39:
		s.create(i)
	case n < 42:
		s.do(i, "taskboard", "archive", "--older-than", "0")
	case n < 44:
		s.do(i, "sh", "-c", "taskboard reconcile && rm .git/taskboard/board.db*")
	default:
		if row := s.pick(i); row.ID != "" && s.at(i).read(row.Path) != "" {
			s.touch(i, row)
		}
	}
}

func (s *syncStory) touch(i int, row api.Row) {
	id, text, file := string(row.ID), fmt.Sprintf("remark-%d.", s.step), s.at(i).read(row.Path)
	doomed := strings.HasPrefix(id, "doomed")
	say := func(args ...string) {
		if s.try(i, append(args, "-m", text)...) {
			s.said[row.ID] = append(s.said[row.ID], text)
		}
	}
	switch n := s.rand.IntN(100); {
	case n < 12:
		say("comment", id)
	case n < 17 && strings.Contains(file, "## Comments"):
		s.edit(i, row.Path, file+"\n"+text+"\n")
		s.said[row.ID] = append(s.said[row.ID], text)
	case n < 45 && row.Status == task.InReview:
		say(s.oneOf("approve", "approve", "reject"), id)
	case n < 45 && row.Status.Closed():
		say("reopen", id)
	case n < 45:
		s.try(i, strings.Fields(s.oneOf("claim", "claim", "release", "done", "done", "update --status canceled", "update --status backlog", "update --status blocked -m stuck")+" "+id)...)
	case n < 72:
		status := "status: " + s.oneOf("todo", "todo", "done", "done", "backlog", "canceled", "in_progress", "in_review", "blocked")
		s.edit(i, row.Path, regexp.MustCompile(`(?m)^status: .*$`).ReplaceAllString(file, status))
	case n < 84:
		name := path.Join(s.oneOf(".", "later", "team/a"), s.oneOf(path.Base(row.Path), "note.md", fmt.Sprintf("moved-%d.md", s.step)))
		if s.at(i).read(name) == "" {
			s.do(i, "rm", row.Path)
			s.edit(i, name, file)
		}
	case doomed && n < 92:
		s.do(i, "git", "rm", "-q", row.Path)
		s.at(i).commit("Delete")
		s.deleted = append(s.deleted, row.ID)
	case doomed:
		say("comment", id)
	case n < 90, !strings.HasPrefix(id, "keep"): // two clones may each make a follow-up, and must make the same
		s.try(i, "update", id, "--add-label", fmt.Sprint("l", s.step))
	default:
		s.try(i, append([]string{"update", id}, [][]string{{"--priority", fmt.Sprint(1 + s.step%5)}, {"--title", text}, {"--acceptance", text}}[i]...)...)
	}
}

// comeToRest lets the clones tick and sync until a whole turn makes no commit.
func (s *syncStory) comeToRest() {
	tips := func() (all []string) {
		for i := range s.clones {
			all = append(all, s.at(i).must("git", "rev-parse", "HEAD"))
		}
		return slices.Compact(all)
	}
	for turn := 0; ; turn++ {
		before := tips()
		for i := range s.clones {
			s.do(i, "taskboard", "scan", "--drain")
			s.do(i, "taskboard", "sync")
		}
		if len(before) == 1 && slices.Equal(before, tips()) {
			return
		} else if turn == 5 {
			s.Fatalf("the clones never came to rest:\n%s", s.at(0).must("git", "log", "-p", "-8"))
		}
	}
}

// board gives every task of a clone, less what only one clone can know.
func (s *syncStory) board(w world) map[task.ID]string {
	tasks := map[task.ID]string{}
	for _, row := range s.rows(w) {
		d := w.show(string(row.ID))
		if d.Claim != nil {
			d.Claim.ExpiresAt = nil
		}
		data, _ := json.Marshal(d)
		tasks[row.ID] = string(data)
	}
	return tasks
}

// compare holds each clone against one that has only git to go by.
func (s *syncStory) compare() {
	root := s.at(0).in("../..")
	root.must("git", "clone", "-q", "remote.git", "fresh/tasks")
	fresh := root.in("fresh/tasks")
	fresh.must("taskboard", "check")
	want := s.board(fresh)
	for i := range s.clones {
		got := s.board(s.at(i))
		for id := range want {
			if got[id] != want[id] {
				s.Errorf("c%d has\n%s\nand a fresh clone has\n%s", i, got[id], want[id])
			}
		}
		if status := s.at(i).must("git", "status", "--porcelain"); status != "" || len(got) != len(want) {
			s.Errorf("c%d has %d tasks of %d, and its work tree: %s", i, len(got), len(want), status)
		}
	}
	tip := fresh.must("git", "rev-parse", "HEAD")
	fresh.must("taskboard", "reconcile")
	if fresh.must("git", "rev-parse", "HEAD") != tip {
		s.Errorf("a fresh clone has something to commit:\n%s", fresh.must("git", "show"))
	}
	history := fresh.must("git", "log", "-p")
	for _, id := range s.created {
		if _, has := want[id]; has == slices.Contains(s.deleted, id) {
			s.Errorf("%s is on the board: %v; deleted were %v", id, has, s.deleted)
		}
	}
	for id, texts := range s.said {
		for _, text := range texts {
			if slices.Contains(s.deleted, id) && !strings.Contains(history, text) || !slices.Contains(s.deleted, id) && !strings.Contains(want[id], text) {
				s.Errorf("%s lost the comment %s", id, text)
			}
		}
	}
}

func TestSyncsAtOnceLoseNothing(t *testing.T) {
	t.Parallel()
	clones := newClones(t, 3)
	clones[0].must("taskboard", "create", "Busy", "--id", "busy")
	for _, w := range clones {
		w.must("taskboard", "sync")
	}
	var all sync.WaitGroup
	for i, w := range slices.Concat(clones, clones) {
		all.Go(func() {
			if r := w.run("sh", "-c", fmt.Sprintf("taskboard comment busy -m %d && taskboard sync", i)); r.code != 0 {
				t.Errorf("exit code %d: %s", r.code, r.stderr)
			}
		})
	}
	all.Wait()
	clones[0].must("taskboard", "sync")
	if got := clones[0].show("busy").Comments; len(got) != 2*len(clones) {
		t.Errorf("comments: %v", got)
	}
}
