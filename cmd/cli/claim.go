package cli

import (
	"time"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func claimCommand() command {
	return command{
		name: "claim", args: "[ID]", most: 1,
		summary:  "Take a task, and print what to do",
		about:    "With no ID it takes the best ready task that is unassigned or yours. However many\nprocesses try at once, one wins; the others exit with 3, or with 4 if nothing is left.\nA task with work_in gets a work tree, which the brief names.",
		examples: []string{"claim --as crawler", "claim t-8f3a --lease 30m --json"},
		flags:    []cli.Flag{leaseFlag(), texts("label", "with no ID: only a task with this `LABEL`")},
		run:      claim,
	}
}

func claim(c *call) error {
	r, err := c.event()
	if err != nil {
		return err
	}
	var t api.Claimed
	if c.NArg() == 1 {
		t, err = request(c, (*api.Board).Claim, r)
	} else {
		t, err = request(c, (*api.Board).ClaimNext, api.NextClaim{Labels: c.values("label"), Lease: r.Lease})
	}
	if err != nil {
		return err
	}
	c.stored(t.Stored)
	return c.result(t, func() {
		c.printf("%s", t.Brief)
		if t.Claim != nil && t.Claim.ExpiresAt != nil {
			c.note("claimed %s until %s, with token %s", t.ID, t.Claim.ExpiresAt.Format(time.RFC3339), t.Claim.Token)
		}
	})
}
