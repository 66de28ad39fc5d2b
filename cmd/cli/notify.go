package cli

import (
	"strings"

	"taskboard/cmd/api"
)

func notifyCommand() command {
	set := []string{"notify set -- ./push.sh", "notify set --env PUSH_TOKEN=... -- ./push.sh"}
	return command{
		name: "notify", group: groupRun, args: "COMMAND",
		summary:  "Set, test, show or remove this clone's notify command",
		about:    "A scanner gives that command each new inbox entry, as one line of JSON on stdin.",
		examples: set,
		family: []command{{
			name: "set", args: "-- COMMAND...", least: 1, most: -1,
			summary:  "Send a test message through a command, and keep the command if that works",
			about:    "The command runs without a shell.",
			examples: set, flags: toolFlags(),
			run: func(c *call) error {
				tool := api.NewTool{Command: c.Args().Slice(), Dir: c.given("dir"), Env: c.StringSlice("env")}
				return c.notified(request(c, (*api.Board).SetNotifier, tool))
			},
		}, {
			name: "test", summary: "Send a test message", examples: []string{"notify test"},
			run: func(c *call) error { return c.notified(request(c, (*api.Board).TestNotifier, struct{}{})) },
		}, {
			name: "show", summary: "Show the command", examples: []string{"notify show"}, run: showNotifier,
		}, {
			name: "remove", summary: "Remove the command", examples: []string{"notify remove"},
			run: func(c *call) error {
				gone, err := request(c, (*api.Board).RemoveNotifier, struct{}{})
				if err != nil {
					return err
				}
				return c.result(gone, func() { c.printf("the notify command is removed") })
			},
		}},
	}
}

func (c *call) notified(n api.Notifier, err error) error {
	if err != nil {
		return err
	}
	return c.result(n, func() {
		c.printf("the notify command took this message: %s", n.Sent.Text)
		if n.Sent.URL == "" {
			c.note("messages get a link once `taskboard serve --web PORT` has run; for a phone, add --web-url")
		}
	})
}

func showNotifier(c *call) error {
	b, err := c.reader()
	if err != nil {
		return err
	}
	n, err := b.Notifier()
	if err != nil {
		return err
	}
	return c.result(n, func() {
		if len(n.Command) == 0 {
			c.note("no notify command; `taskboard notify set` sets one")
			return
		}
		c.printf("%s", strings.Join(n.Command, " "))
	})
}
