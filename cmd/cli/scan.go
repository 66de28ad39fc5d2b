package cli

import (
	"math"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func scanCommand() command {
	return command{
		name: "scan", group: groupRun,
		summary:  "Run all that is due now, and wait for it",
		about:    "It exits with 0 even if a run failed. Any number of scanners may work at once; each occurrence runs once.",
		examples: []string{"scan --dry-run", "scan --drain", "scan --label nightly"},
		flags: append([]cli.Flag{
			toggle("drain", "go on until nothing is due, so that chains of blockers run to their end"),
			toggle("dry-run", "say what would start, and spend nothing"),
			jobsFlag(),
		}, filterFlags()...),
		run: func(c *call) error {
			if c.Bool("dry-run") {
				return c.plan()
			}
			return c.scanned(request(c, (*api.Board).Scan, api.Scanning{Drain: c.Bool("drain"), Jobs: c.jobs(), Filter: c.filter()}))
		},
	}
}

func jobsFlag() cli.Flag {
	return count("jobs", 0, "keep at most `N` runs under way, of all agents together; 0 is no limit")
}

func (c *call) jobs() int { return int(min(c.Uint("jobs"), math.MaxInt32)) }

func (c *call) scanned(s api.Scanned, err error) error {
	if err != nil {
		return err
	}
	return c.result(s, func() {
		c.receipts(s.Runs)
		c.shown(s.Total, s.Total, "no agent was started")
	})
}

func (c *call) plan() error {
	b, err := c.reader()
	if err != nil {
		return err
	}
	plan, err := b.Plan(c.ctx, c.filter())
	if err != nil {
		return err
	}
	return c.result(plan, func() {
		var rows [][]string
		for _, v := range plan.Tasks {
			rows = append(rows, []string{string(v.ID), "would start", v.Title, v.Why})
		}
		for _, v := range plan.Held {
			rows = append(rows, []string{string(v.ID), "would wait", v.Title, v.String()})
		}
		c.table([]string{"ID", "PLAN", "TITLE", "WHY"}, rows)
		c.shown(len(rows), len(rows), "nothing is due")
	})
}
