package cli

import (
	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func message(usage string) cli.Flag { return text("message", usage+"; - reads stdin", "m") }

func leaseFlag() cli.Flag {
	return text("lease", "the claim lapses after this `DURATION` without a sign of life (default: 2h)")
}

func versionFlag() cli.Flag {
	return text("if-version", "refuse if the task's `VERSION`, as show gives it, has changed")
}

func tokenFlag() cli.Flag { return text("token", "the claim's `TOKEN`, as claim gave it") }

func forceFlag() cli.Flag { return toggle("force", "override another's claim, on record") }

// event reads the first argument, and the flags that requests share.
func (c *call) event() (r api.Request, err error) {
	r = api.Request{ID: c.arg(0), Message: c.input.message, Token: c.String("token"), Force: c.Bool("force"), Version: c.String("if-version")}
	r.Lease, err = c.positive("lease", "30m")
	return r, err
}

// doing is the run function of a command that is one request for each of its tasks.
func doing(m method[api.Request, api.Changed]) func(*call) error {
	return func(c *call) error {
		r, err := c.event()
		if err != nil {
			return err
		}
		return c.each(func(ref string) (api.Changed, error) {
			r.ID = ref
			return request(c, m, r)
		})
	}
}
