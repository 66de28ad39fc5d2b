package cli

import (
	"cmp"
	"errors"
	"os"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func initCommand() command {
	return command{
		name: "init", args: "[DIR]", most: 1,
		summary: "Make a board, or set up a clone of one",
		about: "DIR is " + api.DefaultDir + " unless a board is found from here. A board is a git repository, in which this installs " +
			"hooks and a merge driver. Old notes in coordination/ beside it become tasks. Running it again changes nothing.",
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
			done, err := c.equip(dir)
			if err != nil {
				return err
			}
			c.stored(done.Stored)
			return c.result(done, func() {
				c.printf("%s is a board", done.Board)
				c.note("next: taskboard agent add NAME --preset claude; taskboard create TITLE --assignee @NAME; taskboard scan")
			})
		},
	}
}

func (c *call) equip(dir string) (api.Equipped, error) {
	if err := api.Init(c.ctx, dir, c.options()); err != nil {
		return api.Equipped{}, err
	}
	b, err := api.Open(c.ctx, dir, c.options())
	if err != nil {
		return api.Equipped{}, err
	}
	c.opened = b
	return b.Equip(c.ctx)
}
