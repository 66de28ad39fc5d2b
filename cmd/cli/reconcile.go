package cli

import "taskboard/cmd/api"

func reconcileCommand() command {
	return command{
		name:    "reconcile",
		summary: "Read every file again, and bring database and files in line",
		about: "It checks the database, imports, ends dead runs, reports missed occurrences, migrates and\n" +
			"commits what is pending. A scanner does most of this when it starts.",
		examples: []string{"reconcile"},
		run: func(c *call) error {
			done, err := request(c, (*api.Board).Reconcile, struct{}{})
			if err != nil {
				return err
			}
			c.stored(done.Stored)
			return c.result(done, func() { c.printf("reconciled %d tasks", done.Total) })
		},
	}
}
