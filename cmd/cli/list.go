package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func listCommand() command {
	return command{
		name: "list", group: groupLook, args: "[TEXT]", most: -1,
		summary:  "List or search the open tasks",
		about:    "Each word of TEXT must start a word in the id, title, labels, body or acceptance criteria.",
		examples: []string{"list nvda earn", "list --status blocked --label research --json"},
		flags: slices.Concat([]cli.Flag{texts("status", "only tasks with this `STATUS`"), text("parent", "only the children of the task with this `ID`"),
			toggle("all", "include closed and archived tasks")},
			filterFlags(), pageFlags()),
		run: func(c *call) error {
			v, f, err := c.query()
			if err != nil {
				return err
			}
			if c.IsSet("parent") {
				parent, err := v.Get(c.String("parent"))
				if err != nil {
					return err
				}
				f.Parent = parent.ID
			}
			rows, total, err := v.List(f)
			if err != nil {
				return err
			}
			return c.tasks(v.Reader, api.ListOf(rows, total), "no such tasks; --all includes the closed ones")
		},
	}
}
