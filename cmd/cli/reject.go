package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func rejectCommand() command {
	return command{
		name: "reject", args: "ID...", least: 1, most: -1,
		summary:  "Send reviewed work back, or refuse a request",
		about:    "Only a person can. Work goes back to its agent with the criticism; a request is canceled.",
		examples: []string{`reject t-8f3a -m "The source is missing"`},
		flags:    []cli.Flag{message("the `CRITICISM` or reason"), versionFlag()},
		run:      doing((*api.Board).Reject),
	}
}
