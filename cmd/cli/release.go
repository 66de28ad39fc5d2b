package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func releaseCommand() command {
	return command{
		name: "release", args: "ID", least: 1, most: 1,
		summary:  "Give up your claim",
		about:    "The task is todo again, and free to claim at once.",
		examples: []string{`release t-8f3a -m "Out of time; the data is in data/raw"`},
		flags:    []cli.Flag{message("`TEXT` for whoever takes it next"), tokenFlag(), forceFlag()},
		run:      doing((*api.Board).Release),
	}
}
