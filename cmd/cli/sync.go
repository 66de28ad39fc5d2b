package cli

import (
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"taskboard/cmd/api"
)

func remoteFlag() cli.Flag {
	return text("remote", "sync with the remote `NAME` (default: the branch's upstream, else origin)")
}

func syncCommand() command {
	return command{
		name:    "sync",
		summary: "Exchange changes with the git remote: fetch, merge and push",
		about: "It uses git's own credentials, keeps your uncommitted edits and never forces a push.\n" +
			"On a true conflict it changes nothing, names the file and the fix, and exits with 3.",
		examples: []string{"sync", "sync --remote backup"},
		flags:    []cli.Flag{remoteFlag(), text("forget", "first forget the clone `ID`, which is gone; doctor lists the ids")},
		run:      syncOnce,
	}
}

func syncOnce(c *call) error {
	stdin, isFile := c.process.Stdin.(*os.File)
	done, err := request(c, (*api.Board).Sync, api.Syncing{Remote: c.String("remote"), Forget: c.String("forget"), Attended: isFile && term.IsTerminal(int(stdin.Fd()))})
	c.stored(done.Stored)
	if err != nil {
		return err
	}
	return c.result(done, func() {
		what := "up to date with"
		switch {
		case done.Merged:
			what = "merged with"
		case done.Pulled && done.Pushed:
			what = "pulled from and pushed to"
		case done.Pulled:
			what = "pulled from"
		case done.Pushed:
			what = "pushed to"
		}
		c.printf("%s %s/%s", what, done.Remote, done.Branch)
	})
}
