package cli

import "taskboard/scan"

func whyCommand() command {
	return command{
		name: "why", group: groupLook, args: "ID", least: 1, most: 1,
		summary:  "Say why a task is not running, and what would change that",
		examples: []string{"why t-8f3a"},
		run: func(c *call) error {
			b, v, t, err := c.lookAt()
			if err != nil {
				return err
			}
			verdict, err := scan.Why(c.ctx, b.Clone, v, t)
			if err != nil {
				return err
			}
			return c.result(verdict, func() {
				c.printf("%s: %s", t.ID, verdict.Wait)
				for _, warning := range verdict.Warnings {
					c.printf("also: %s", warning)
				}
			})
		},
	}
}
