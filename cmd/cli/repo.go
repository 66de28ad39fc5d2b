package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
)

func repoCommand() command {
	add := []string{"repo add shop ~/code/shop -- go test ./...", "repo add site ~/code/site --branch night --copy .env --setup deps -- npm test"}
	return command{
		name: "repo", args: "COMMAND",
		summary:  "Register the code repositories in which tasks are done",
		about:    "A task with --work-in NAME gets a work tree of its own, and is done when its work has passed the tests and landed.",
		examples: add,
		family: []command{{
			name: "add", args: "NAME PATH -- TEST COMMAND...", least: 2, most: -1,
			summary:  "Register a code repository, or replace one",
			about:    "The test command runs without a shell, at the top of a clean checkout. It runs an agent's code with your rights.",
			examples: add, run: addRepo,
			flags: []cli.Flag{
				text("branch", "the `BRANCH` that work lands on, created if it is missing (default: the one checked out)"),
				text("setup", "a `TOOL` to run once in each new work tree, as to install dependencies"),
				texts("copy", "ignored files to bring into each work tree, as a `GLOB` such as .env"),
				toggle("push", "land on the remote's branch, which is never forced"),
				toggle("no-test", "land work untested"),
			},
		}, {
			name: "list", summary: "List the code repositories", examples: []string{"repo list"},
			run: func(c *call) error { return query(c, (*api.Board).Repos, struct{}{}, c.repos) },
		}, {
			name: "remove", args: "NAME", least: 1, most: 1,
			summary: "Forget a code repository; its branches stay, and its tasks wait", examples: []string{"repo remove shop"},
			run: removing("repo", (*api.Board).RemoveRepo),
		}},
	}
}

func addRepo(c *call) error {
	added, err := request(c, (*api.Board).AddRepo, api.NewRepo{
		Name: api.Name{Name: c.arg(0)}, Path: c.arg(1), Test: c.Args().Slice()[2:], NoTest: c.Bool("no-test"),
		Branch: c.given("branch"), Setup: c.given("setup"), Copy: c.StringSlice("copy"), Push: c.Bool("push"),
	})
	if err != nil {
		return err
	}
	c.warn(added.Warnings)
	return c.result(added, func() {
		c.printf("tasks with --work-in %s land on %s in %s", added.Name, added.Branch, added.Path)
	})
}

func (c *call) repos(list api.Repos) {
	var rows [][]string
	for _, r := range list.Repos {
		if r.Push {
			r.Branch += " (pushed)"
		}
		rows = append(rows, []string{r.Name, r.Path, r.Branch, cmp.Or(api.CommandLine(r.Test), "none")})
	}
	c.table([]string{"NAME", "PATH", "BRANCH", "TEST"}, rows)
	c.shown(len(rows), len(rows), "no code repositories; `taskboard repo add` registers one")
}
