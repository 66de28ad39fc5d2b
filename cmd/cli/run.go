package cli

import (
	"errors"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func runCommand() command {
	return command{
		name: "run", args: "ID", least: 1, most: 1,
		summary:  "Start a task now, outside its schedule, and wait for it",
		about:    "It goes through the same claim, so blockers and budgets hold. It exits with 1 if the run does not succeed.",
		examples: []string{"run t-8f3a"},
		run: func(c *call) error {
			s, err := request(c, (*api.Board).Run, api.Ref{ID: c.arg(0)})
			if err != nil {
				return err
			}
			if err := c.result(s, func() { c.scanned(s) }); err != nil {
				return err
			}
			if s.Total > 0 && s.Runs.Runs[0].Outcome != task.Succeeded {
				return reported{errors.New(s.Runs.Runs[0].Detail)}
			}
			return nil
		},
	}
}
