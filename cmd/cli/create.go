package cli

import (
	"taskboard/cmd/api"
	"taskboard/store/task"
)

func createCommand() command {
	return command{
		name: "create", group: groupPlan, args: "TITLE", most: 1,
		summary: "Add a task",
		about:   "The task is todo, and due now unless it has a schedule. With no assignee, anyone may claim it.",
		examples: []string{
			`create "Research NVDA earnings" --assignee @crawler --priority 4`,
			`create "Morning brief" --assignee @new:writer --cron "0 7 * * 1-5" --tz Europe/Berlin`,
			`create "Buy 10 NVDA" --type approval --then @trader --expires 4h`,
		},
		flags: append(editFlags(), text("id", "its `ID` (default: a random one)")),
		run: func(c *call) error {
			e, err := c.edit()
			if err != nil {
				return err
			}
			if c.NArg() == 1 == c.IsSet("title") {
				return task.Invalid("a task needs one title; usage: taskboard create TITLE")
			}
			e.ID = c.String("id")
			if c.NArg() == 1 {
				e.Set["title"] = c.arg(0)
			}
			return c.changed(request(c, (*api.Board).Create, e))
		},
	}
}
