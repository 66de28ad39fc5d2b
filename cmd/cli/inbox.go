package cli

import (
	"cmp"

	"taskboard/cmd/api"
	"taskboard/scan/advice"
)

func inboxCommand() command {
	return command{
		name: "inbox", group: groupLook,
		summary:  "List what needs a person",
		about:    "Approvals, questions, reviews, blockers, failed runs, brakes and faults. An entry leaves when its cause is gone.",
		examples: []string{"inbox"},
		flags:    pageFlags(),
		run: func(c *call) error {
			_, v, err := c.look()
			if err != nil {
				return err
			}
			limit, offset := c.page()
			list, err := api.Inbox(v, limit, offset, advice.Shell)
			if err != nil {
				return err
			}
			return c.result(list, func() {
				for _, e := range list.Tasks {
					c.printf("%s  %s  %s\n%s", cmp.Or(e.ID, "-"), e.Kind, e.Title, indent(e.Message))
				}
				c.shown(len(list.Tasks), list.Total, "nothing needs you")
			})
		},
	}
}
