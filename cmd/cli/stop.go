package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func stopCommand() command {
	return command{
		name: "stop", args: "ID", least: 1, most: 1,
		summary:  "End a task's run",
		about:    "A one-off is blocked until it is reopened, and a recurring task waits for its next occurrence.",
		examples: []string{`stop t-8f3a -m "Wrong repository"`},
		flags:    []cli.Flag{message("the `TEXT` that says why"), forceFlag()},
		run:      doing((*api.Board).Stop),
	}
}
