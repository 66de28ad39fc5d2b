package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func doneCommand() command {
	return command{
		name: "done", args: "ID", least: 1, most: 1,
		summary:  "Finish a task, or answer a question",
		about:    "The result is given to the tasks that this one blocked. A task that requires approval\ngoes to in_review, and a recurring one back to todo. Work in a repository is committed,\ntested and landed; if the tests fail, the claim stays and their output is shown.",
		examples: []string{`done t-8f3a -m "Revenue rose 12%; see data/nvda.json"`},
		flags:    []cli.Flag{message("the `RESULT`"), versionFlag(), tokenFlag(), toggle("force", "finish it despite another's claim or open blockers, on record; a person also skips its checks and its landing")},
		run:      doing((*api.Board).Done),
	}
}
