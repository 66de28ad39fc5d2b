package cli

import (
	"errors"

	"taskboard/scan"
	"taskboard/store/task"
)

func runCommand() command {
	return command{
		name: "run", group: groupRun, args: "ID", least: 1, most: 1,
		summary:  "Start a task now, outside its schedule, and wait for it",
		about:    "It goes through the same claim, so blockers and budgets hold. It exits with 1 if the run does not succeed.",
		examples: []string{"run t-8f3a"},
		run: func(c *call) error {
			if _, err := c.board(); err != nil {
				return err
			}
			b, _, t, err := c.lookAt()
			if err != nil {
				return err
			}
			report, err := scan.RunTask(c.ctx, b.Clone, t.ID)
			if err == nil {
				err = c.report(report)
			}
			if err == nil && len(report.Runs) > 0 && report.Runs[0].Outcome != task.Succeeded {
				err = reported{errors.New(report.Runs[0].Detail)}
			}
			return err
		},
	}
}
