package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func triggerCommand() command {
	add := []string{"trigger add issues --from triage"}
	return command{
		name: "trigger", group: groupRun, args: "COMMAND",
		summary:  "Add, list or remove this clone's triggers",
		about:    "A trigger lets a webhook copy a task or plan, with the request's body as input. `serve --web` takes the requests.",
		examples: add,
		family: []command{{
			name: "add", args: "NAME", least: 1, most: 1,
			summary: "Register a trigger, or replace one", about: "Its secret is new, and is shown only this once.", examples: add,
			flags: []cli.Flag{text("from", "the `ID` of the task or plan to copy")}, run: addTrigger,
		}, {
			name: "list", summary: "List the triggers", examples: []string{"trigger list"}, run: listTriggers,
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
	t, err := request(c, (*api.Board).AddTrigger, api.NewTrigger{Name: api.Name{Name: c.arg(0)}, From: c.String("from")})
	if err != nil {
		return err
	}
	return c.result(t, func() {
		c.printf("under `taskboard serve --web`, POST %s makes a copy of %s", t.URL, t.From)
		c.printf("its secret, which is not shown again: %s", t.Secret)
	})
}

func listTriggers(c *call) error {
	b, err := c.reader()
	if err != nil {
		return err
	}
	list, err := b.Triggers()
	if err != nil {
		return err
	}
	var rows [][]string
	for _, t := range list.Triggers {
		rows = append(rows, []string{t.Name, string(t.From), t.URL})
	}
	return c.result(list, func() {
		c.table([]string{"NAME", "FROM", "URL"}, rows)
		c.shown(len(rows), len(rows), "no triggers; `taskboard trigger add` registers one")
	})
}
