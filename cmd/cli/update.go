package cli

import (
	"taskboard/cmd/api"
	"taskboard/store/task"
)

func updateCommand() command {
	return command{
		name: "update", args: "ID...", least: 1, most: -1,
		summary: "Change a task or its status, or cancel it",
		about:   "Only the lines concerned change in the file. --blocked-by and --label replace the list.",
		examples: []string{
			`update t-8f3a --priority 5 --add-label urgent`,
			`update t-8f3a --add-blocked-by t-4b1e --clear when`,
			`update t-8f3a --status blocked -m "The API key has expired"`,
			`update t-8f3a t-4b1e --status canceled`,
		},
		flags: append(editFlags(), tokenFlag(), forceFlag(),
			texts("add-blocked-by", "add a blocker, by `ID`"), texts("remove-blocked-by", "take out a blocker, by `ID`"),
			texts("add-label", "add a `LABEL`"), texts("remove-label", "take out a `LABEL`"),
			texts("clear", "remove a `KEY`, such as when or assignee"), versionFlag(),
		),
		sections: editSections(),
		run:      update,
	}
}

func update(c *call) error {
	e, err := c.edit()
	if err != nil {
		return err
	}
	e.Add = map[task.Key][]string{"blocked_by": c.values("add-blocked-by"), "labels": c.values("add-label")}
	e.Remove = map[task.Key][]string{"blocked_by": c.values("remove-blocked-by"), "labels": c.values("remove-label")}
	for _, name := range c.values("clear") {
		key := keyOf(name)
		if key == "" {
			return task.Invalid("--clear: a task has no key %q; the schedule is called when", name)
		}
		e.Set[key] = ""
	}
	return c.each(func(ref string) (api.Changed, error) {
		e.ID = ref
		return request(c, (*api.Board).Update, e)
	})
}
