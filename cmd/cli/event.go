package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func message(usage string) cli.Flag { return text("message", usage+"; - reads stdin", "m") }

func leaseFlag() cli.Flag {
	return text("lease", "how long the claim lasts without a sign of life, as a `DURATION` (default: 2h)")
}

func versionFlag() cli.Flag {
	return text("if-version", "refuse if the task's `VERSION`, as show gives it, has changed")
}

func tokenFlag() cli.Flag { return text("token", "the claim's `TOKEN`, as claim gave it") }

func forceFlag() cli.Flag { return toggle("force", "override another's claim, on record") }

// event reads the flags that events share.
func (c *call) event(action task.Action) (e task.Event, err error) {
	e = task.Event{Action: action, Text: c.input.message, Token: c.String("token"), Force: c.Bool("force"), Version: c.String("if-version")}
	e.Lease, err = c.positive("lease", "30m")
	return e, err
}

// do makes an event happen to the task that the first argument names.
func (c *call) do(action task.Action) (api.Outcome, error) {
	e, err := c.event(action)
	if err != nil {
		return api.Outcome{}, err
	}
	b, err := c.board()
	if err != nil {
		return api.Outcome{}, err
	}
	return b.Do(c.ctx, c.caller(), c.arg(0), e)
}

// doing is the run function of a command that is one event.
func doing(action task.Action) func(*call) error {
	return func(c *call) error { return c.changed(c.do(action)) }
}
