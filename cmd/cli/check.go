package cli

import (
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/gitsync"
	"taskboard/scan/advice"
	"taskboard/store/task"
)

func checkCommand() command {
	return command{
		name: "check", group: groupKeep,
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
			found, err := gitsync.Check(c.ctx, dir, c.String("base"), c.process.Clock)
			if err != nil {
				return err
			}
			result := struct {
				OK       bool          `json:"ok"`
				Checked  int           `json:"checked"`
				Problems task.Problems `json:"problems"`
				Error    *api.Error    `json:"error,omitzero"`
			}{OK: true, Checked: found.Tasks, Problems: append(task.Problems{}, found.Problems...)}
			for _, p := range found.Problems {
				c.note("%s", p)
			}
			faults := found.Problems.Err()
			if faults == nil {
				return c.result(result, func() { c.printf("no faults; task files checked: %d", found.Tasks) })
			}
			problem := api.ErrorOf(faults, advice.Shell)
			result.OK, result.Error = false, &problem
			_ = c.result(result, func() {})
			return reported{faults}
		},
	}
}
