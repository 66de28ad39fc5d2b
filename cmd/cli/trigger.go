package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func triggerCommand() command {
	add := []string{"trigger add issues --from triage"}
	return command{
		name: "trigger", args: "COMMAND",
		summary:  "Register webhooks that start a task",
		about:    "A trigger lets a webhook copy a task or plan, with the request's body as input. `serve --web` takes the requests.",
		examples: add,
		family: []command{{
			name: "add", args: "NAME", least: 1, most: 1,
			summary: "Register a trigger, or replace one", about: "Its secret is new, and is shown only this once.", examples: add,
			flags: []cli.Flag{text("from", "the `ID` of the task or plan to copy")}, run: addTrigger,
		}, {
			name: "list", summary: "List the triggers", examples: []string{"trigger list"},
			run: func(c *call) error { return query(c, (*api.Board).Triggers, struct{}{}, c.triggers) },
		}, {
			name: "remove", args: "NAME", least: 1, most: 1,
			summary: "Remove a trigger; the tasks that it made stay", examples: []string{"trigger remove issues"},
			run: removing("trigger", (*api.Board).RemoveTrigger),
		}},
	}
}

func addTrigger(c *call) error {
	if c.String("from") == "" {
		return task.Invalid("a trigger needs a task to copy; usage: taskboard trigger add NAME --from ID")
	}
	return perform(c, (*api.Board).AddTrigger, api.NewTrigger{Name: api.Name{Name: c.arg(0)}, From: c.String("from")}, func(t api.Trigger) {
		c.printf("under `taskboard serve --web`, POST %s makes a copy of %s", t.URL, t.From)
		c.printf("its secret, which is not shown again: %s", t.Secret)
	})
}

func (c *call) triggers(list api.Triggers) {
	var rows [][]string
	for _, t := range list.Triggers {
		rows = append(rows, []string{t.Name, string(t.From), t.URL})
	}
	c.table([]string{"NAME", "FROM", "URL"}, rows)
	c.shown(len(rows), len(rows), "no triggers; `taskboard trigger add` registers one")
}
