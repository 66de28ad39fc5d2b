package cli

import "taskboard/cmd/api"

func readyCommand() command {
	return command{
		name:     "ready",
		summary:  "List what can be claimed now",
		about:    "The order is that of claim and the scanner: priority, then longest due, then id.",
		examples: []string{"ready", "ready --mine --as crawler --json"},
		flags:    append(filterFlags(), pageFlags()...),
		run: func(c *call) error {
			return query(c, (*api.Board).Ready, c.filter(), c.tasks("nothing is ready; `taskboard why ID` says what a task waits for"))
		},
	}
}
