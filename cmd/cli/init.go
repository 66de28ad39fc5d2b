package cli

import (
	"cmp"
	"errors"
	"os"

	"taskboard/cmd/api"
	"taskboard/hooks"
	"taskboard/store/task"
)

func initCommand() command {
	return command{
		name: "init", group: groupKeep, args: "[DIR]", most: 1,
		summary: "Make a board, or equip a clone of one",
		about: "DIR is " + api.DefaultDir + " unless a board is found from here. It installs the hooks and the\n" +
			"merge driver, and migrates the notes in coordination/. Running it again changes nothing.",
		examples: []string{"init", "init ~/boards/research"},
		run: func(c *call) error {
			dir := cmp.Or(c.arg(0), c.String("C"))
			if dir == "" {
				found, err := c.dir()
				if errors.Is(err, task.ErrConflict) {
					return err
				}
				dir = cmp.Or(found, os.Getenv("TASKBOARD_DIR"), api.DefaultDir)
			}
			o, err := c.equip(dir)
			if err != nil {
				return err
			}
			return c.result(struct {
				Board string `json:"board"`
				api.Stored
			}{c.opened.Dir(), c.stored(o)}, func() {
				c.printf("%s is a board", c.opened.Dir())
				c.note("next: taskboard agent add NAME -- COMMAND; taskboard create TITLE --assignee @NAME; taskboard scan")
			})
		},
	}
}

func (c *call) equip(dir string) (o api.Outcome, err error) {
	c.opened, err = api.Init(c.ctx, dir, c.options())
	if err != nil {
		return o, err
	}
	if err := hooks.Install(c.ctx, c.opened.Dir()); err != nil {
		return o, err
	}
	return c.opened.Reconcile(c.ctx, false)
}
