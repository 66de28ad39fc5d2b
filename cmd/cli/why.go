package cli

import "taskboard/cmd/api"

func whyCommand() command {
	return command{
		name: "why", args: "ID", least: 1, most: 1,
		summary:  "Say why a task is not running, and what would change that",
		examples: []string{"why t-8f3a"},
		run: func(c *call) error {
			return query(c, (*api.Board).Why, api.Ref{ID: c.arg(0)}, func(verdict api.Explained) {
				c.printf("%s: %s", verdict.ID, verdict.Wait)
				for _, warning := range verdict.Warnings {
					c.printf("also: %s", warning)
				}
				c.children(verdict.ID, verdict.Family)
			})
		},
	}
}
