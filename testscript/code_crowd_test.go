package testscript

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	crowdTasks    = flag.Int("crowd.tasks", 8, "how many tasks TestACrowdInOneRepository has at least")
	crowdSeed     = flag.Uint64("crowd.seed", 1, "the seed of the order of its kills, and of the person's moves")
	crowdFamilies = flag.String("crowd.steps", "code", "the first words of the steps at which it kills, with commas between")
)

// Eight agents work in one repository beside a person, while one scanner after another is killed.
func TestACrowdInOneRepository(t *testing.T) {
	t.Parallel()
	const agents = 8
	steps := stepsOf(t, strings.Split(*crowdFamilies, ",")...)
	// These need a remote or a recurring task; code_kills.txtar has them.
	steps = slices.DeleteFunc(steps, func(step string) bool { return step == "code.pushed" || step == "code.branch-kept" })
	random := rand.New(rand.NewPCG(*crowdSeed, 1))
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })

	s := newShop(t, agents, *crowdSeed)
	kills := 0
	for ; (kills < len(steps) || len(s.ids) < *crowdTasks) && kills < 20**crowdTasks && !t.Failed(); kills++ {
		s.order(min(agents-len(s.open()), *crowdTasks-len(s.ids)))
		step := steps[kills%len(steps)]
		// Two tasks that conflict pass every step, if the work at hand does not.
		for tries := 0; !s.shift(step); tries++ {
			if tries == 3 {
				t.Fatalf("no scanner reaches %s\n%s", step, s.must("taskboard", "inbox"))
			}
			s.person.commitList()
			s.reopenStopped()
			s.add("clash")
			s.add("clash")
		}
		s.reopenStopped()
	}
	s.finish()
	s.expectPromisesKept()

	events := s.read("../events")
	count := func(event string) int { return strings.Count(events, event) }
	t.Logf("%d tasks, %d runs, %d kills at %d steps, %d conflicts, %d broken together, %d mended, %d reopened; the person made %d moves and %d commits",
		len(s.ids), strings.Count(s.read("../journal"), "\n"), kills, len(steps), count("conflict"), count("together"), count("mended"), s.reopened, s.person.moves, len(s.person.subjects))
	if count("mended") == 0 || count("conflict") == 0 {
		t.Error("too little went wrong for this run to prove anything")
	}
}

// The board's own write-backs have these steps too, and come first. Here work waits behind
// a file of the person's, so that the next scanner's first landing is the one in their checkout.
func TestKillWhileThePersonsFilesFollow(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, 1)
	for _, step := range stepsOf(t, "land") {
		obstacle := "notes/" + s.add("clash")
		s.code.write(obstacle, "in the way")
		s.must("taskboard", "scan", "--drain")
		s.code.must("rm", obstacle)
		s.person.move()
		r := s.with("TASKBOARD_KILL_AT="+step).run("taskboard", "scan", "--drain")
		if !wasKilled(r) || s.code.must("find", ".git", "-name", "intent") == "" {
			t.Fatalf("%s: not killed in the person's checkout: %+v", step, r)
		}
		s.person.edit("draft.txt")
		s.person.tryCommit("-a")
		s.finish()
	}
	s.expectPromisesKept()
}

// stepsOf lists the named steps whose first word is one of these.
func stepsOf(t *testing.T, families ...string) []string {
	return slices.DeleteFunc(namedSteps(t), func(step string) bool {
		family, _, _ := strings.Cut(step, ".")
		return !slices.Contains(families, family)
	})
}
