package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func pauseCommand() command {
	return command{
		name: "pause", args: "[AGENT]", most: 1,
		summary:  "Start nothing new in this clone, for one agent or all",
		about:    "Runs that are under way go on. The pause lasts until `taskboard resume`, also across restarts.",
		examples: []string{"pause crawler", "pause --wait"},
		flags:    []cli.Flag{toggle("wait", "return when no run is under way")},
		run: func(c *call) error {
			return perform(c, (*api.Board).Pause, api.Pausing{Resuming: api.Resuming{Agent: c.optionalID()}, Wait: c.Bool("wait")}, func(p api.Paused) {
				c.printf("%s is paused", cmp.Or(p.Agent, "this clone"))
				for _, run := range p.Running {
					c.printf("run %s is still under way", run)
				}
			})
		},
	}
}

func resumeCommand() command {
	return command{
		name: "resume", args: "[AGENT]", most: 1,
		summary:  "Let one agent or all go on after a pause",
		about:    "Without a name it ends every pause. With one it also ends that agent's rest after a limit.",
		examples: []string{"resume", "resume crawler"},
		run: func(c *call) error {
			p, err := request(c, (*api.Board).Resume, api.Resuming{Agent: c.optionalID()})
			if err != nil {
				return err
			}
			c.warn(p.Warnings)
			return c.result(p, func() { c.printf("%s is resumed", cmp.Or(p.Agent, "this clone")) })
		},
	}
}
