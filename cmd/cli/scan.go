package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/scan"
)

func scanCommand() command {
	return command{
		name: "scan", group: groupRun,
		summary:  "Run all that is due now, and wait for it",
		about:    "It exits with 0 even if a run failed. Any number of scanners may work at once; each occurrence runs once.",
		examples: []string{"scan --dry-run", "scan --drain"},
		flags: []cli.Flag{
			toggle("drain", "go on until nothing is due, so that chains of blockers run to their end"),
			toggle("dry-run", "say what would start, and spend nothing"),
		},
		run: func(c *call) error {
			if c.Bool("dry-run") {
				return c.plan()
			}
			b, err := c.board()
			if err != nil {
				return err
			}
			mode := scan.Once
			if c.Bool("drain") {
				mode = scan.Drain
			}
			report, err := scan.Run(c.ctx, b.Clone, mode)
			if err != nil {
				return err
			}
			return c.report(report)
		},
	}
}

func (c *call) report(report scan.Report) error {
	b, v, err := c.look()
	if err != nil {
		return err
	}
	slices.Reverse(report.Runs)
	runs := api.RunsOf(b, report.Runs, v.Policy.Zone, 0, 0)
	return c.result(struct {
		api.Runs
		Held []scan.Verdict `json:"held"`
	}{runs, report.Held}, func() {
		c.receipts(runs.Runs, v.Policy.Zone)
		c.shown(runs.Total, runs.Total, "no agent was started")
	})
}

func (c *call) plan() error {
	b, _, err := c.look()
	if err != nil {
		return err
	}
	plan, err := scan.Plan(c.ctx, b.Clone)
	if err != nil {
		return err
	}
	starts := slices.DeleteFunc(slices.Clone(plan), func(v scan.Verdict) bool { return !v.Starts() })
	held := slices.DeleteFunc(plan, scan.Verdict.Starts)
	return c.result(map[string]any{"tasks": starts, "total": len(starts), "held": held}, func() {
		var rows [][]string
		for _, v := range starts {
			rows = append(rows, []string{string(v.ID), "would start", v.Title, v.Why})
		}
		for _, v := range held {
			rows = append(rows, []string{string(v.ID), "would wait", v.Title, v.String()})
		}
		c.table([]string{"ID", "PLAN", "TITLE", "WHY"}, rows)
		c.shown(len(plan), len(plan), "nothing is due")
	})
}
