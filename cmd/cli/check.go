package cli

import (
	"cmp"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func checkCommand() command {
	return command{
		name:     "check",
		summary:  "Validate the checked-out task files",
		about:    "It needs no init, database, identity or history, and writes nothing, so it suits CI.\nIt exits with 2 if there is a fault.",
		examples: []string{"check", "check --base origin/main"},
		flags:    []cli.Flag{text("base", "fail only for faults that the commit `REF` does not have already")},
		run: func(c *call) error {
			dir, err := c.dir()
			if err != nil {
				return err
			}
			debug.SetGCPercent(40) // nearly all that it allocates is garbage at once
			found, err := api.Check(c.ctx, dir, c.String("base"), c.options())
			if err != nil {
				return err
			}
			for _, p := range found.Problems {
				c.note("%s", p)
			}
			if found.OK {
				return c.result(found, func() { c.printf("no faults; task files checked: %d", found.Checked) })
			}
			return cmp.Or[error](c.result(found, func() {}), reported{found.Problems.Err()})
		},
	}
}
