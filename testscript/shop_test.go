package testscript

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// shopTests fail on a broken feature, and on two migrations with one number.
// They ignore conflict markers, so only the board can keep those out.
const shopTests = `
test -f .env || { echo "no .env"; exit 1; }
if grep -r broken features; then exit 1; fi
if ls migrations | cut -d. -f1 | uniq -d | grep .; then echo "two migrations have that number"; exit 1; fi
`

// shopAgent does what the first word of its task's id says. It writes a line of its own into
// notes/ID and then into the journal, so the journal lists work that must never be lost.
const shopAgent = `
id=$TASKBOARD_TASK
new=$XDG_STATE_HOME/$id.new # on the work tree's disk, so that a file is replaced whole or not at all
if git -C "$SHOP/code" cat-file -e "main:notes/$id" 2>/dev/null; then echo "$id ran after it had landed" >> "$SHOP/faults"; fi
case $id in
clash-*)
	if grep -q '^<<<<<<<' list.txt; then echo conflict >> "$SHOP/events"; fi
	grep -v -e '^[<=>|]\{7\}' -e "^$id\$" list.txt > "$new"
	echo "$id" >> "$new"
	mv "$new" list.txt ;;
pair-*)
	if ls migrations | cut -d. -f1 | uniq -d | grep -q .; then echo together >> "$SHOP/events"; fi
	rm -f migrations/*."$id"
	: > "migrations/$(($(ls migrations | wc -l) + 1000)).$id" ;;
flawed-*)
	if test -f "features/$id"; then echo mended >> "$SHOP/events"; echo fine; else echo broken; fi > "$new"
	mv "$new" "features/$id" ;;
hopeless-*)
	echo broken > "features/$id" ;;
after-*)
	test -f "notes/${id#after-}" || echo "$id started without its blocker's code" >> "$SHOP/faults" ;;
esac
echo "$TASKBOARD_RUN.$$" >> "notes/$id"
echo "$id $TASKBOARD_RUN.$$ $PWD" >> "$SHOP/journal"
case $id in *[05]) git add -A && git commit -q -m "Work on $id" ;; esac
echo "Did $id"
`

// shopKinds are dealt out in turn. Neighbours run side by side, so they conflict or break together.
var shopKinds = []string{"clash", "clash", "pair", "pair", "flawed", "plain", "after", "hopeless", "plain", "flawed", "plain", "after", "plain", "plain", "plain", "plain"}

// shop is a board, the code repository "shop" in which a person has main checked out, and the pool @coders.
type shop struct {
	// world is the board's folder.
	world
	code   world
	person *shopPerson
	now    time.Time
	ids    []string
	// reopened counts the tasks that the person had to send back from the inbox.
	reopened int
}

// shopTask is what the checks need of `show --json`.
type shopTask struct {
	Status task.Status `json:"status"`
	Landed string      `json:"landed"`
}

func newShop(t testing.TB, agents int, seed uint64) *shop {
	root := newWorld(t)
	root = root.with("SHOP="+root.dir, "XDG_STATE_HOME="+root.path("state"))
	root.write("agent.sh", shopAgent)
	code := root.in("code")
	s := &shop{world: root.in("tasks"), code: code, person: openShop(code, seed), now: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
	s.pass(0)
	root.clockAt(s.now).must("taskboard", "init", "tasks")
	s.must("taskboard", "repo", "add", "shop", code.dir, "--copy", ".env", "--", "sh", "test.sh")
	for i := range agents {
		s.must("taskboard", "agent", "add", fmt.Sprintf("coder%d", i+1), "--pool", "coders", "--", "sh", root.path("agent.sh"))
	}
	return s
}

// openShop makes the code repository, and gives the person who has it checked out.
func openShop(code world, seed uint64) *shopPerson {
	for name, text := range map[string]string{
		"test.sh": shopTests, ".gitignore": ".env\n*.local\n", ".env": "REGION=north\n",
		"list.txt": "start\n", "draft.txt": "", "features/start": "fine\n", "migrations/1000.start": "", "notes/start": "",
	} {
		code.write(name, text)
	}
	code.must("git", "init", "-q")
	code.commit("Open the shop")
	return &shopPerson{world: code, random: rand.New(rand.NewPCG(seed, 0)), files: map[string]string{".env": code.read(".env")}}
}

// pass moves the clock of all later commands.
func (s *shop) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.world = s.clockAt(s.now)
}

// order creates the next n tasks.
func (s *shop) order(n int) {
	s.Helper()
	for range n {
		s.add(shopKinds[len(s.ids)%len(shopKinds)])
	}
}

// add creates a task of one of the shopKinds, and gives its id.
func (s *shop) add(kind string) string {
	s.Helper()
	id, flags := fmt.Sprintf("%s-%d", kind, len(s.ids)), []string{"--max-attempts", "20"}
	switch kind {
	case "after":
		blocker := s.ids[len(s.ids)-1]
		id, flags = "after-"+blocker, append(flags, "--blocked-by", blocker)
	case "hopeless":
		flags = []string{"--max-attempts", "2"}
	}
	s.must(slices.Concat([]string{"taskboard", "create", "Do " + id, "--id", id, "--work-in", "shop", "--assignee", "@coders"}, flags)...)
	s.ids = append(s.ids, id)
	return id
}

// hopeless says that the task's tests never pass.
func hopeless(id string) bool { return strings.HasPrefix(id, "hopeless-") }

// open lists the tasks that can still be done.
func (s *shop) open() []api.Row {
	s.Helper()
	return slices.DeleteFunc(ask[api.List[api.Row]](s.world, "list", "--limit", "0").Tasks, func(r api.Row) bool { return hopeless(string(r.ID)) })
}

// reopenStopped does what the inbox asks for tasks that have been sent back too often.
func (s *shop) reopenStopped() {
	s.Helper()
	for _, entry := range ask[api.List[api.Entry]](s.world, "inbox").Tasks {
		if entry.ID != "" && entry.Status != task.InProgress && !hopeless(string(entry.ID)) {
			s.must("taskboard", "reopen", string(entry.ID))
			s.reopened++
		}
	}
}

// shift runs one scanner beside the person, until it has nothing to do or dies at the step.
func (s *shop) shift(step string) (killed bool) {
	s.Helper()
	s.pass(2 * time.Hour)
	var r result
	s.person.workDuring(func() { r = s.with("TASKBOARD_KILL_AT="+step).run("taskboard", "scan", "--drain") })
	if r.code != 0 && !wasKilled(r) {
		s.Fatalf("scan: exit code %d\n%s", r.code, r.stderr)
	}
	s.awaitNoRun()
	return wasKilled(r)
}

// finish scans, with the person gone home, until every task that can be done is.
func (s *shop) finish() {
	s.Helper()
	for idle := 0; idle < 5; idle++ {
		before := len(s.open())
		s.pass(2 * time.Hour)
		s.must("taskboard", "scan", "--drain")
		s.person.commitList()
		after := len(s.open())
		if after == 0 {
			return
		}
		if after < before {
			idle = 0
		}
		s.reopenStopped()
	}
	s.Fatalf("these never finish:\n%s\n%s\n%s", s.must("taskboard", "list"), s.must("taskboard", "inbox"), s.must("taskboard", "why", string(s.open()[0].ID)))
}
