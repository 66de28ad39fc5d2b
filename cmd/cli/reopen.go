package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func reopenCommand() command {
	return command{
		name: "reopen", args: "ID...", least: 1, most: -1,
		summary:  "Have a finished, failed or blocked task done again",
		about:    "The task goes back to the same agent, in the same conversation.",
		examples: []string{`reopen t-8f3a -m "The figures are for 2025; I need 2026"`, "reopen t-8f3a t-4b1e t-77c0"},
		flags:    []cli.Flag{message("the `TEXT` that says what is still to do"), forceFlag(), versionFlag()},
		run:      doing((*api.Board).Reopen),
	}
}
