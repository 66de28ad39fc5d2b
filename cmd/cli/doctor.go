package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func doctorCommand() command {
	return command{
		name:     "doctor",
		summary:  "Report what is wrong with this clone, and how to fix it",
		about:    "It changes nothing. It exits with 1 if there is a fault, and with 0 if there are only warnings.",
		examples: []string{"doctor", "doctor --unit systemd > ~/.config/systemd/user/taskboard.service"},
		flags:    []cli.Flag{oneOf("unit", "instead, print a unit that runs serve under `MANAGER`", "systemd", "launchd")},
		run: func(c *call) error {
			dir, err := c.dir()
			if err != nil {
				return err
			}
			if c.IsSet("unit") {
				return c.unit(dir)
			}
			d := api.Doctor(c.ctx, dir, c.options())
			err = c.result(d, func() {
				for _, f := range d.Findings {
					level := "fault"
					if f.Warning {
						level = "warning"
					}
					c.printf("%s: %s\n  fix: %s", level, f.Cause, f.Fix)
				}
				c.printClones(d.Clones)
				if d.OK {
					c.printf("no faults")
				}
			})
			if err != nil || d.OK {
				return err
			}
			return reported{errors.New(d.Error.Message)}
		},
	}
}

func (c *call) printClones(clones []api.KnownClone) {
	if len(clones) < 2 {
		return
	}
	c.printf("%s (this one)", clones[0])
	for _, other := range clones[1:] {
		c.printf("%s", other)
	}
	c.printf("  if one is gone for good: taskboard sync --forget ID")
}
