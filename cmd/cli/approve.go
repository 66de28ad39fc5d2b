package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func approveCommand() command {
	return command{
		name: "approve", args: "ID...", least: 1, most: -1,
		summary:  "Accept reviewed work, or grant a request",
		about:    "Only a person can. Approving a request with `then` creates its one follow-up task.\nApproving work in a repository lets the change that `diff` shows land, and no other.",
		examples: []string{`approve t-8f3a`},
		flags:    []cli.Flag{message("a comment's `TEXT`"), versionFlag()},
		run:      doing((*api.Board).Approve),
	}
}
