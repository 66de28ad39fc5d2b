package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func commentCommand() command {
	return command{
		name: "comment", args: "ID", least: 1, most: 1,
		summary:  "Add a comment",
		about:    "A comment wakes nobody unless it reopens the task or interrupts its run.",
		examples: []string{`comment t-8f3a -m "Use the 10-K, not the press release"`, `comment t-8f3a -m "Leave the tests alone" --interrupt`},
		flags: []cli.Flag{
			message("the comment's `TEXT`"), toggle("reopen", "also start a new round"),
			toggle("interrupt", "end the run under way, and go on at once with this comment"),
		},
		run: func(c *call) error {
			switch {
			case c.Bool("reopen") && c.Bool("interrupt"):
				return task.Invalid("give --reopen or --interrupt, not both")
			case c.Bool("reopen"):
				return doing((*api.Board).Reopen)(c)
			case c.Bool("interrupt"):
				return doing((*api.Board).Interrupt)(c)
			}
			return doing((*api.Board).Comment)(c)
		},
	}
}
