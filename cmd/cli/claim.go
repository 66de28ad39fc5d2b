package cli

import (
	"time"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func claimCommand() command {
	return command{
		name: "claim", group: groupWork, args: "[ID]", most: 1,
		summary:  "Take a task, and print its brief",
		about:    "With no ID it takes the best ready task that is unassigned or yours. However many\nprocesses try at once, one wins; the others exit with 3, or with 4 if nothing is left.",
		examples: []string{"claim --as crawler", "claim t-8f3a --lease 30m --json"},
		flags:    []cli.Flag{leaseFlag(), texts("label", "with no ID: only a task with this `LABEL`")},
		run:      claim,
	}
}

func claim(c *call) error {
	o, err := c.take()
	if err != nil {
		return err
	}
	claimed, o := api.ClaimedOf(c.ctx, c.opened, o)
	return c.result(struct {
		api.Claimed
		api.Stored
	}{claimed, c.stored(o)}, func() {
		c.printf("%s", claimed.Brief)
		c.note("claimed %s until %s, with token %s", o.Task.ID, o.Task.Claim.Expires.Format(time.RFC3339), o.Task.Claim.Token)
	})
}

func (c *call) take() (api.Outcome, error) {
	if c.NArg() == 1 {
		return c.do(task.ActionClaim)
	}
	e, err := c.event(task.ActionClaim)
	if err != nil {
		return api.Outcome{}, err
	}
	f, err := c.filter()
	if err != nil {
		return api.Outcome{}, err
	}
	b, err := c.board()
	if err != nil {
		return api.Outcome{}, err
	}
	return b.ClaimNext(c.ctx, c.caller(), f, e)
}
