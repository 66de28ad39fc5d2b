package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func scanCommand() command {
	return command{
		name:     "scan",
		summary:  "Run what is due now, wait for it, and exit",
		about:    "It also lands work that waits. It exits with 0 even if a run failed. Any number of scanners may work at once; each occurrence runs once.",
		examples: []string{"scan --dry-run", "scan --drain", "scan --label nightly"},
		flags: append([]cli.Flag{
			toggle("drain", "go on until nothing is due, so that chains of blockers run to their end"),
			toggle("dry-run", "say what would start, and spend nothing"),
			jobsFlag(),
		}, filterFlags()...),
		run: func(c *call) error {
			if c.Bool("dry-run") {
				return query(c, (*api.Board).Plan, c.filter(), c.dryRun)
			}
			return perform(c, (*api.Board).Scan, api.Scanning{Drain: c.Bool("drain"), Jobs: int(c.Uint("jobs")), Filter: c.filter()}, c.scanned)
		},
	}
}

func jobsFlag() cli.Flag {
	return count("jobs", 0, "keep at most `N` runs under way, of all agents together; 0 is no limit")
}

func (c *call) scanned(s api.Scanned) {
	c.receipts(s.Runs)
	for _, l := range s.Landed {
		c.printf("%s landed in %s as %.12s", l.ID, l.Repo, l.Commit)
	}
	if len(s.Landed) == 0 {
		c.shown(s.Total, s.Total, "no agent was started")
	}
}

func (c *call) dryRun(plan api.Plan) {
	var rows [][]string
	for _, v := range plan.Tasks {
		rows = append(rows, []string{string(v.ID), "would start", v.Title, v.Why})
	}
	for _, v := range plan.Held {
		rows = append(rows, []string{string(v.ID), "would wait", v.Title, v.String()})
	}
	c.table([]string{"ID", "PLAN", "TITLE", "WHY"}, rows)
	c.shown(len(rows), len(rows), "nothing is due")
}
