package cli

import (
	"taskboard/cmd/api"
	"taskboard/store"
)

func reconcileCommand() command {
	return command{
		name: "reconcile", group: groupKeep,
		summary: "Read every file again, and bring database and files in line",
		about: "It checks the database, imports, ends dead runs, reports missed occurrences, migrates and\n" +
			"commits what is pending. A scanner does most of this when it starts.",
		examples: []string{"reconcile"},
		run: func(c *call) error {
			b, err := c.board()
			if err != nil {
				return err
			}
			o, err := b.Reconcile(c.ctx, true)
			if err != nil {
				return err
			}
			_, total, err := b.Read().List(store.Filter{All: true, Limit: 1})
			if err != nil {
				return err
			}
			faulty, err := b.Read().FaultyFiles()
			if err != nil {
				return err
			}
			for _, f := range faulty {
				o.Warnings = append(o.Warnings, "quarantined: "+f.Faults()[0].String())
			}
			return c.result(struct {
				Total int `json:"total"`
				api.Stored
			}{total, c.stored(o)}, func() { c.printf("reconciled %d tasks", total) })
		},
	}
}
