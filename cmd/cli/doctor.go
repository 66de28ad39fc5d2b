package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/scan/advice"
)

// finding is a fault, which stops the board or leaves it unguarded, or a warning of something that may be meant.
type finding struct {
	Check   string `json:"check"`
	Cause   string `json:"cause"`
	Fix     string `json:"fix"`
	Warning bool   `json:"warning"`
}

// The values of a finding's Warning.
const isFault, isWarning = false, true

// doctor examines a board through a copy of its database, so that it changes nothing.
type doctor struct {
	*call
	repo     *git.Repo
	board    *api.Board
	view     gitsync.View
	findings []finding
}

func doctorCommand() command {
	return command{
		name: "doctor", group: groupKeep,
		summary:  "Report what is wrong with this clone, and how to fix it",
		about:    "It changes nothing. It exits with 1 if there is a fault, and with 0 if there are only warnings.",
		examples: []string{"doctor", "doctor --unit systemd > ~/.config/systemd/user/taskboard.service"},
		flags:    []cli.Flag{text("unit", "instead, print a unit that runs serve under `MANAGER`: systemd or launchd")},
		run: func(c *call) error {
			dir, err := c.dir()
			if err != nil {
				return err
			}
			if c.IsSet("unit") {
				return c.unit(dir)
			}
			d := doctor{call: c, findings: []finding{}}
			if err := d.examine(dir); err != nil {
				d.relay("board", isFault, advice.Error(err), "mend that, and run `taskboard doctor` again")
			}
			return d.report()
		},
	}
}

func (d *doctor) add(check string, level bool, fix, format string, args ...any) {
	d.findings = append(d.findings, finding{check, fmt.Sprintf(format, args...), fix, level})
}

// relay adds the board's own messages, each of which ends in its fix, or else gets the given one.
func (d *doctor) relay(check string, level bool, messages, fix string) {
	for message := range strings.SplitSeq(messages, "\n") {
		cause, own, _ := strings.Cut(message, "; ")
		d.add(check, level, cmp.Or(own, fix), "%s", cause)
	}
}

func (d *doctor) report() (err error) {
	result := struct {
		OK       bool       `json:"ok"`
		Findings []finding  `json:"findings"`
		Error    *api.Error `json:"error,omitzero"`
	}{OK: !slices.ContainsFunc(d.findings, func(f finding) bool { return !f.Warning }), Findings: d.findings}
	if !result.OK {
		err = reported{errors.New("this clone has faults")}
		result.Error = &api.Error{Code: api.Failed, Message: err.Error()}
	}
	return cmp.Or(d.result(result, func() {
		for _, f := range d.findings {
			d.printf("%s: %s\n  fix: %s", map[bool]string{isFault: "fault", isWarning: "warning"}[f.Warning], f.Cause, f.Fix)
		}
		if result.OK {
			d.printf("no faults")
		}
	}), err)
}
