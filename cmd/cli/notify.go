package cli

import (
	"taskboard/cmd/api"
)

func notifyCommand() command {
	set := []string{"notify set -- ./push.sh", "notify set --env PUSH_TOKEN=... -- ./push.sh"}
	return command{
		name: "notify", args: "COMMAND",
		summary:  "Set the command that tells you of each new inbox entry",
		about:    "`serve` and `scan` give that command each new inbox entry, as one line of JSON on stdin.",
		examples: set,
		family: []command{{
			name: "set", args: "-- COMMAND...", least: 1, most: -1,
			summary:  "Try a command with a test message, and keep it if that works",
			about:    "The command runs without a shell.",
			examples: set, flags: toolFlags(),
			run: func(c *call) error {
				tool := api.NewTool{Command: c.Args().Slice(), Dir: c.given("dir"), Env: c.StringSlice("env")}
				return perform(c, (*api.Board).SetNotifier, tool, c.notified)
			},
		}, {
			name: "test", summary: "Send a test message", examples: []string{"notify test"},
			run: func(c *call) error { return perform(c, (*api.Board).TestNotifier, struct{}{}, c.notified) },
		}, {
			name: "show", summary: "Show the command", examples: []string{"notify show"},
			run: func(c *call) error { return query(c, (*api.Board).Notifier, struct{}{}, c.notifier) },
		}, {
			name: "remove", summary: "Remove the command", examples: []string{"notify remove"},
			run: func(c *call) error {
				return perform(c, (*api.Board).RemoveNotifier, struct{}{}, func(api.Altered) { c.printf("the notify command is removed") })
			},
		}},
	}
}

func (c *call) notified(n api.Notifier) {
	c.printf("the notify command took this message: %s", n.Sent.Text)
	if n.Sent.URL == "" {
		c.note("messages get a link once `taskboard serve --web PORT` has run; for a phone, add --web-url")
	}
}

func (c *call) notifier(n api.Notifier) {
	if len(n.Command) == 0 {
		c.note("no notify command; `taskboard notify set` sets one")
		return
	}
	c.printf("%s", api.CommandLine(n.Command))
}
