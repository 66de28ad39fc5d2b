package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func commentCommand() command {
	return command{
		name: "comment", group: groupPlan, args: "ID", least: 1, most: 1,
		summary:  "Add a comment",
		about:    "A comment wakes nobody unless it reopens the task.",
		examples: []string{`comment t-8f3a -m "Use the 10-K, not the press release"`},
		flags:    []cli.Flag{message("the comment's `TEXT`"), toggle("reopen", "also start a new round")},
		run: func(c *call) error {
			if c.Bool("reopen") {
				return doing((*api.Board).Reopen)(c)
			}
			return doing((*api.Board).Comment)(c)
		},
	}
}
