package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func digestCommand() command {
	return command{
		name:     "digest",
		summary:  "Sum up what was finished, what failed, what waits and what it cost",
		about:    "It covers the work of every clone, as of the last sync. What waits is the whole inbox, however old.",
		examples: []string{"digest", "digest --since 7d"},
		flags:    []cli.Flag{text("since", "look back for `DURATION` (default: 12h)")},
		run: func(c *call) error {
			since, err := c.positive("since", "12h")
			if err != nil {
				return err
			}
			return query(c, (*api.Board).Digest, api.DigestFilter{Since: since}, c.digest)
		},
	}
}

func (c *call) digest(d api.Digest) {
	// A task that waits because it failed is told once.
	waiting := slices.DeleteFunc(slices.Clone(d.Waiting), func(w api.Waiting) bool {
		return w.Kind == task.NeedsFix && slices.ContainsFunc(d.Failed, func(f api.Worked) bool { return f.ID == w.ID })
	})
	c.printf("Since %s: %d done, %d failed, %d waiting. %s.", stamp(d.Since, d.Zone), len(d.Done), len(d.Failed), len(waiting), runsAndCost(d.Total))

	byPerson := map[task.Assignee][]api.Waiting{}
	for _, w := range waiting {
		byPerson[w.For] = append(byPerson[w.For], w)
	}
	for _, person := range slices.Sorted(maps.Keys(byPerson)) {
		if person == task.Human {
			c.printf("\nWaiting for a person")
		} else {
			c.printf("\nWaiting for %s", person)
		}
		for _, w := range byPerson[person] {
			c.printf("  %s  %s (%s)\n%s", cmp.Or(w.ID, "-"), w.Title, w.Kind, indent(indent(w.Message)))
		}
	}
	c.worked("Failed", d.Failed)
	c.worked("Done", d.Done)
	if len(d.ByAgent) > 1 {
		c.printf("\nBy agent")
		for _, name := range slices.Sorted(maps.Keys(d.ByAgent)) {
			c.printf("  %s  %s", name, runsAndCost(d.ByAgent[name]))
		}
	}
	if len(d.Failed) > 0 {
		c.printf("\n`taskboard transcript %s` shows what went wrong.", d.Failed[0].Run)
	}
}

func (c *call) worked(heading string, tasks []api.Worked) {
	if len(tasks) > 0 {
		c.printf("\n%s", heading)
	}
	for _, t := range tasks {
		var notes []string
		if t.Status != task.Done {
			notes = append(notes, "now "+shownStatus(t.Row))
		}
		if t.Landed != "" {
			notes = append(notes, fmt.Sprintf("landed in %s as %.12s", t.Repo, t.Landed))
		}
		if t.Runs > 1 || t.CostUSD > 0 {
			notes = append(notes, runsAndCost(t.Total))
		}
		title := t.Title
		if notes != nil {
			title += " (" + strings.Join(notes, ", ") + ")"
		}
		c.printf("  %s  %s", t.ID, title)
		// A finished plan's result only repeats those of its steps.
		if t.Summary != "" && (t.Type != task.Plan || t.Status != task.Done) {
			c.printf("    %s", task.OneLine(t.Summary, 160))
		}
	}
}

func runsAndCost(t task.Total) string {
	runs := counted(t.Runs, "run")
	if t.CostUSD == 0 {
		return runs
	}
	if t.EstimatedUSD > 0 {
		return runs + " for " + task.Dollars(t.CostUSD) + ", of which " + task.Dollars(t.EstimatedUSD) + " is estimated"
	}
	return runs + " for " + task.Dollars(t.CostUSD)
}
