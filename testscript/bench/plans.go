package main

import (
	"errors"
	"fmt"
	"strings"
)

// createsPerPlan is how many single creates a plan may take the time of.
const createsPerPlan = 10

// handInPlan has a filter, which keeps the scan from the board's other tasks.
const handInPlan = `taskboard create --file "$HOME/plan.md"; taskboard scan --type plan`

func planText(id string, steps int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "---\nid: %s\ntitle: Plan %[1]s\ntype: plan\nstatus: todo\nsteps:\n", id)
	for i := range steps {
		fmt.Fprintf(&text, "  - {id: s%d, title: Step %[1]d of the plan, body: Do the next part.}\n", i)
	}
	return text.String() + "---\nWhat every step should know.\n"
}

// expanded checks that a plan has all its steps, and that one commit has added their files.
func expanded(p place, id string, steps int) error {
	shown, err := p.run("taskboard", "show", id)
	if err := errors.Join(err, prints(fmt.Sprintf("0 of %d done", steps))(0, shown)); err != nil {
		return err
	}
	added, err := p.run("git", "show", "--format=", "--name-only", "--diff-filter=A", "HEAD")
	if n := len(strings.Fields(added)); err == nil && n < steps {
		err = fmt.Errorf("the last commit adds %d files, for %d steps", n, steps)
	}
	return err
}

func plans(b *bench, t *table) error {
	planned, err := b.writable()
	if err != nil {
		return err
	}
	single, err := b.writable()
	if err != nil {
		return err
	}
	id := func(round int) string { return fmt.Sprint("plan", round) }
	plan := contender{
		at:     planned,
		before: func(round int) error { return b.home.write("plan.md", planText(id(round), b.steps)) },
		argv:   always("sh", "-ec", handInPlan),
		check:  func(round int, _ string) error { return expanded(planned, id(round), b.steps) },
	}
	creates := contender{
		at:   single,
		argv: always("sh", "-ec", strings.Repeat(`taskboard create "A step" --body "Do the next part."; `, createsPerPlan)),
		check: func(round int, _ string) error {
			return single.wantCommitted("Action: create", (round+1)*createsPerPlan)
		},
	}
	times, err := b.race(plan, creates)
	if err != nil {
		return err
	}
	t.add(fmt.Sprintf("`create --file` and `scan`: a plan of %d steps becomes tasks", b.steps),
		t.time(times[0]), t.time(times[1]).of(fmt.Sprintf("%d × `create`", createsPerPlan)), atMost(1))
	t.note("%s tasks at the start. The steps are a chain, and their files come in one commit.", grouped(b.size()))
	return planReads(b, t, planned, id(0))
}

// planReads sets the reads of a plan beside those of the same plan on the smallest board.
func planReads(b *bench, t *table, large place, id string) error {
	source, err := b.board(b.smallest())
	if err != nil {
		return err
	}
	small, err := b.equipped(source)
	if err != nil {
		return err
	}
	if err := errors.Join(b.home.write("plan.md", planText(id, b.steps)), small.do("sh", "-ec", handInPlan)); err != nil {
		return err
	}
	total := fmt.Sprintf(`{"total":%d,`, b.steps)
	for _, read := range [][2]string{{"show", total}, {"why", total}, {"graph", total}, {"runs", `"runs":[]`}} {
		argv, check := always("taskboard", read[0], id, "--json"), prints(read[1])
		times, err := b.race(contender{at: large, argv: argv, check: check}, contender{at: small, argv: argv, check: check})
		if err != nil {
			return err
		}
		t.add("`"+read[0]+" --json` of that plan", t.time(times[0]), t.time(times[1]).of(grouped(b.smallest())+" tasks"), atMost(1.5))
	}
	return nil
}
