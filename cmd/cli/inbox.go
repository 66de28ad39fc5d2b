package cli

import (
	"cmp"
	"slices"

	"taskboard/cmd/api"
)

func inboxCommand() command {
	return command{
		name:     "inbox",
		summary:  "List what needs a person",
		about:    "Approvals, questions, reviews, blockers, failed runs, brakes and faults. An entry leaves when its cause is gone.",
		examples: []string{"inbox", "inbox --mine", "inbox --type approval --label trading"},
		flags:    append(slices.Concat(pageFlags(), keyFilterFlags()), toggle("mine", "only what is mine or anybody's")),
		run: func(c *call) error {
			return query(c, (*api.Board).Inbox, c.filter(), func(list api.List[api.Entry]) {
				for _, e := range list.Tasks {
					c.printf("%s  %s  %s\n%s", cmp.Or(e.ID, "-"), e.Kind, e.Title, indent(e.Message))
				}
				c.shown(len(list.Tasks), list.Total, "nothing needs you")
			})
		},
	}
}
