package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func listCommand() command {
	return command{
		name: "list", args: "[TEXT]", most: -1,
		summary:  "List or search the open tasks",
		about:    "Each word of TEXT must start a word in the id, title, labels, body or acceptance criteria.",
		examples: []string{"list nvda earn", "list --status blocked --label research --json"},
		flags:    slices.Concat([]cli.Flag{toggle("all", "include closed and archived tasks")}, filterFlags(), pageFlags()),
		run: func(c *call) error {
			f := c.filter()
			f.Text = strings.Join(c.Args().Slice(), " ")
			return query(c, (*api.Board).List, f, c.tasks("no such tasks; --all includes the closed ones"))
		},
	}
}
