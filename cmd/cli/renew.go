package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func renewCommand() command {
	return command{
		name: "renew", args: "ID", least: 1, most: 1,
		summary:  "Extend your claim",
		about:    "Anything else that the holder does to the task renews it too.",
		examples: []string{`renew t-8f3a --lease 4h`},
		flags:    []cli.Flag{leaseFlag(), tokenFlag()},
		run:      doing((*api.Board).Renew),
	}
}
