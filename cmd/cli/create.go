package cli

import (
	"taskboard/cmd/api"
	"taskboard/store/task"
)

func createCommand() command {
	return command{
		name: "create", args: "[TITLE]", most: 1,
		summary: "Add a task, for now or on a schedule",
		about:   "The task is todo, and due now unless it has a schedule. `serve` or `scan` then starts its assignee. With no assignee, it waits for someone to claim it.",
		examples: []string{
			`create "Research NVDA earnings" --assignee @crawler --priority 4`,
			`create "Add CSV export" --work-in shop --assignee @coder --max-attempts 3`,
			`create "Morning brief" --assignee @new:writer --cron "0 7 * * 1-5" --tz Europe/Berlin`,
			`create "Buy 10 NVDA" --type approval --then @trader --expires 4h`,
			`create --file release-plan.md`,
			`create --from triage --input issue.json --key issue-812`,
		},
		flags: append(editFlags(),
			text("id", "its `ID` (default: a random one)"),
			text("file", "take it from a whole task `FILE`, such as a plan; - is stdin"),
			text("from", "copy the definition of the task or plan with this `ID`, less its schedule"),
			text("key", "make the id from `KEY`; given again, it changes nothing and prints that task"),
		),
		sections: editSections(),
		run: func(c *call) error {
			e, err := c.edit()
			if err != nil {
				return err
			}
			e.From, e.Key = c.String("from"), c.String("key")
			if c.IsSet("key") && e.Key == "" {
				return task.Invalid("--key is empty; give a key, or leave it out")
			}
			twice := c.NArg() == 1 && c.IsSet("title")
			lacking := c.NArg() == 0 && !c.IsSet("title") && e.From == "" && !c.IsSet("file")
			if twice || lacking {
				return task.Invalid("a task needs one title; usage: taskboard create TITLE")
			}
			e.ID = c.String("id")
			if c.NArg() == 1 {
				e.Set["title"] = c.arg(0)
			}
			if c.IsSet("file") {
				return c.changed(request(c, (*api.Board).CreateFile, api.FileEdit{Edit: e, File: c.input.file}))
			}
			return c.changed(request(c, (*api.Board).Create, e))
		},
	}
}
